"""Put memex into a host's settings, take it out again, and tell whether it works.

Nothing here knows a particular host. The commands talk to a `host.Host`, and `registry` lists them.
Most are a `settings_host.SettingsHost`, which only has to describe its files.
"""
