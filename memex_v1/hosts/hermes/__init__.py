"""Hermes, for which memex is a read-only memory provider and no guard.

Hermes has its own Python environment, and loads providers from a folder in its home. `install`
copies `provider.py` and `bridge.py` there, and those ask `serve/hermes.py` in memex's environment.
"""

from memex_v1.hosts.hermes.install import HERMES

__all__ = ["HERMES"]
