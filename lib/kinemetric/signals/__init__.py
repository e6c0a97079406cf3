"""What is measured once per video, however many metrics read it."""
