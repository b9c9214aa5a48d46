"""Store agents in guard.db, so that they outlive the daemon, and forget the old ones.

Paths are stored as JSON strings, because SQLite refuses a name that is not valid Unicode.
"""

import json
import re
import sqlite3
import threading
import time
import zlib
from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakValueDictionary

from memex_v1.guard.events import AgentId
from memex_v1.guard.history import verdict_log
from memex_v1.guard.history.backups import Backups
from memex_v1.guard.history.verdict_log import VerdictEntry
from memex_v1.guard.history.write_log import WriteLog
from memex_v1.guard.session.agent import Agent
from memex_v1.guard.session.running_call import WorktreeAt
from memex_v1.guard.session.turn import Turn
from memex_v1.guard.snapshot.seen_file import Reading, SeenFile, SeenRows
from memex_v1.guard.snapshot.snapshot import FactStatus, PendingRead, Snapshot
from memex_v1.repo.content import ContentStore
from memex_v1.repo.database import Database, bad_rows_as_corruption
from memex_v1.util import limits
from memex_v1.util.cache import Cache

# Whatever looks like the key of a view or a version keeps that content alive, so a new field needs
# no code here. Rows start with 0x.
_KEY = re.compile(r'"([0-9a-f]{16}|[0-9a-f]{24})"')
_IN_MEMORY = 48  # agents
_MAX_LISTED = 200
_DAY = 86_400
_LONGEST_CALL = 3600


class AgentSummary(NamedTuple):
    id: AgentId
    active: float
    roots: list[str]
    prompted_at: float
    ended: str


class AgentStore:
    def __init__(self, database: Database, content: ContentStore) -> None:
        self._database, self.content = database, content
        self.write_log, self.backups = WriteLog(database), Backups(database)
        self._lock = threading.Lock()
        self._alive: WeakValueDictionary[AgentId, Agent] = WeakValueDictionary()
        self._recent: Cache[AgentId, Agent] = Cache(_IN_MEMORY)

    def agent(self, id: AgentId) -> Agent:
        """Return the one object for an agent. Call `load` under its lock before anything else."""
        with self._lock:
            agent = self._recent.get(id) or self._alive.setdefault(id, Agent(id))
            return self._recent.add(id, agent)

    @bad_rows_as_corruption()
    def load(self, agent: Agent, worktree_at: WorktreeAt) -> bool:
        """Fill in an agent that is not loaded yet. Return whether anything is known of it."""
        if agent.saved:
            return True
        key = json.dumps(agent.id)
        sql = "SELECT state, facts, turn, late FROM agents WHERE id = ?"
        stored = self._database.query(sql, key)
        for state, facts, turn, late in stored:
            agent.late_notices, agent.late_warnings = json.loads(late)
            agent.facts = {id: FactStatus(status) for id, status in json.loads(facts).items()}
            snapshots, pending, flags, warned, ancestors, life = json.loads(state)
            agent.awaits_news, agent.awaits_parent, agent.missed_since = flags
            agent.prompted_at, agent.ended = life
            agent.ancestors = {AgentId(*id): until for id, until in ancestors}
            agent.warned = set(warned)
            files: dict[str, dict[str, SeenFile]] = {root: {} for root in snapshots}
            rows = self._database.query("SELECT root, path, state FROM sights WHERE agent = ?", key)
            for root, name, text in rows:
                path, seen = json.loads(name), _load_file(text)
                files[json.loads(root)][path] = seen
                self.content.seen_words.add(path, seen.words)
            agent.snapshots = {root: Snapshot.of(snapshots[root], files[root]) for root in files}
            agent.link_snapshots()
            agent.pending = [
                PendingRead(root, path, version, int(rows, 16), view, tuple(gone))
                for root, path, version, rows, view, gone in pending
            ]
            if turn:
                agent.turn = Turn.load(json.loads(turn), worktree_at, agent.id, self.write_log)
        agent.saved = _dump_agent(agent)
        return bool(stored)

    def recent(self, since: float) -> list[AgentSummary]:
        """Return the agents that have been active since then, the latest first."""
        sql = "SELECT id, active, state FROM agents WHERE active >= ? ORDER BY active DESC LIMIT ?"
        agents = []
        for key, active, state in self._database.query(sql, since, _MAX_LISTED):
            snapshots, *_, life = json.loads(state)
            agents.append(AgentSummary(AgentId(*json.loads(key)), active, list(snapshots), *life))
        return agents

    def has_warned(self, text: str) -> bool:
        """Whether any session that is still remembered has had this warning."""
        sql = "SELECT 1 FROM agents WHERE instr(state, ?) LIMIT 1"
        return bool(self._database.query(sql, json.dumps(text)))

    def seen_paths(self, ids: Sequence[AgentId], root: str) -> set[str]:
        """Return the paths in these agents' saved snapshots of a worktree."""
        sql = "SELECT path FROM sights WHERE agent = ? AND root = ?"
        keys = ((json.dumps(id), json.dumps(root)) for id in ids)
        return {json.loads(path) for key in keys for (path,) in self._database.query(sql, *key)}

    def save(self, agent: Agent, entries: Sequence[VerdictEntry]) -> None:
        """Write all that one hook has changed, in one transaction."""
        key, state, query = json.dumps(agent.id), _dump_agent(agent), self._database.query
        files = [
            (key, json.dumps(root), json.dumps(path), _dump_file(snapshot.files[path]))
            for root, snapshot in agent.snapshots.items()
            for path in snapshot.unsaved
        ]
        if state == agent.saved and not (files or entries or self.write_log.has_unsaved):
            return
        with self.write_log.saving() as records, self.content.transaction():
            for record in records:
                self.write_log.insert(record)
            query("REPLACE INTO agents VALUES (?, ?, ?, ?, ?, ?)", key, time.time(), *state)
            for row in files:
                query("REPLACE INTO sights VALUES (?, ?, ?, ?)", *row)
            for entry in entries:
                verdict_log.append(self._database, entry)
        agent.saved = state
        for snapshot in agent.snapshots.values():
            for path in snapshot.unsaved:
                self.content.seen_words.add(path, snapshot.files[path].words)
            snapshot.unsaved.clear()

    def purge_pending_copies(self, costly_too: bool, done: AgentId | None = None) -> None:
        """Delete the pending copies, unless a call is running: of any agent but the one `done`."""

        def is_needed() -> bool:
            sql = "SELECT 1 FROM agents WHERE active > ? AND id != ? AND instr(turn, ?) LIMIT 1"
            recently = time.time() - _LONGEST_CALL
            try:  # after a restart, only the database knows of a call
                stored = self._database.query(sql, recently, json.dumps(done), '"observed": {"')
            except sqlite3.DatabaseError:
                return True
            return bool(stored) or self.write_log.is_busy()

        self.backups.pending.purge(is_needed, costly_too)

    def collect(self, now: float, views: Sequence[str]) -> None:
        """Forget agents that are long gone, and sooner while the file is over its limit.

        `views` are those that the next ones will be built on, whether or not an agent has them.
        """
        query = self._database.query
        self.backups.trim(now - limits.KEPT_DAYS * _DAY)
        for days in (limits.KEPT_DAYS, 7, 1):
            for (key,) in query("SELECT id FROM agents WHERE active < ?", now - days * _DAY):
                if AgentId(*json.loads(key)) not in self._alive:
                    with self._database.transaction():
                        query("DELETE FROM sights WHERE agent = ?", key)
                        query("DELETE FROM agents WHERE id = ?", key)
            verdict_log.trim(self._database, now - limits.KEPT_DAYS * _DAY)
            wanted = {*views, *self.write_log.trim(now - days * _DAY)}
            for key, state in query("SELECT id, state || turn FROM agents"):
                files = query("SELECT state FROM sights WHERE agent = ?", key)
                wanted.update(*(_KEY.findall(text) for (text,) in [(state,), *files]))
            self.content.collect(wanted, since=now - _DAY / 24)
            if self._database.shrink() <= limits.STATE_BYTES:
                break


