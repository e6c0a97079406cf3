"""Running the notebooks and building the book."""

import warnings

# Libraries that we import look for notebook widgets, which would make the book need a CDN.
warnings.filterwarnings("ignore", "IProgress not found")
