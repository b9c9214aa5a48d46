"""What is served to others than the hooks: MCP, and pages."""
