"""Kiro, which gets the MCP tools and no guard."""
