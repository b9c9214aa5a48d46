"""Work out what Gemini CLI's payloads leave out: whose call it is, and where a model turn ends.

A subagent's hooks look just like its parent's, and no call has an id. But each agent has a
transcript of its own, so a call belongs to the agent whose latest reply asked for it.
"""

import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from memex_v1.hosts.common.payload import Payload
from memex_v1.hosts.gemini.transcript import GeminiTranscript
from memex_v1.hosts.shell import Script


@dataclass
class GeminiAgent:
    """What the adapter remembers of one agent. A restarted daemon does without all of this."""

    transcript: GeminiTranscript = field(default_factory=lambda: GeminiTranscript(Path()))
    has_started: bool = False  # as far as the guard has been told
    was_compressed: bool = False  # which the guard is yet to be told
    claimed: Counter[str] = field(default_factory=Counter)  # the hooks of this turn
    scripts: dict[str, Script] = field(default_factory=dict)  # of the commands in flight
    postponed: list[str] = field(default_factory=list)  # notices that no hook could carry yet
    stop_notice: str | None = None  # a notice that comes back as a prompt

    def follow(self, path: Path) -> GeminiTranscript:
        if self.transcript.path != path:
            self.transcript = GeminiTranscript(path)
        before = self.transcript.turn.id
        self.was_compressed |= self.transcript.catch_up()
        if self.transcript.turn.id != before:
            self.claimed.clear()
        return self.transcript

    def turn_of(self, payload: Payload) -> str:
        """Give the id of the reply that asked for a call, if the transcript has it."""
        turn = self.transcript.turn
        return turn.id if payload.tool_name in dict(turn.calls) else ""

    def awaits(self, payload: Payload) -> bool:
        """Whether this hook is still due. If two agents make the same call, each gets one hook."""
        calls = self.transcript.turn.calls
        return calls.count((payload.tool_name, payload.tool_input)) > self.claimed[_hook(payload)]


class GeminiSession:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._agents: dict[str, GeminiAgent] = {}  # by subagent, and the main agent's under ""

    def agent(self, id: str) -> GeminiAgent:
        return self._agents.setdefault(id, GeminiAgent())

    def agent_of(self, payload: Payload) -> str:
        with self._lock:
            main = self.agent("").follow(payload.transcript)
            if not payload.tool_name:
                return ""

            def fit(id: str) -> tuple[bool, bool]:
                return self.agent(id).awaits(payload), bool(self.agent(id).turn_of(payload))

            id = ""
            if not self.agent(id).awaits(payload):
                id = max([id, *self._active_subagents(main, payload.session_id)], key=fit)
            self.agent(id).claimed[_hook(payload)] += 1
            return id

    def _active_subagents(self, main: GeminiTranscript, session: str) -> list[str]:
        """List the subagents that have replied since the main agent last did."""
        with suppress(OSError, ValueError):
            return [
                path.stem
                for path in sorted((main.path.parent / session).glob("*.jsonl"))
                if self.agent(path.stem).follow(path).turn.time >= main.turn.time
            ]
        return []


def _hook(payload: Payload) -> str:
    return repr((payload.hook_event_name, payload.tool_name, payload.tool_input))
