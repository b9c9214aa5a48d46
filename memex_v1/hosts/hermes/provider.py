"""memex as a read-only MemoryProvider for Hermes. Written by `memex v1 install hermes`.

This is the plugin's `__init__.py`, and only Hermes imports it. It has no tools and overrides none
of the methods that are given the conversation, so only the prompt leaves Hermes, as a query.
"""

import logging
import os
import threading
from typing import Any

from agent.memory_provider import MemoryProvider  # type: ignore[import-not-found]
from agent.runtime_cwd import resolve_agent_cwd  # type: ignore[import-not-found]
from hermes_cli.config import cfg_get, load_config  # type: ignore[import-not-found]

from .bridge import Bridge, Settings, read_settings

_log = logging.getLogger(__name__)
_bridge = Bridge()  # a gateway has a provider for each of its many sessions, and they share it


class Memex(MemoryProvider):  # type: ignore[misc]
    name = "memex"

    def __init__(self) -> None:
        self._settings, self._folder = Settings(), ""
        self._told: set[str] = set()

    def is_available(self) -> bool:
        return True  # Hermes would drop an unavailable one without a word; a prefetch says why

    def initialize(self, session_id: str, **_: object) -> None:
        self._settings = read_settings(cfg_get(load_config(), "plugins", "memex"), self._warn)
        self._find_folder()
        warm_up = self._folder, "", self._settings  # while the user types
        threading.Thread(target=_bridge.ask, args=warm_up, daemon=True).start()

    def on_turn_start(self, *_: object, **__: object) -> None:
        self._find_folder()

    def prefetch(self, query: str, *, session_id: str = "") -> str:
        reply = _bridge.ask(self._folder, query, self._settings)
        problem = reply.get("error") or reply.get("late")
        # Hermes may well work outside any repository, unless one was named.
        if problem := problem or (self._settings.repo_path and reply.get("nothing")):
            self._warn(f"no context for this turn. {problem}")
        return reply.get("packet", "")

    def get_tool_schemas(self) -> list[dict[str, Any]]:
        return []

    def shutdown(self) -> None:
        _bridge.close()

    def _find_folder(self) -> None:
        """A session's folder is known to its own thread, which `prefetch` does not run in."""
        self._folder = os.path.abspath(self._settings.repo_path or resolve_agent_cwd())

    def _warn(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            _log.warning("memex: %s", message)


def register(context: Any) -> None:
    context.register_memory_provider(Memex())
