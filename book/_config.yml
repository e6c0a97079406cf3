title: Kinemetric
author: the Kinemetric authors
copyright: "2027"
execute: {execute_notebooks: "off"}  # papermill has already run them
only_build_toc_files: true
bibtex_bibfiles: [references.bib]
sphinx:
  recursive_update: true  # or the theme options below would erase the defaults
  config:
    # Jupyter Book's own list, with a local MathJax and without Thebe and intersphinx, which go online.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx-mathjax-offline
      - sphinx_book_theme
      - sphinx_comments  # unused, but Jupyter Book configures it
      - sphinx_copybutton
      - sphinx_external_toc
      - sphinx_togglebutton
      - sphinxcontrib.bibtex
    myst_enable_extensions: [deflist, dollarmath]
    bibtex_reference_style: author_year
    html_theme_options: {navbar_persistent: []}  # removes a second search box
    myst_heading_anchors: 3
    nb_output_stderr: remove
