"""From what a user names (paths, arrays, a manifest) to the list of videos to score."""
