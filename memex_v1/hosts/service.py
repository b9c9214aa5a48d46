"""The entry point of a hook: its payload goes through the host's adapter to the guard, and back."""

import sqlite3
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from memex_v1.guard import schema
from memex_v1.guard.guard import Guard
from memex_v1.hosts.claude.hooks import ClaudeAdapter
from memex_v1.hosts.codex.hooks import CodexAdapter
from memex_v1.hosts.common.payload import Payload
from memex_v1.hosts.gemini.hooks import GeminiAdapter
from memex_v1.repo.database import is_corruption, set_aside
from memex_v1.util.errors import MemexError
from memex_v1.util.json_types import Json


class HookService:
    """All that the daemon knows of the guard, which it opens on the first hook."""

    def __init__(self, home: Path, report: Callable[[str], None]) -> None:
        self._home, self._report = home, report
        self._lock = threading.Lock()
        self._guard: Guard | None = None
        self._adapters = {  # in the order in which they may claim a payload
            "codex": CodexAdapter(),
            "claude": ClaudeAdapter(),
            "gemini": GeminiAdapter(),
        }

    def respond(
        self, host: str, fields: Json, deadline: float, missed_since: float | None
    ) -> Json | None:
        """Answer one hook. If `host` names no adapter, the payload's shape picks one."""
        claiming = (each for each in self._adapters.values() if each.recognises(fields))
        adapter = self._adapters.get(host) or next(claiming, None)
        if adapter is None:
            return None
        payload = adapter.parse(fields)
        if not payload.session_id or not _is_folder_name(payload.cwd):
            return None
        request = replace(
            adapter.request(payload),
            deadline=deadline,
            missed_since=missed_since,
            takes_notices=adapter.takes_notices(payload),
        )
        guard = None
        try:
            guard = self._open()
            reply = guard.handle(request, adapter.events(payload), _has_no_past(payload))
            return adapter.output(payload, reply)
        except sqlite3.DatabaseError as error:
            raise self._recover(guard, error) from None

    def idle(self, is_quiet: Callable[[], bool] = lambda: True) -> bool:
        """Do background work. Return whether to come back soon, even if no hook fires."""
        guard = self._guard
        try:
            return guard is not None and guard.idle(is_quiet)
        except sqlite3.DatabaseError as error:
            self._report(str(self._recover(guard, error)))
            return False

    def take_active(self) -> set[Path]:
        return guard.take_active() if (guard := self._guard) else set()

    def close(self) -> None:
        with self._lock:
            if self._guard:
                self._guard.close()
            self._guard = None

    def _open(self) -> Guard:
        with self._lock:
            self._guard = self._guard or Guard(self._home, self._report)
            return self._guard

    def _recover(self, guard: Guard | None, error: sqlite3.DatabaseError) -> MemexError:
        file = self._home / schema.FILE
        if not is_corruption(error) and self._guard is guard:
            return MemexError(
                f"{file} cannot be used ({error}). Check its folder's space and rights."
            )
        with self._lock:
            if self._guard is guard and is_corruption(error):  # or another request has seen to it
                if guard:
                    guard.close()
                self._guard = None
                set_aside(file)
        return MemexError(
            f"{file} was damaged and has been set aside. What agents read until now is no "
            "longer guarded; what they read from here on is."
        )


def _has_no_past(payload: Payload) -> bool:
    is_start = payload.hook_event_name in ("SessionStart", "SubagentStart")
    return is_start and payload.source not in ("resume", "compact")


def _is_folder_name(text: str) -> bool:
    return Path(text).is_absolute() and "\0" not in text and len(text) < 32_000
