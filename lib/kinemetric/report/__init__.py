"""Results as people read them: in a terminal, a notebook, a paper and a web page."""
