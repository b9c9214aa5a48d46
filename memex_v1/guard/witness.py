"""What other processes may learn of agents from the guard's database. It never writes."""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from memex_v1.code.changes import compare
from memex_v1.code.outline import Kind
from memex_v1.code.source import SECRET, Source
from memex_v1.errors import MemexError
from memex_v1.guard import schema
from memex_v1.guard.events import AgentId
from memex_v1.guard.ledger import Way, Writing, rivals
from memex_v1.guard.store import Presence, Store
from memex_v1.repo.content import Content
from memex_v1.repo.database import Database

T = TypeVar("T")
Sessions = dict[AgentId, list[Presence]]

_PATIENCE = 0.2  # seconds


class Witness:
    """Trouble with that database is the daemon's to report. Here it only means knowing nothing."""

    def __init__(self, home: Path) -> None:
        self._file, self._lock = home / schema.FILE, threading.Lock()
        self._database: Database | None = None

    def seen(self, root: Path, agent: AgentId) -> set[str]:
        """The paths in the snapshots of its session.

        Not every host tells a server its session, and none tells it of a later one. So where this
        one is unknown or over, the host's latest in this worktree is taken for it.
        """

        def ask(store: Store) -> set[str]:
            sessions = _sessions(store, root, 0)
            live = [id for id in sessions if id.host == agent.host and not _is_over(sessions[id])]
            own = sessions[agent if agent in live else live[0]] if live else []
            return store.paths([presence.id for presence in own], str(root))

        return self._ask(ask, set())

    def ended(self, root: Path, since: float, idle_since: float) -> dict[AgentId, float]:
        """When each session was last active. One that has long been idle counts as ended."""
        sessions: Sessions = self._ask(lambda store: _sessions(store, root, since), {})
        return {
            id: own[0].active
            for id, own in sessions.items()
            if _is_over(own) or own[0].active < idle_since
        }

    def changed(self, root: Path, session: AgentId, since: float) -> dict[str, list[str]]:
        """By path, the symbols that it and its subagents changed."""

        def ask(store: Store) -> dict[str, list[str]]:
            own = _sessions(store, root, since).get(session, [])
            writings = sorted(w for each in own for w in store.ledger.of_agent(each.id, since))
            ours = [w for w in writings if w.root == str(root) and _is_own(store, w)]
            return _changed(store.content, ours)

        return self._ask(ask, {})

    def _ask(self, question: Callable[[Store], T], nothing: T) -> T:
        with self._lock, suppress(sqlite3.DatabaseError, MemexError):
            if (self._database is None or self._database.is_replaced) and self._file.exists():
                self._database = Database(self._file, schema.MIGRATIONS, _PATIENCE)
            if self._database:
                return question(Store(self._database, Content(self._database)))
        return nothing

    def close(self) -> None:
        if self._database:
            self._database.close()


def _sessions(store: Store, root: Path, since: float) -> Sessions:
    """The latest first, each with its agents, the latest first."""
    sessions: Sessions = {}
    for presence in store.roster(since):
        if str(root) in presence.roots:
            sessions.setdefault(presence.id._replace(subagent=""), []).append(presence)
    return sessions


def _is_over(agents: list[Presence]) -> bool:
    return any(presence.ended and not presence.id.subagent for presence in agents)


def _is_own(store: Store, writing: Writing) -> bool:
    others = store.ledger.of_file(writing.root, writing.path) if writing.way is Way.COMMAND else ()
    return writing.way in (Way.EDIT, Way.COMMAND) and not rivals(writing, others)


def _changed(content: Content, writings: list[Writing]) -> dict[str, list[str]]:
    symbols: dict[str, dict[str, None]] = {}
    for writing in writings:
        before, after = content.source(writing.before), content.source(writing.after)
        if SECRET not in (before.format, after.format):
            symbols.setdefault(writing.path, {}).update(dict.fromkeys(_differing(before, after)))
    return {path: list(names) for path, names in symbols.items()}


def _differing(before: Source, after: Source) -> list[str]:
    old, new = (
        [name for name, symbol in source.outline.symbols.items() if symbol.kind is not Kind.IMPORT]
        for source in (before, after)
    )
    return [*compare(before, after, old), *(n for n in new if n not in before.outline.symbols)]
