"""The networks, for inference only, and the table of their weights."""
