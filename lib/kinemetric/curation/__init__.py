"""From raw footage to a data set of clips, after ChronoMagic-Pro (Yuan et al., 2024)."""
