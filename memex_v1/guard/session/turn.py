"""The state of an agent's current turn and of its running calls, and its form in guard.db.

It decides verdicts, so it is stored: a daemon that restarts between two hooks says the same.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from memex_v1.guard.events import AgentId
from memex_v1.guard.grounding.draft import WorktreeFile, Write
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.history.write_log import ExpectedWrites, WriteLog
from memex_v1.guard.verdict.finding import Region, Role, WorkFinding
from memex_v1.repo.content import View
from memex_v1.repo.worktree import Worktree
from memex_v1.util.json_types import Json

WorktreeAt = Callable[[str], Worktree | None]  # by its root

_MAX_RUNNING = 64  # a call that the user denies never ends


@dataclass
class RunningCall:
    """A call that was let through and has not ended."""

    planned: list[Grounding]  # its writes that have not been found on the disk yet
    views: dict[Worktree, View] = field(default_factory=dict)  # from before it, if it is opaque
    at_risk: list[tuple[Worktree, WorkFinding]] = field(default_factory=list)  # it may take these
    confirmed: list[Grounding] = field(default_factory=list)
    time: float = field(default_factory=time.time)
    expected: ExpectedWrites = field(default_factory=ExpectedWrites)


@dataclass
class Turn:
    """What has happened since the model was last given the results of its calls."""

    writes: list[Write] = field(default_factory=list)
    holds: Counter[str] = field(default_factory=Counter)  # by a digest of the call
    unread: set[tuple[str, str]] = field(default_factory=set)  # named findings, by path and key
    running: dict[str, RunningCall] = field(default_factory=dict)  # by id; they may outlast a turn
    last_mark: str = ""  # the last `TurnEnded.mark`, such as the id of this turn's first call

    def next(self) -> Turn:
        return Turn(running=self.running, last_mark=self.last_mark)

    def start_call(self, id: str, call: RunningCall, agent: AgentId, log: WriteLog) -> None:
        """Add a running call, and tell the log what it may be writing."""
        call.expected.records = [grounding.write.record(agent) for grounding in call.planned]
        call.expected.roots = [str(worktree.root) for worktree in call.views]
        log.expect(call.expected)
        self.running[id] = call
        for old in list(self.running)[:-_MAX_RUNNING]:
            del self.running[old]

    def dump(self) -> Json:
        """Return it as JSON. The files and views that it refers to are kept under their keys."""
        return {
            "writes": [_dump_write(write) for write in self.writes],
            "holds": self.holds,
            "unread": sorted(self.unread),
            "running": {id: _dump_call(call) for id, call in self.running.items()},
            "last_mark": self.last_mark,
        }

    @classmethod
    def load(cls, state: Json, at: WorktreeAt, agent: AgentId, log: WriteLog) -> Turn:
        """Rebuild a turn, without what concerns a worktree that is gone."""
        unread = {(path, key) for path, key in state["unread"]}
        turn = cls(_load_writes(state["writes"], at), Counter(state["holds"]), unread)
        turn.last_mark = state["last_mark"]
        for id, call in state["running"].items():
            turn.start_call(id, _load_call(call, at), agent, log)
        return turn


def _dump_call(call: RunningCall) -> Json:
    return {
        "planned": [_dump_write(grounding.write) for grounding in call.planned],
        "views": {str(w.root): w.content.keep(view) for w, view in call.views.items()},
        "at_risk": [_dump_work(*pair) for pair in call.at_risk],
        "confirmed": [_dump_write(grounding.write) for grounding in call.confirmed],
        "time": call.time,
    }


def _load_call(state: Json, at: WorktreeAt) -> RunningCall:
    return RunningCall(
        [Grounding.of(write) for write in _load_writes(state["planned"], at)],
        {w: w.content.view(view) for root, view in state["views"].items() if (w := at(root))},
        [(w, _load_work(w, *work)) for root, *work in state["at_risk"] if (w := at(root))],
        [Grounding.of(write) for write in _load_writes(state["confirmed"], at)],
        state["time"],
    )


def _dump_write(write: Write) -> list[Any]:
    files = [(str(file.worktree.root), file.path) for file in (write.file, write.origin)]
    versions = list(map(write.file.worktree.content.keep, (write.before, write.base, write.after)))
    return [files, versions, write.destroys, write.by_number]


def _load_writes(states: list[Any], at: WorktreeAt) -> list[Write]:
    writes = []
    for files, versions, destroys, by_number in states:
        file, origin = (WorktreeFile(w, path) if (w := at(root)) else None for root, path in files)
        if file and origin:
            before, base, after = map(file.worktree.content.source, versions)
            write = Write(file, before, origin, base, destroys=destroys, by_number=by_number)
            writes.append(write.ending_in(after))
    return writes


def _dump_work(worktree: Worktree, work: WorkFinding) -> list[Any]:
    sides = [(worktree.content.keep(side.source), hex(side.rows)) for side in (work.old, work.new)]
    return [str(worktree.root), work.role.name, work.path, sides, work.remark]


def _load_work(worktree: Worktree, role: str, path: str, sides: Any, remark: str) -> WorkFinding:
    old, new = (Region(path, worktree.content.source(v), int(rows, 16)) for v, rows in sides)
    return WorkFinding(Role[role], old, new, remark=remark)
