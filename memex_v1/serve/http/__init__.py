"""Sockets, authentication and request bodies, for the team server and the memory tool."""
