"""The state of an agent's current turn, and its form in guard.db.

It decides verdicts, so it is stored: a daemon that restarts between two hooks says the same.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from memex_v1.guard.events import AgentId
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.history.write_log import WriteLog
from memex_v1.guard.session.running_call import RunningCall, WorktreeAt, dump_write, load_writes
from memex_v1.util.json_types import Json

_MAX_RUNNING = 64  # a call that the user denies never ends


@dataclass
class Turn:
    """What has happened since the model was last given the results of its calls."""

    writes: list[Write] = field(default_factory=list)
    holds: Counter[str] = field(default_factory=Counter)  # by a digest of the call
    unread: set[tuple[str, str]] = field(default_factory=set)  # named findings, by path and key
    running: dict[str, RunningCall] = field(default_factory=dict)  # by id; they may outlast a turn
    last_mark: str = ""  # the last `TurnEnded.mark`, such as the id of this turn's first call

    def next(self) -> Turn:
        for call in self.running.values():
            call.is_current = False
        return Turn(running=self.running, last_mark=self.last_mark)

    @property
    def current_calls(self) -> list[RunningCall]:
        """The running calls that began in this turn, the latest first."""
        return [call for call in reversed(self.running.values()) if call.is_current]

    def start_call(self, id: str, call: RunningCall, agent: AgentId, log: WriteLog) -> None:
        """Add a running call, and tell the log what it may be writing."""
        call.expected.agent = agent
        call.expected.records = [grounding.write.record(agent) for grounding in call.planned]
        call.expected.named = {str(w.root): each.targets.named for w, each in call.observed.items()}
        log.expect(call.expected)
        self.running.pop(id, None)
        self.running[id] = call
        for old in list(self.running)[:-_MAX_RUNNING]:
            del self.running[old]

    def dump(self) -> Json:
        return {
            "writes": [dump_write(write) for write in self.writes],
            "holds": self.holds,
            "unread": sorted(self.unread),
            "running": {id: call.dump() for id, call in self.running.items()},
            "last_mark": self.last_mark,
        }

    @classmethod
    def load(cls, state: Json, at: WorktreeAt, agent: AgentId, log: WriteLog) -> Turn:
        """Rebuild a turn, without what concerns a worktree that is gone."""
        unread = {(path, key) for path, key in state["unread"]}
        turn = cls(load_writes(state["writes"], at), Counter(state["holds"]), unread)
        turn.last_mark = state["last_mark"]
        for id, call in state["running"].items():
            turn.start_call(id, RunningCall.load(call, at), agent, log)
        return turn
