"""Put memex's hooks into a host's settings, take them out again, and tell whether they work.

Nothing here knows a particular host. Each host describes itself as a `host.Host`, and `registry`
lists them.
"""
