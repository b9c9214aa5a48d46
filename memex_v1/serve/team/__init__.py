"""The team server: MCP and a few routes over HTTP, behind keys."""
