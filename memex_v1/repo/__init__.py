"""Git, worktrees, views, stored content and watching. Nothing here knows of agents."""
