"""Semantic search of facts, by an optional embedding model. Start at `protocol` and `search`."""
