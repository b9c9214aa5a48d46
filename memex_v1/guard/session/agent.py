"""One context window, and all that the guard holds for it."""

from __future__ import annotations

import os
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from memex_v1.guard.events import AgentId
from memex_v1.guard.history.write_log import Owner
from memex_v1.guard.session.turn import Turn
from memex_v1.guard.snapshot.snapshot import FactStatus, PendingRead, Snapshot
from memex_v1.repo.worktree import Worktree


@dataclass
class Agent:
    id: AgentId
    snapshots: dict[str, Snapshot] = field(default_factory=dict)  # by worktree root
    pending: list[PendingRead] = field(default_factory=list)
    turn: Turn = field(default_factory=Turn)
    facts: dict[str, FactStatus] = field(default_factory=dict)  # by id, the latest given last
    awaits_news: bool = False  # a subagent has returned, or a command has moved the tree
    awaits_parent: bool = False  # it is a fork, and the host has not yet said of which session
    missed_since: float | None = None  # it is yet to be told that the guard was down
    warned: set[str] = field(default_factory=set)
    late_notices: list[str] = field(default_factory=list)  # that wait for a hook to carry them
    late_warnings: list[str] = field(default_factory=list)
    ancestors: dict[AgentId, float] = field(default_factory=dict)  # see `Owner`
    prompted_at: float = 0  # if it is at work on a prompt
    ended: Literal["", "cleared", "closed"] = ""

    # What follows is not stored, and decides no hold.
    topic: frozenset[str] = frozenset()  # the terms of the last prompt that was looked up
    reminded_at: float = 0  # when a prompt last brought facts
    lock: threading.Lock = field(default_factory=threading.Lock)
    saved: tuple[str, ...] = ()  # its row in the database

    @property
    def owner(self) -> Owner:
        return Owner(self.id, self.ancestors)

    def snapshot(self, worktree: Worktree) -> Snapshot:
        """Return its snapshot of a worktree, which starts now if it has not been there before."""
        root = str(worktree.root)
        if root not in self.snapshots:
            view = worktree.view()
            start, repository = worktree.content.keep(view), str(worktree.location.common_dir)
            snapshot = self.snapshots[root] = Snapshot(repository, start, start, view.branch)
            tips = dict.fromkeys(worktree.refs.tips().values(), "")
            snapshot.tips = worktree.content.keep_table(tips)
            snapshot.staged = worktree.content.keep_table(worktree.refs.staged())
            self.link_snapshots()
        return self.snapshots[root]

    def link_snapshots(self) -> None:
        """Let each snapshot know those of linked worktrees, and those of worktrees inside it."""
        for root, snapshot in self.snapshots.items():
            snapshot.nested = {
                Path(inner).relative_to(root).as_posix(): other
                for inner, other in self.snapshots.items()
                if inner.startswith(root + os.sep) and other.repository != snapshot.repository
            }
            snapshot.siblings = [
                other
                for other in self.snapshots.values()
                if other is not snapshot and other.repository == snapshot.repository
            ]

    def succeed(self, other: Agent) -> None:
        """Take another agent's writes so far as its own."""
        self.ancestors |= {**other.ancestors, other.id: time.time()}

    def inherit(self, parent: Agent) -> None:
        """Add all that its parent has written and seen to what it has seen for itself."""
        self.succeed(parent)
        self.facts = parent.facts | self.facts
        self.pending += parent.pending  # a host may mark the end of their turn only later
        for root, theirs in parent.snapshots.items():
            own = self.snapshots.get(root)
            files = {path: seen.copy() for path, seen in theirs.files.items()}
            files |= own.files if own else {}
            self.snapshots[root] = Snapshot.of(theirs.header, files)
            self.snapshots[root].unsaved = set(files)
        self.link_snapshots()
