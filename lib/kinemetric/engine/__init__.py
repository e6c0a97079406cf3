"""Planning, streaming and caching. The engine knows no metric by name."""
