"""Codex: its hooks, its transcript, and where its settings are."""
