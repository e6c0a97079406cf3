"""Each benchmark's metrics."""
