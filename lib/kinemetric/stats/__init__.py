"""Aggregates and their intervals."""
