"""Agents on the disk, so that snapshots outlive the daemon; and the forgetting of old ones.

Paths are stored as JSON strings, because SQLite refuses a name that is not valid Unicode.
"""

from __future__ import annotations

import json
import re
import threading
import time
import zlib
from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from memex_v1.guard.events import AgentId
from memex_v1.guard.history import verdict_log
from memex_v1.guard.history.backups import Backups
from memex_v1.guard.history.write_log import WriteLog
from memex_v1.guard.session.agent import Agent, FactStatus
from memex_v1.guard.snapshot.seen_file import Reading, SeenFile, SeenRows
from memex_v1.guard.snapshot.snapshot import PendingRead, Snapshot
from memex_v1.repo.content import ContentStore
from memex_v1.repo.database import Database, bad_rows_as_corruption
from memex_v1.util import limits
from memex_v1.util.cache import Cache

_KEY = re.compile(r'"([0-9a-f]{16}|[0-9a-f]{24})"')  # a view or a version; rows start with 0x
_IN_MEMORY = 48
_ROSTER = 200
_DAY = 86_400


class AgentSummary(NamedTuple):
    id: AgentId
    active: float
    roots: list[str]
    prompted_at: float
    ended: str

    def may_have_been_cleared(self, lately: float) -> bool:
        if self.ended:
            return self.ended == "cleared" and self.active > lately
        return not (self.prompted_at and self.active > lately)  # or it is still at work


class AgentStore:
    def __init__(self, database: Database, content: ContentStore) -> None:
        self._database, self.content = database, content
        self.write_log, self.backups = WriteLog(database), Backups(database)
        self._lock = threading.Lock()
        self._alive: WeakValueDictionary[AgentId, Agent] = WeakValueDictionary()
        self._recent: Cache[AgentId, Agent] = Cache(_IN_MEMORY)

    def agent(self, id: AgentId) -> Agent:
        """Call `load` under the agent's lock before anything else."""
        with self._lock:
            return self._recent.add(
                id, self._recent.get(id) or self._alive.setdefault(id, Agent(id))
            )

    def load(self, agent: Agent) -> bool:
        """Whether anything is known of the agent."""
        return bool(agent.saved) or self._restore(agent)

    @bad_rows_as_corruption()
    def _restore(self, agent: Agent) -> bool:
        key = json.dumps(agent.id)
        stored = self._database.query("SELECT state, facts FROM agents WHERE id = ?", key)
        for state, facts in stored:
            agent.facts = {id: FactStatus(status) for id, status in json.loads(facts).items()}
            snapshots, pending, flags, warned, ancestors, life = json.loads(state)
            agent.awaits_news, agent.awaits_parent, agent.missed_since = flags
            agent.prompted_at, agent.ended = life
            agent.ancestors = {AgentId(*id): until for id, until in ancestors}
            files: dict[str, dict[str, SeenFile]] = {root: {} for root in snapshots}
            rows = self._database.query("SELECT root, path, state FROM sights WHERE agent = ?", key)
            for root, name, text in rows:
                path, seen_file = json.loads(name), _load_sight(text)
                files[json.loads(root)][path] = seen_file
                self.content.seen_words.add(path, seen_file.words)
            agent.snapshots = {
                root: Snapshot.of(head, files[root]) for root, head in snapshots.items()
            }
            agent.pending = [
                PendingRead(r, p, v, int(n, 16), w, tuple(g)) for r, p, v, n, w, g in pending
            ]
            agent.warned, agent.is_restored = set(warned), True
            agent.link_siblings()
        agent.saved = _dump_agent(agent)
        return bool(stored)

    def roster(self, since: float) -> list[AgentSummary]:
        """The agents that have been active since then, the latest first."""
        sql = "SELECT id, active, state FROM agents WHERE active >= ? ORDER BY active DESC LIMIT ?"
        present = []
        for key, active, state in self._database.query(sql, since, _ROSTER):
            snapshots, *_, life = json.loads(state)
            present.append(AgentSummary(AgentId(*json.loads(key)), active, list(snapshots), *life))
        return present

    def has_warned(self, text: str) -> bool:
        """In any session that is still remembered."""
        sql = "SELECT 1 FROM agents WHERE instr(state, ?) LIMIT 1"
        return bool(self._database.query(sql, json.dumps(text)))

    def paths(self, ids: Sequence[AgentId], root: str) -> set[str]:
        """Those in these agents' saved snapshots."""
        sql = "SELECT path FROM sights WHERE agent = ? AND root = ?"
        keys = ((json.dumps(id), json.dumps(root)) for id in ids)
        return {json.loads(path) for key in keys for (path,) in self._database.query(sql, *key)}

    def save(self, agent: Agent, entries: Sequence[verdict_log.VerdictEntry]) -> None:
        key, state = json.dumps(agent.id), _dump_agent(agent)
        seen_files = [
            (key, json.dumps(root), json.dumps(path), _dump_sight(snapshot.files[path]))
            for root, snapshot in agent.snapshots.items()
            for path in snapshot.unsaved
        ]
        if state == agent.saved and not (seen_files or entries or self.write_log.has_unsaved):
            return
        with self.write_log.saving() as records, self.content.transaction():
            for writing in records:
                self.write_log.insert(writing)
            self._database.query(
                "REPLACE INTO agents VALUES (?, ?, ?, ?)", key, time.time(), *state
            )
            for row in seen_files:
                self._database.query("REPLACE INTO sights VALUES (?, ?, ?, ?)", *row)
            for entry in entries:
                verdict_log.append(self._database, entry)
        agent.saved = state
        for snapshot in agent.snapshots.values():
            for path in snapshot.unsaved:
                self.content.seen_words.add(path, snapshot.files[path].words)
            snapshot.unsaved.clear()

    def collect(self, now: float, views: Sequence[str]) -> None:
        """Forget agents that are long gone, and sooner while the file is over its limit.

        `views` are those that the next ones will be built on, whether or not an agent has them.
        """
        query = self._database.query
        for days in (limits.KEPT_DAYS, 7, 1):
            for (key,) in query("SELECT id FROM agents WHERE active < ?", now - days * _DAY):
                if AgentId(*json.loads(key)) not in self._alive:
                    with self._database.transaction():
                        query("DELETE FROM sights WHERE agent = ?", key)
                        query("DELETE FROM agents WHERE id = ?", key)
            verdict_log.trim(self._database, now - limits.KEPT_DAYS * _DAY)
            self.backups.trim(now - days * _DAY)
            wanted = {*views, *self.write_log.trim(now - days * _DAY)}
            for key, state in query("SELECT id, state FROM agents"):
                seen_files = query("SELECT state FROM sights WHERE agent = ?", key)
                wanted.update(*(_KEY.findall(text) for (text,) in [(state,), *seen_files]))
            self.content.collect(wanted, since=now - _DAY / 24)
            if self._database.shrink() <= limits.STATE_BYTES:
                break


