"""Aggregates, intervals, paired tests, correlation and rater agreement, on plain arrays."""
