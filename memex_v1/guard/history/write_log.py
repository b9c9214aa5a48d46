"""The write log: which agent's call took which file from which version to which.

It answers "who changed this?", "is this work mine?" and "what did I write in this turn?".
"""

import json
import math
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Self
from weakref import WeakSet

from memex_v1.guard.events import AgentId
from memex_v1.repo.database import Database
from memex_v1.util import limits

_MAX_RECORDS = 500  # the latest, in one answer


class WriteKind(StrEnum):
    """How a write came about. The values are stored."""

    EDIT = "edit"  # it was predicted, so it is surely the agent's
    SCRIPT = "script"  # it was observed in a file that the call names or is fed
    MOVE = "move"  # a file with someone else's work in it was renamed to this one
    COMMIT = "commit"  # no write: the root is a repository's git folder, and the path a new commit
    COMMAND = "command"  # the file changed while an opaque command ran
    GIT = "git"  # or while one ran that brings in other people's work
    UNSTASH = "unstash"  # or that takes work out of the stash


SURELY_OWN = WriteKind.EDIT, WriteKind.SCRIPT
WRITTEN = *SURELY_OWN, WriteKind.COMMAND  # by the agent's calls, and not by git


class WriteRecord(NamedTuple):
    time: float
    agent: AgentId
    root: str
    path: str
    before: str
    after: str
    kind: WriteKind = WriteKind.EDIT

    def is_contested(self, others: Iterable[Self]) -> bool:
        """Whether another agent's command ran too, so that either may have made the change."""
        return self.kind not in SURELY_OWN and any(
            other.agent != self.agent and (other.before, other.after) == (self.before, self.after)
            for other in others
        )


class Owner(NamedTuple):
    """Whose writes count as an agent's own: its subagents', and its ancestors'."""

    id: AgentId
    ancestors: Mapping[AgentId, float]  # what it was before a fork or a fresh start, and until when

    @property
    def session(self) -> Self:
        return self._replace(id=self.id._replace(subagent=""))

    def made(self, record: WriteRecord) -> bool:
        writer = record.agent
        return any(
            record.time <= until and writer[:2] == own[:2] and own.subagent in ("", writer.subagent)
            for own, until in (*self.ancestors.items(), (self.id, math.inf))
        )


@dataclass(eq=False)
class ExpectedWrites:
    """What a running call may have written already, though no hook has said so yet."""

    records: Sequence[WriteRecord] = ()
    agent: AgentId | None = None
    # The worktrees in which it may write anything, each with the files that it names there.
    named: Mapping[str, Sequence[str]] = field(default_factory=dict)


class WriteLog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._unsaved: list[WriteRecord] = []
        self._expected: WeakSet[ExpectedWrites] = WeakSet()

    def add(self, record: WriteRecord) -> None:
        with self._lock:
            self._unsaved.append(record)

    def expect(self, writes: ExpectedWrites) -> None:
        """Count on these writes for as long as the caller keeps the object."""
        with self._lock:
            self._expected.add(writes)

    def is_busy(self, root: str | None = None) -> bool:
        """Whether some agent's command may be writing just now: in that worktree, or in any."""
        with self._lock:
            return any(root in writes.named if root else writes.named for writes in self._expected)

    def is_named_by_other(self, root: str, path: str, agent: AgentId) -> bool:
        """Whether a running call of another agent says that it writes this file."""
        with self._lock:
            return any(w.agent != agent and path in w.named.get(root, ()) for w in self._expected)

    def expected(self, root: str, path: str) -> list[WriteRecord]:
        with self._lock:
            records = [record for writes in self._expected for record in writes.records]
        return [record for record in records if (record.root, record.path) == (root, path)]

    def of_file(self, root: str, path: str, since: float = 0) -> list[WriteRecord]:
        """Return the writes to a file, oldest first."""
        unsaved = [record for record in self._unsaved if (record.root, record.path) == (root, path)]
        return self._select(unsaved, since, "root = ? AND path = ?", root, path)

    def of_agent(self, agent: AgentId, since: float = 0) -> list[WriteRecord]:
        unsaved = [record for record in self._unsaved if record.agent == agent]
        return self._select(unsaved, since, "agent = ?", agent)

    def of_session(self, agent: AgentId, since: float = 0) -> list[WriteRecord]:
        """Return what an agent's session and its subagents wrote, and not what git brought."""
        own = (record for record in self._unsaved if record.agent[:2] == agent[:2])
        first, last = (agent._replace(subagent=name) for name in (" ", "~"))  # as JSON sorts
        kinds = ", ".join(f"'{kind}'" for kind in WRITTEN)
        condition = f"agent BETWEEN ? AND ? AND way IN ({kinds})"
        return self._select([r for r in own if r.kind in WRITTEN], since, condition, first, last)

    def _select(
        self, unsaved: list[WriteRecord], since: float, condition: str, *keys: object
    ) -> list[WriteRecord]:
        sql = f"SELECT * FROM writings WHERE {condition} AND time >= ? ORDER BY time DESC LIMIT ?"
        saved = map(_load, self._database.query(sql, *map(json.dumps, keys), since, _MAX_RECORDS))
        return sorted({*saved, *(record for record in unsaved if record.time >= since)})

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved)

    @contextmanager
    def saving(self) -> Iterator[Sequence[WriteRecord]]:
        """Yield the records to `insert`, and take them as saved if the block ends well."""
        taken = set(self._unsaved)
        yield sorted(taken)
        with self._lock:
            self._unsaved = [record for record in self._unsaved if record not in taken]

    def insert(self, record: WriteRecord) -> None:
        time, agent, root, path, *rest = record
        row = time, *map(json.dumps, (agent, root, path)), *rest
        self._database.query("INSERT OR IGNORE INTO writings VALUES (?, ?, ?, ?, ?, ?, ?)", *row)

    def trim(self, before: float) -> set[str]:
        """Forget old records, and return the versions that the others need."""
        self._database.query("DELETE FROM writings WHERE time < ?", before)
        # Each kind is counted by itself, or one build would push all edits out.
        self._database.query(
            "DELETE FROM writings WHERE rowid IN (SELECT id FROM (SELECT rowid AS id, row_number() "
            "OVER (PARTITION BY way ORDER BY rowid DESC) AS place FROM writings) WHERE place > ?)",
            limits.KEPT_WRITE_RECORDS,
        )
        rows = self._database.query("SELECT before, after FROM writings")
        return {version for row in rows for version in row}


def _load(row: tuple[float, str, str, str, str, str, str]) -> WriteRecord:
    time, agent, root, path, before, after, kind = row
    file = json.loads(root), json.loads(path)
    return WriteRecord(time, AgentId(*json.loads(agent)), *file, before, after, WriteKind(kind))
