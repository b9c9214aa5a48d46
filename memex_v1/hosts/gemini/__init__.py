"""Gemini CLI. Only the daemon imports `hooks`, whose parsers would slow every command's start."""

from memex_v1.hosts.gemini.install import GEMINI

__all__ = ["GEMINI"]
