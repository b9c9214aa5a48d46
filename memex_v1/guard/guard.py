"""The guard's front door: an agent's events go in, and one reply comes out."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from memex_v1.guard import schema
from memex_v1.guard.agent import Agent
from memex_v1.guard.events import (
    Context,
    Event,
    Reply,
)
from memex_v1.guard.handling import EVER, Handling
from memex_v1.guard.learning import Learning
from memex_v1.guard.lore import Lore
from memex_v1.guard.places import Places, Worktrees
from memex_v1.guard.store import Store
from memex_v1.guard.telling import Telling
from memex_v1.guard.warming import Chores, index, survey, warm
from memex_v1.repo.content import Content
from memex_v1.repo.database import Database, is_corruption, was_set_aside
from memex_v1.repo.mode import Mode

_COLLECT_SECONDS = 3600


class Guard:
    """Thread-safe. One agent's events are handled in turn, and different agents' side by side."""

    def __init__(self, home: Path, report: Callable[[str], None]) -> None:
        self._report = report
        self._database = Database(home / schema.FILE, schema.MIGRATIONS)
        content = Content(self._database)
        self._store = Store(self._database, content)
        self._worktrees = Worktrees(self._database, content)
        self._chores, self._lore = Chores(), Lore(home)
        self._active: set[Path] = set()
        self._has_lost_agents = was_set_aside(self._database.path)
        self._collect_at = time.time() + 60

    def handle(self, context: Context, events: Iterable[Event], begins: bool = False) -> Reply:
        """`events` is drawn from under the agent's lock, so it may keep state for the agent.

        `begins` says that the agent has no past, so that nothing is amiss if none is stored.
        """
        places = Places(self._worktrees, context.cwd)
        if places.origin and places.mode(places.origin) is Mode.OFF:
            return Reply()
        agent = self._store.agent(context.agent)
        with agent.lock:
            if not self._store.load(agent) and self._has_lost_agents and not begins:
                agent.missed_since = EVER
            telling = Telling(context, Learning(agent, places, self._store.ledger), self._lore)
            try:
                Handling(telling, self._store, begins).run(events)
            finally:
                self._save(agent, telling)
            if (home := places.home) and (snapshot := agent.snapshots.get(str(home.root))):
                self._chores.add((home, snapshot.start), index(home, snapshot))
                self._chores.add(home, survey(places, home))
                self._active.add(home.root)
            for worktree, path in telling.learning.met:
                self._chores.add((worktree, path), warm(worktree, agent.snapshot(worktree), path))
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
        while is_quiet() and self._chores.step():
            pass
        if time.time() > self._collect_at:
            self._collect_at = time.time() + _COLLECT_SECONDS
            self._store.collect(time.time(), self._worktrees.keep_views())

    def take_active(self) -> set[Path]:
        """The worktrees that have had hooks since last time, once there are graphs to keep."""
        active, self._active = self._active, set()
        return active.copy() if self._lore.exists else set()

    def close(self) -> None:
        self._lore.close()
        self._chores.clear()
        self._worktrees.close()
        self._database.close()