def _dump_agent(agent: Agent) -> tuple[str, ...]:
    snapshots = {root: snapshot.header for root, snapshot in agent.snapshots.items()}
    pending = [(r, p, v, hex(rows), view, gone) for r, p, v, rows, view, gone in agent.pending]
    flags = agent.awaits_news, agent.awaits_parent, agent.missed_since
    ancestors, life = list(agent.ancestors.items()), (agent.prompted_at, agent.ended)
    state = [snapshots, pending, flags, sorted(agent.warned), ancestors, life]
    late = agent.late_notices, agent.late_warnings
    return tuple(map(json.dumps, (state, agent.facts, agent.turn.dump(), late)))


def _dump_file(seen: SeenFile) -> str:
    versions = list(dict.fromkeys([seen.latest, seen.believed, *seen.stale.values()]))
    words = seen.words.to_bytes((seen.words.bit_length() + 7) // 8)
    return json.dumps(
        {
            "copies": [(version, hex(rows)) for version, rows in versions],
            "picture": versions.index(seen.believed),
            "behind": {name: versions.index(rows) for name, rows in seen.stale.items()},
            "gone": seen.gone,
            "named": seen.named,
            "told": seen.told,
            "earlier": seen.earlier,
            "news_at": seen.news_at,
            "before_news": seen.before_news,
            "left": [(commit, version, hex(rows)) for commit, (version, rows) in seen.left],
            "readings": [(view, version, hex(rows)) for view, version, rows in seen.readings],
            "words": b64encode(zlib.compress(words, 1)).decode(),
        }
    )


def _load_file(text: str) -> SeenFile:
    state = json.loads(text)
    versions = [SeenRows(version, int(rows, 16)) for version, rows in state["copies"]]
    return SeenFile(
        latest=versions[0],
        believed=versions[state["picture"]],
        stale={name: versions[index] for name, index in state["behind"].items()},
        gone=tuple(state["gone"]),
        named=state["named"],
        told=state["told"],
        earlier=tuple(state.get("earlier", ())),
        news_at=state.get("news_at", 0),
        before_news=state.get("before_news", ""),
        left=tuple((at, SeenRows(v, int(rows, 16))) for at, v, rows in state.get("left", ())),
        readings=tuple(Reading(view, v, int(rows, 16)) for view, v, rows in state["readings"]),
        words=int.from_bytes(zlib.decompress(b64decode(state["words"]))),
    )
