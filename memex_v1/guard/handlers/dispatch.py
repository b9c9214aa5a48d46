"""What each event of one hook means for its agent."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Iterable

from memex_v1.guard.events import (
    AgentId,
    Answered,
    CallEnded,
    CallProposed,
    Event,
    Excerpt,
    Finished,
    Forked,
    Prompted,
    SessionEnded,
    SessionStarted,
    SubagentReturned,
    TurnEnded,
)
from memex_v1.guard.handlers import pauses
from memex_v1.guard.handlers.notify import Telling
from memex_v1.guard.handlers.post_tool import Aftermath
from memex_v1.guard.handlers.pre_tool import Proposal
from memex_v1.guard.session.agent import Agent, FactStatus
from memex_v1.guard.session.store import AgentStore
from memex_v1.repo.worktree import Worktree

EVER = -math.inf  # for `Agent.missed_since`: all that was recorded is lost
_CLEAR_SECONDS = 20  # in which a cleared session is followed by the next, and a busy one acts


class Handling:
    def __init__(self, telling: Telling, store: AgentStore, begins: bool) -> None:
        self.telling, self.recorder, self.store = telling, telling.recorder, store
        self.agent, self.places = self.recorder.agent, self.recorder.places
        self._is_new = begins

    def run(self, events: Iterable[Event]) -> None:
        for event in events:
            self._find_parent()
            self._handle(event)
        self._own_up()

    def _handle(self, event: Event) -> None:
        match event:
            case Forked() if not self.agent.snapshots:  # or it is one that is being resumed
                self.agent.awaits_parent, self._is_new = True, False
                self._find_parent()
            case SessionStarted():
                self._start(event)
            case SessionEnded(cleared):
                self.agent.running_calls.clear()
                self.agent.ended, self.agent.prompted_at = "cleared" if cleared else "closed", 0
            case Prompted(mentions, text):
                if self.places.home and not self.agent.snapshots:  # its start was missed
                    self._start(SessionStarted())
                self.agent.prompted_at = self.agent.prompted_at or time.time()
                self.agent.running_calls.clear()
                for excerpt in mentions:
                    self.recorder.read(excerpt)
                self._pause(prompted=True)
                if self.places.home:
                    pauses.bring_facts(self.telling, self.places.home, text)
            case SubagentReturned():
                self.agent.awaits_news = True
            case CallProposed(call):
                Proposal(self.telling, self.store.backups, call).check()
            case CallEnded(call):
                Aftermath(self.telling).of(event)
                self.agent.awaits_news |= call.moves_tree
                if self.agent.awaits_news and not event.in_batch:
                    self._tell_news()
            case Answered():
                self.recorder.answered(event)
            case TurnEnded(reached, pause, heard):
                if not heard:
                    self.agent.pending = [read for read in self.agent.pending if read.view]
                self.recorder.end_turn(reached)
                if self.agent.awaits_news and pause:
                    self._pause()
            case Finished(again):
                self._finish(again)

    def _finish(self, again: bool) -> None:
        """Without a prompt, as in a session that began before the install, the turn is unknown."""
        agent, since = self.agent, self.agent.prompted_at
        agent.prompted_at = 0
        self.recorder.end_turn()
        if since and not again and (records := self.store.write_log.of_agent(agent.id, since)):
            for worktree in self._visited():
                pauses.send_back(self.telling, worktree, records)
            self.recorder.end_turn()

    def _follow(self, id: AgentId, take_over: Callable[[Agent], None]) -> None:
        other = self.store.agent(id)
        if other is not self.agent and other.lock.acquire(timeout=1):
            try:
                self.store.load(other)
                take_over(other)
            finally:
                other.lock.release()

    def _find_predecessor(self, home: Worktree) -> None:
        """No host names the session that was cleared, and Codex does not even say that it ended."""
        me, lately = self.agent.id, time.time() - _CLEAR_SECONDS
        candidates = [
            other
            for other in self.store.roster(since=0)
            if other.id.host == me.host and not other.id.subagent and other.id != me
            if str(home.root) in other.roots and other.may_have_been_cleared(lately)
        ]
        if last := max(candidates, key=lambda c: (c.ended == "cleared", c.active), default=None):
            self._follow(last.id, self.agent.succeed)

    def _find_parent(self) -> None:
        if self.agent.awaits_parent and (parent := self.telling.context.parent()):
            self.agent.awaits_parent = False
            if parent.session:
                self._follow(parent, self.agent.inherit)
                self.agent.awaits_news = not self.agent.id.subagent

    def _start(self, event: SessionStarted) -> None:
        home = self.places.home
        if home is None:
            cwd = self.telling.context.cwd
            warning = f"{cwd} is in no git repository, so edits here are not guarded."
            if not self.store.has_warned(warning):  # or a global install would nag every session
                self.telling.warn(warning)
            return
        self.agent.ended = ""
        if not self.agent.id.subagent:
            pauses.mind_the_team(self.telling, home)
        if event.cleared:
            self._find_predecessor(home)
        if event.compacted:
            self.recorder.end_turn()
            self.agent.facts = dict.fromkeys(self.agent.facts, FactStatus.FADED)
            for worktree in self._visited():
                pauses.remind(self.telling, worktree)
        elif not self.agent.snapshots:
            home.view(thorough=True)
            self.agent.snapshot(home)
            for path in filter(os.path.isfile, event.instructions):
                self.recorder.read(Excerpt([path], whole=True))
            self.recorder.end_turn()
            if not self.agent.id.subagent:
                pauses.greet(self.telling, home, self._is_new)
        elif not self.agent.id.subagent:
            self._pause(prompted=True)

    def _pause(self, prompted: bool = False) -> None:
        """What is told at a pause reaches the model before it next acts."""
        self.recorder.end_turn()
        self._tell_news(prompted)
        self.recorder.end_turn()

    def _tell_news(self, prompted: bool = False) -> None:
        """News waits for a hook that can carry it. Until then an edit's own check holds."""
        self.agent.awaits_news = not self.telling.context.takes_notices
        if not self.agent.awaits_news:
            for worktree in self._visited():
                pauses.tell_news(self.telling, worktree, prompted)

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
            self.telling.say(home, _blindness(agent.missed_since))
            agent.missed_since = None
        if home.trouble:
            self.telling.warn(f"only files that the agent reads are guarded here: {home.trouble}")
        if problem := self.places.config(home).problem:
            self.telling.warn(problem)


def _blindness(since: float) -> str:
    if since == EVER:
        gap = "has lost its records, and does not know what you read until now"
    else:
        start = time.strftime("%H:%M:%S UTC", time.gmtime(since))
        gap = f"was down from {start} until now, and does not know what you read in that time"
    return f"memex: the guard {gap}. Read those files again before an edit that rests on them."
