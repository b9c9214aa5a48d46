"""Gemini CLI: its hooks, its tools, its transcript, and where its settings are."""
