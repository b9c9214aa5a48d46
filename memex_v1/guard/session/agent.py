"""One context window, and all that the guard holds for it."""

from __future__ import annotations

import math
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from memex_v1.guard.events import AgentId
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.history.write_log import ExpectedWrites
from memex_v1.guard.snapshot.snapshot import PendingRead, Snapshot
from memex_v1.guard.verdict.finding import Finding
from memex_v1.repo.content import View
from memex_v1.repo.worktree import Worktree


class FactStatus(StrEnum):
    """How an agent stands to a fact. Like a read, a change of that counts from the next turn."""

    COMING = "coming"  # a tool has shown it
    GIVEN = "given"
    FADED = "faded"  # given before a compaction, so to be given again
    GOING = "going"  # a notice has said that it no longer holds


@dataclass
class RunningCall:
    """A call that was let through and has not ended. A restarted daemon does without these."""

    groundings: list[Grounding]  # one for each write that has not been found on the disk yet
    views: dict[Worktree, View]  # from before a call that may write anything
    landed: list[Grounding] = field(default_factory=list)
    at_risk: list[tuple[Worktree, Finding]] = field(default_factory=list)  # others' work
    intent: ExpectedWrites = field(default_factory=ExpectedWrites)
    time: float = field(default_factory=time.time)


@dataclass
class Agent:
    id: AgentId
    snapshots: dict[str, Snapshot] = field(default_factory=dict)  # by worktree root
    pending: list[PendingRead] = field(default_factory=list)
    awaits_news: bool = False  # a subagent has returned
    awaits_parent: bool = False  # it is a fork, and the host has not yet said of which session
    missed_since: float | None = None  # it is yet to be told that the guard was down
    warned: set[str] = field(default_factory=set)
    ancestors: dict[AgentId, float] = field(default_factory=dict)  # it was these until those times
    prompted_at: float = 0  # if it is at work on a prompt
    ended: Literal["", "cleared", "closed"] = ""
    facts: dict[str, FactStatus] = field(default_factory=dict)  # by id, the latest given last

    # What follows is not stored.
    running_calls: dict[str, RunningCall] = field(default_factory=dict)
    written: list[Write] = field(default_factory=list)  # in this turn
    attempts: Counter[str] = field(default_factory=Counter)  # held edits of this turn
    on_the_way: set[tuple[str, str]] = field(default_factory=set)  # findings named in this turn
    topic: frozenset[str] = frozenset()  # the terms of the last prompt that was looked up
    reminded_at: float = 0  # when a prompt last brought facts
    lock: threading.Lock = field(default_factory=threading.Lock)
    is_restored: bool = False  # it was loaded from the disk, and has proposed no call since
    saved: tuple[str, ...] = ()  # its row in the database

    def snapshot(self, worktree: Worktree) -> Snapshot:
        root = str(worktree.root)
        if root not in self.snapshots:
            view = worktree.view()
            start, repository = worktree.content.keep(view), str(worktree.location.common_dir)
            self.snapshots[root] = Snapshot(repository, start, start, view.branch)
            self.link_siblings()
        return self.snapshots[root]

    def link_siblings(self) -> None:
        for snapshot in self.snapshots.values():
            snapshot.siblings = [
                other
                for other in self.snapshots.values()
                if other is not snapshot and other.repository == snapshot.repository
            ]

    def owns(self, writer: AgentId, when: float, whole_session: bool = False) -> bool:
        """Its own work includes its subagents', and its own before a fork or a fresh start."""
        me = self.id._replace(subagent="") if whole_session else self.id
        return any(
            when <= until and writer[:2] == past[:2] and past.subagent in ("", writer.subagent)
            for past, until in (*self.ancestors.items(), (me, math.inf))
        )

    def succeed(self, other: Agent) -> None:
        self.ancestors |= {**other.ancestors, other.id: time.time()}

    def inherit(self, parent: Agent) -> None:
        """What this agent has seen for itself stays."""
        self.succeed(parent)
        self.facts = parent.facts | self.facts
        self.pending += parent.pending  # a host may mark the end of their turn only later
        for root, theirs in parent.snapshots.items():
            own = self.snapshots.get(root)
            files = {path: seen_file.copy() for path, seen_file in theirs.files.items()}
            files |= own.files if own else {}
            self.snapshots[root] = Snapshot.of(theirs.head, files)
            self.snapshots[root].unsaved = set(files)
        self.link_siblings()
