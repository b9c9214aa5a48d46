"""Put memex's hooks and MCP server into a host's settings, take them out, and tell if they work.

Nothing here knows a particular host. Each host describes itself as a `host.Host`, and `registry`
lists them.
"""