def _dump_agent(agent: Agent) -> tuple[str, str]:
    snapshots = {root: snapshot.head for root, snapshot in agent.snapshots.items()}
    pending = [(r, p, v, hex(rows), view, gone) for r, p, v, rows, view, gone in agent.pending]
    flags = agent.awaits_news, agent.awaits_parent, agent.missed_since
    ancestors, life = list(agent.ancestors.items()), (agent.prompted_at, agent.ended)
    state = [snapshots, pending, flags, sorted(agent.warned), ancestors, life]
    return json.dumps(state), json.dumps(agent.facts)


def _dump_sight(seen_file: SeenFile) -> str:
    copies = list(
        dict.fromkeys([seen_file.latest, seen_file.believed, *seen_file.stale_symbols.values()])
    )
    words = seen_file.words.to_bytes((seen_file.words.bit_length() + 7) // 8)
    return json.dumps(
        {
            "copies": [(version, hex(seen)) for version, seen in copies],
            "picture": copies.index(seen_file.believed),
            "behind": {name: copies.index(copy) for name, copy in seen_file.stale_symbols.items()},
            "gone": seen_file.gone,
            "named": seen_file.named,
            "told": seen_file.told,
            "readings": [(view, version, hex(rows)) for view, version, rows in seen_file.readings],
            "words": b64encode(zlib.compress(words, 1)).decode(),
        }
    )


def _load_sight(text: str) -> SeenFile:
    state: dict[str, Any] = json.loads(text)
    copies = [SeenRows(version, int(seen, 16)) for version, seen in state["copies"]]
    return SeenFile(
        latest=copies[0],
        believed=copies[state["picture"]],
        stale_symbols={name: copies[index] for name, index in state["behind"].items()},
        gone=tuple(state["gone"]),
        named=state["named"],
        told=state["told"],
        readings=tuple(Reading(view, v, int(rows, 16)) for view, v, rows in state["readings"]),
        words=int.from_bytes(zlib.decompress(b64decode(state["words"]))),
    )
