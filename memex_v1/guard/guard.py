"""The guard's front door: an agent's events go in, and one reply comes out."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from memex_v1.guard import schema
from memex_v1.guard.events import Event, HookRequest, Reply
from memex_v1.guard.handlers.dispatch import EVER, Handling
from memex_v1.guard.handlers.fact_reader import FactReader
from memex_v1.guard.handlers.notify import Telling
from memex_v1.guard.handlers.prefetch import IdleQueue, index_changes, outline_file, watch_siblings
from memex_v1.guard.session.agent import Agent
from memex_v1.guard.session.paths import OpenWorktrees, PathResolver
from memex_v1.guard.session.recorder import Recorder
from memex_v1.guard.session.store import AgentStore
from memex_v1.repo.content import ContentStore
from memex_v1.repo.database import Database, is_corruption, was_set_aside
from memex_v1.repo.mode import Mode

_COLLECT_SECONDS = 3600


class Guard:
    """Thread-safe. One agent's events are handled in turn, and different agents' side by side."""

    def __init__(self, home: Path, report: Callable[[str], None]) -> None:
        self._report = report
        self._database = Database(home / schema.FILE, schema.MIGRATIONS)
        content = ContentStore(self._database)
        self._store = AgentStore(self._database, content)
        self._worktrees = OpenWorktrees(self._database, content)
        self._idle_queue, self._fact_reader = IdleQueue(), FactReader(home)
        self._active: set[Path] = set()
        self._has_lost_agents = was_set_aside(self._database.path)
        self._collect_at = time.time() + 60

    def handle(self, context: HookRequest, events: Iterable[Event], begins: bool = False) -> Reply:
        """`events` is drawn from under the agent's lock, so it may keep state for the agent.

        `begins` says that the agent has no past, so that nothing is amiss if none is stored.
        """
        places = PathResolver(self._worktrees, context.cwd)
        if places.origin and places.mode(places.origin) is Mode.OFF:
            return Reply()
        agent = self._store.agent(context.agent)
        with agent.lock:
            if not self._store.load(agent) and self._has_lost_agents and not begins:
                agent.missed_since = EVER
            telling = Telling(
                context, Recorder(agent, places, self._store.write_log), self._fact_reader
            )
            try:
                Handling(telling, self._store, begins).run(events)
            finally:
                self._save(agent, telling)
            if (home := places.home) and (snapshot := agent.snapshots.get(str(home.root))):
                self._idle_queue.add((home, snapshot.start), index_changes(home, snapshot))
                self._idle_queue.add(home, watch_siblings(places, home))
                self._active.add(home.root)
            for worktree, path in telling.recorder.met:
                self._idle_queue.add(
                    (worktree, path), outline_file(worktree, agent.snapshot(worktree), path)
                )
        return telling.reply()

    def _save(self, agent: Agent, telling: Telling) -> None:
        try:
            self._store.save(agent, telling.entries)
        except sqlite3.DatabaseError as error:
            if is_corruption(error):
                raise
            problem = (
                f"{self._database.path} cannot be written ({error}). Edits are still guarded, but "
                "a restart of the daemon would forget recent reads. Free some space there."
            )
            if problem not in agent.warned:
                self._report(problem)
            telling.warn(problem)

    def idle(self, is_quiet: Callable[[], bool]) -> None:
        """Chores stop for a request, which would else queue for the interpreter at every step."""
        while is_quiet() and self._idle_queue.step():
            pass
        if time.time() > self._collect_at:
            self._collect_at = time.time() + _COLLECT_SECONDS
            self._store.collect(time.time(), self._worktrees.keep_views())

    def take_active(self) -> set[Path]:
        """The worktrees that have had hooks since last time, once there are graphs to keep."""
        active, self._active = self._active, set()
        return active.copy() if self._fact_reader.exists else set()

    def close(self) -> None:
        self._fact_reader.close()
        self._idle_queue.clear()
        self._worktrees.close()
        self._database.close()
