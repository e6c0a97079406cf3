"""Running the notebooks and building the book."""

import warnings
from importlib.util import find_spec

if not all(map(find_spec, ("myst_nb", "papermill", "seaborn", "skvideo"))):
    raise ImportError('The notebooks need an extra. In the clone, run: pip install ".[book]"')

# Libraries that we import look for notebook widgets, which would make the book need a CDN.
warnings.filterwarnings("ignore", "IProgress not found")
