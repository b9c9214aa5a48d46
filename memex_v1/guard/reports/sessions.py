"""Read agents' sessions from guard.db, for processes other than the daemon."""

import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from memex_v1.code.changes import compare
from memex_v1.code.outline import Kind
from memex_v1.code.source import SECRET, Source
from memex_v1.guard import schema
from memex_v1.guard.events import AgentId
from memex_v1.guard.history.write_log import SURELY_OWN, WriteKind, WriteRecord
from memex_v1.guard.session.store import AgentStore, AgentSummary
from memex_v1.repo.content import ContentStore
from memex_v1.repo.database import Database
from memex_v1.util.errors import MemexError

T = TypeVar("T")
Sessions = dict[AgentId, list[AgentSummary]]

_BUSY_TIMEOUT = 0.2  # seconds


class SessionReader:
    """Answers questions about sessions, or with nothing if guard.db cannot be read."""

    def __init__(self, home: Path) -> None:
        self._file, self._lock = home / schema.FILE, threading.Lock()
        self._database: Database | None = None

    def seen(self, root: Path, agent: AgentId) -> set[str]:
        """Return the paths in the snapshots of an agent's session.

        Not every host tells a server its session, and none tells it of a later one. So where this
        one is unknown or over, the host's latest in this worktree is taken for it.
        """

        def ask(store: AgentStore) -> set[str]:
            sessions = _sessions(store, root, 0)
            live = [id for id in sessions if id.host == agent.host and not _is_over(sessions[id])]
            own = sessions[agent if agent in live else live[0]] if live else []
            return store.seen_paths([summary.id for summary in own], str(root))

        return self._ask(ask, set())

    def ended(self, root: Path, since: float, idle_since: float) -> dict[AgentId, float]:
        """Return when each ended session was last active. A long idle one counts as ended."""
        sessions: Sessions = self._ask(lambda store: _sessions(store, root, since), {})
        return {
            id: own[0].active
            for id, own in sessions.items()
            if _is_over(own) or own[0].active < idle_since
        }

    def changed(self, root: Path, session: AgentId, since: float) -> dict[str, list[str]]:
        """Return, by path, the symbols that a session and its subagents changed."""

        def ask(store: AgentStore) -> dict[str, list[str]]:
            own = _sessions(store, root, since).get(session, [])
            records = sorted(w for each in own for w in store.write_log.of_agent(each.id, since))
            ours = [w for w in records if w.root == str(root) and _is_own(store, w)]
            return _changed(store.content, ours)

        return self._ask(ask, {})

    def _ask(self, question: Callable[[AgentStore], T], nothing: T) -> T:
        with self._lock, suppress(sqlite3.DatabaseError, MemexError):
            if (self._database is None or self._database.is_replaced) and self._file.exists():
                self._database = Database(self._file, schema.MIGRATIONS, _BUSY_TIMEOUT)
            if self._database:
                return question(AgentStore(self._database, ContentStore(self._database)))
        return nothing

    def close(self) -> None:
        if self._database:
            self._database.close()


def _sessions(store: AgentStore, root: Path, since: float) -> Sessions:
    """Group a worktree's agents by session, the latest first."""
    sessions: Sessions = {}
    for summary in store.recent(since):
        if str(root) in summary.roots:
            sessions.setdefault(summary.id._replace(subagent=""), []).append(summary)
    return sessions


def _is_over(agents: list[AgentSummary]) -> bool:
    return any(summary.ended and not summary.id.subagent for summary in agents)


def _is_own(store: AgentStore, record: WriteRecord) -> bool:
    if record.kind is WriteKind.COMMAND:
        return not record.is_contested(store.write_log.of_file(record.root, record.path))
    return record.kind in (*SURELY_OWN, WriteKind.MOVE)


def _changed(content: ContentStore, records: list[WriteRecord]) -> dict[str, list[str]]:
    symbols: dict[str, dict[str, None]] = {}
    for record in records:
        before, after = content.source(record.before), content.source(record.after)
        if SECRET not in (before.format, after.format):
            symbols.setdefault(record.path, {}).update(dict.fromkeys(_differing(before, after)))
    return {path: list(names) for path, names in symbols.items()}


def _differing(before: Source, after: Source) -> list[str]:
    old, new = (
        [name for name, symbol in source.outline.symbols.items() if symbol.kind is not Kind.IMPORT]
        for source in (before, after)
    )
    return [*compare(before, after, old), *(n for n in new if n not in before.outline.symbols)]
