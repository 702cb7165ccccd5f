"""Benchmarks of search with the embedding model. scripts/bench-search sets them up."""
