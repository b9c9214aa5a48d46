"""Which agent's call took which file from which version to which.

It answers "who changed this?", "is this work mine?" and "what did I write in this turn?".
"""

from __future__ import annotations

import json
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple
from weakref import WeakSet

from memex_v1.guard.events import AgentId
from memex_v1.repo.database import Database
from memex_v1.util import limits

_LATEST = 500  # writings that one question gets


class WriteKind(StrEnum):
    EDIT = "edit"  # it was parsed, so it is surely the agent's
    COMMAND = "command"  # the file changed while an opaque command ran
    GIT = "git"  # or while one ran that brings in other people's work
    UNSTASH = "unstash"  # or that takes work out of the stash


class WriteRecord(NamedTuple):
    time: float
    agent: AgentId
    root: str
    path: str
    before: str
    after: str
    kind: WriteKind = WriteKind.EDIT


def is_contested(writing: WriteRecord, others: Iterable[WriteRecord]) -> bool:
    """Whether another agent's command was running too, so that either may have made the change."""
    return writing.kind is not WriteKind.EDIT and any(
        other.agent != writing.agent
        and (other.before, other.after) == (writing.before, writing.after)
        for other in others
    )


@dataclass(eq=False)
class ExpectedWrites:
    """What a call in flight may have written already, though no hook has said so yet."""

    records: Sequence[WriteRecord] = ()
    roots: Sequence[str] = ()  # where it may write anything


class WriteLog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._unsaved: list[WriteRecord] = []
        self._intents: WeakSet[ExpectedWrites] = WeakSet()

    def add(self, writing: WriteRecord) -> None:
        with self._lock:
            self._unsaved.append(writing)

    def expect(self, intent: ExpectedWrites) -> None:
        """It counts for as long as the caller keeps it."""
        with self._lock:
            self._intents.add(intent)

    def is_busy(self, root: str) -> bool:
        """Whether some agent's command may be writing there just now."""
        with self._lock:
            return any(root in intent.roots for intent in self._intents)

    def expected(self, root: str, path: str) -> list[WriteRecord]:
        with self._lock:
            records = [w for intent in self._intents for w in intent.records]
        return [w for w in records if (w.root, w.path) == (root, path)]

    def of_file(self, root: str, path: str, since: float = 0) -> list[WriteRecord]:
        """Oldest first."""
        unsaved = [w for w in self._unsaved if (w.root, w.path) == (root, path)]
        return self._with(unsaved, since, "root = ? AND path = ?", root, path)

    def of_agent(self, agent: AgentId, since: float = 0) -> list[WriteRecord]:
        unsaved = [w for w in self._unsaved if w.agent == agent]
        return self._with(unsaved, since, "agent = ?", agent)

    def _with(
        self, unsaved: list[WriteRecord], since: float, condition: str, *keys: object
    ) -> list[WriteRecord]:
        sql = f"SELECT * FROM writings WHERE {condition} AND time >= ? ORDER BY time DESC LIMIT ?"
        saved = map(_load, self._database.query(sql, *map(json.dumps, keys), since, _LATEST))
        return sorted({*saved, *(writing for writing in unsaved if writing.time >= since)})

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved)

    @contextmanager
    def saving(self) -> Iterator[Sequence[WriteRecord]]:
        """Yields what is to be given to `insert`, and takes it as saved if the block ends well."""
        taken = set(self._unsaved)
        yield sorted(taken)
        with self._lock:
            self._unsaved = [writing for writing in self._unsaved if writing not in taken]

    def insert(self, writing: WriteRecord) -> None:
        time, agent, root, path, *rest = writing
        row = time, *map(json.dumps, (agent, root, path)), *rest
        self._database.query("INSERT OR IGNORE INTO writings VALUES (?, ?, ?, ?, ?, ?, ?)", *row)

    def trim(self, before: float) -> set[str]:
        """Forget old writings, and return the versions that the others need."""
        self._database.query(
            "DELETE FROM writings WHERE time < ? OR rowid <= (SELECT max(rowid) FROM writings) - ?",
            before,
            limits.KEPT_WRITE_RECORDS,
        )
        rows = self._database.query("SELECT before, after FROM writings")
        return {version for row in rows for version in row}


def _load(row: tuple[float, str, str, str, str, str, str]) -> WriteRecord:
    time, agent, root, path, before, after, kind = row
    place = json.loads(root), json.loads(path)
    return WriteRecord(time, AgentId(*json.loads(agent)), *place, before, after, WriteKind(kind))
