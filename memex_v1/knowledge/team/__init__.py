"""Share a project through a team server: API keys, syncing facts and publishing the graph."""
