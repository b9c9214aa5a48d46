"""The team server: MCP, sync, publishing and a web page over HTTP, behind keys. See `app`."""
