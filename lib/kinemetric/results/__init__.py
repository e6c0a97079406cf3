"""A run's tables: building them from scores, writing them and reading them back."""
