"""Hermes, for which memex is a read-only memory provider and no guard.

Hermes has its own Python environment, and loads providers from a folder in its home. An install
copies `provider.py` and `bridge.py` there, and those ask `serve/hermes.py` in memex's environment.
`doctor` compares the copies byte for byte, so after any change to them it asks for a new install.
"""
