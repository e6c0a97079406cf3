"""Files, frame folders and arrays as streams of RGB frames, and the resizes applied to them."""
