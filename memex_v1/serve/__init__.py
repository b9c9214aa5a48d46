"""Serve the graph and the facts to everything but hooks.

`service` answers questions about a project. `mcp/`, `team/`, `memory_tool/` and `hermes` are the
ways to ask, `page/` draws the graph for a browser, and `http/` has what the HTTP servers share.
"""
