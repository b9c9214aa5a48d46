"""Put memex into a host's settings, take it out again, and tell whether it works.

The commands talk to a `host.Host`. For each request it gives a scope, which says what must change
in which file, and `planner` makes a plan of that. Nothing here knows a particular host: most are a
`SettingsHost`, which only describes its files in `specs`, and shares `scopes` and `diagnosis`.
"""
