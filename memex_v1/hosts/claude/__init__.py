"""Claude Code: its hooks, its tools, and where its settings are."""
