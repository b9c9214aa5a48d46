"""Gemini CLI: `HOOKS` reads its payloads, and `GEMINI` installs memex in it."""

from memex_v1.hosts.gemini.hooks import HOOKS
from memex_v1.hosts.gemini.setup import GEMINI

__all__ = ["GEMINI", "HOOKS"]
