"""What a team shares, and who may see it."""
