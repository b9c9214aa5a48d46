"""The guard's front door: an agent's events go in, and one reply comes out."""

from __future__ import annotations

import os
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from memex_v1.guard import notice, schema
from memex_v1.guard.agent import Agent
from memex_v1.guard.calls import Calls
from memex_v1.guard.events import (
    AgentId,
    CallEnded,
    CallProposed,
    Context,
    Event,
    Excerpt,
    Forked,
    Prompted,
    Reply,
    SessionStarted,
    SubagentReturned,
    TurnEnded,
)
from memex_v1.guard.learning import Learning
from memex_v1.guard.places import Places, Worktrees
from memex_v1.guard.store import Store
from memex_v1.guard.telling import Telling
from memex_v1.guard.warming import warm
from memex_v1.repo.content import Content
from memex_v1.repo.database import Database, is_corruption
from memex_v1.repo.mode import Mode
from memex_v1.repo.worktree import Worktree

_COLLECT_SECONDS = 3600


class Guard:
    """Thread-safe. One agent's events are handled in turn, and different agents' side by side."""

    def __init__(self, home: Path, report: Callable[[str], None]) -> None:
        self._report = report
        self._database = Database(home / schema.FILE, schema.MIGRATIONS)
        content = Content(self._database)
        self._store = Store(self._database, content)
        self._worktrees = Worktrees(self._database, content)
        self._chores: deque[Callable[[], object]] = deque(maxlen=1000)
        self._collect_at = time.time() + 60

    def handle(self, context: Context, events: Iterable[Event]) -> Reply:
        """`events` is drawn from under the agent's lock, so it may keep state for the agent."""
        places = Places(self._worktrees, context.cwd)
        if places.origin and places.mode(places.origin) is Mode.OFF:
            return Reply()
        agent = self._store.agent(context.agent)
        with agent.lock:
            self._store.load(agent)
            telling = Telling(context, Learning(agent, places))
            try:
                _Handling(telling, self._inherit).run(events)
            finally:
                self._save(agent, telling)
            for worktree, path in telling.learning.met:
                self._chores.append(partial(warm, worktree, agent.snapshot(worktree), path))
        return telling.reply()

    def _inherit(self, agent: Agent, parent_id: AgentId) -> None:
        parent = self._store.agent(parent_id)
        if parent is not agent and parent.lock.acquire(timeout=1):
            try:
                self._store.load(parent)
                agent.inherit(parent)
            finally:
                parent.lock.release()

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

    def idle(self) -> None:
        while self._chores:
            self._chores.popleft()()
        if time.time() > self._collect_at:
            self._collect_at = time.time() + _COLLECT_SECONDS
            self._store.collect(time.time())

    def close(self) -> None:
        self._chores.clear()
        self._worktrees.close()
        self._database.close()


class _Handling:
    """The events of one hook."""

    def __init__(self, telling: Telling, inherit: Callable[[Agent, AgentId], None]) -> None:
        self.telling, self.learning, self.inherit = telling, telling.learning, inherit
        self.agent, self.places = self.learning.agent, self.learning.places
        self.calls = Calls(telling)

    def run(self, events: Iterable[Event]) -> None:
        for event in events:
            self._find_parent()
            self._handle(event)
        self._own_up()

    def _handle(self, event: Event) -> None:
        match event:
            case Forked():
                self.agent.awaits_parent = True
                self._find_parent()
            case SessionStarted():
                self._start(event)
            case Prompted(mentions):
                self.agent.flights.clear()
                for excerpt in mentions:
                    self.learning.read(excerpt)
                self._pause(thorough=True)
            case SubagentReturned():
                self.agent.awaits_news = True
            case CallProposed(call):
                self.calls.proposed(call)
            case CallEnded(call):
                self.calls.ended(event)
                self.agent.awaits_news |= call.moves_tree
                if self.agent.awaits_news and not event.in_batch:
                    self._tell_news()
            case TurnEnded(reached, pause):
                self.learning.end_turn(reached)
                if self.agent.awaits_news and pause:
                    self._pause()

    def _find_parent(self) -> None:
        if self.agent.awaits_parent and (parent := self.telling.context.parent()):
            self.agent.awaits_parent = False
            if parent.session:
                self.inherit(self.agent, parent)
                self.agent.awaits_news = not self.agent.id.subagent

    def _start(self, event: SessionStarted) -> None:
        home = self.places.home
        if home is None:
            self.telling.warn("this folder is in no git repository, so edits here are not guarded.")
            return
        if event.compacted:
            self.learning.end_turn()
            for worktree in self._visited():
                self.telling.reminder(worktree)
        elif not self.agent.snapshots:
            home.view(thorough=True)
            self.agent.snapshot(home)
            for path in filter(os.path.isfile, event.instructions):
                self.learning.read(Excerpt([path], whole=True))
            self.learning.end_turn()
            self.telling.say(home, "" if self.agent.id.subagent else notice.GREETING)
        elif not self.agent.id.subagent:
            self._pause(thorough=True)

    def _pause(self, thorough: bool = False) -> None:
        """What is told at a pause reaches the model before it next acts."""
        self.learning.end_turn()
        self._tell_news(thorough)
        self.learning.end_turn()

    def _tell_news(self, thorough: bool = False) -> None:
        self.agent.awaits_news = False
        for worktree in self._visited():
            self.telling.news(worktree, thorough)

    def _visited(self) -> list[Worktree]:
        worktrees = [self.places.home, *map(self.places.at, list(self.agent.snapshots))]
        return list(dict.fromkeys(filter(None, worktrees)))

    def _own_up(self) -> None:
        """Say where the guard is blind, so that silence is never taken for "nothing changed"."""
        agent, home, context = self.agent, self.places.home, self.telling.context
        agent.missed_since = agent.missed_since or context.missed_since
        if home is None:
            return
        if agent.missed_since and context.takes_notices:
            since = time.strftime("%H:%M:%S UTC", time.gmtime(agent.missed_since))
            agent.missed_since = None
            self.telling.say(
                home,
                f"memex: the guard was down from {since} until now, and does not know what you "
                "read in that time. Read those files again before an edit that rests on them.",
            )
        if home.trouble:
            self.telling.warn(f"only files that the agent reads are guarded here: {home.trouble}")
        if problem := self.places.config(home).problem:
            self.telling.warn(problem)
