"""What Gemini CLI's payloads leave out: whose call it is, and where a model turn ends.

A subagent's hooks look just like its parent's, and no call has an id. But each agent has a
transcript of its own, so a call belongs to the agent whose latest reply asked for it.
"""

from __future__ import annotations

import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from memex_v1.hosts.common.payload import Payload
from memex_v1.hosts.gemini.transcript import GeminiTranscript
from memex_v1.hosts.shell import Script
from memex_v1.util.cache import Cache


@dataclass
class GeminiAgent:
    """One agent. A restarted daemon does without all of this."""

    transcript: GeminiTranscript | None = None
    has_started: bool = False  # as far as the guard has been told
    was_compressed: bool = False  # which the guard is yet to be told
    turn: str = ""  # of its latest call
    claimed: Counter[str] = field(default_factory=Counter)  # the hooks of this turn
    scripts: dict[str, Script] = field(default_factory=dict)  # of the commands in flight
    postponed: list[str] = field(default_factory=list)  # notices that no hook could carry yet
    sent_back: str | None = None  # a notice that comes back as a prompt

    def follow(self, path: Path) -> GeminiTranscript:
        if self.transcript is None or self.transcript.path != path:
            self.transcript = GeminiTranscript(path)
        before = self.transcript.turn.id
        self.was_compressed |= self.transcript.catch_up()
        if self.transcript.turn.id != before:
            self.claimed.clear()
        return self.transcript

    def turn_of(self, payload: Payload) -> str:
        """The reply that asked for a call, if the transcript has it."""
        turn = self.transcript.turn if self.transcript else None
        return turn.id if turn and payload.tool_name in dict(turn.calls) else ""

    def awaits(self, payload: Payload) -> bool:
        """Two agents may make the very same call at once, and then each gets one of the hooks."""
        calls = self.transcript.turn.calls if self.transcript else ()
        return calls.count((payload.tool_name, payload.tool_input)) > self.claimed[_hook(payload)]


class GeminiSession:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._chats: dict[str, GeminiAgent] = {}  # by subagent, and the main agent's under ""

    def chat(self, agent: str) -> GeminiAgent:
        return self._chats.setdefault(agent, GeminiAgent())

    def agent_of(self, payload: Payload) -> str:
        with self._lock:
            main = self.chat("").follow(Path(payload.transcript_path))
            if not payload.tool_name:
                return ""

            def fit(agent: str) -> tuple[bool, bool]:
                return self.chat(agent).awaits(payload), bool(self.chat(agent).turn_of(payload))

            others = (
                [] if self.chat("").awaits(payload) else self._at_work(main, payload.session_id)
            )
            agent = max(["", *others], key=fit)
            self.chat(agent).claimed[_hook(payload)] += 1
            return agent

    def _at_work(self, main: GeminiTranscript, session: str) -> list[str]:
        """The subagents that have replied since the main agent last did."""
        with suppress(OSError, ValueError):
            return [
                path.stem
                for path in sorted((main.path.parent / session).glob("*.jsonl"))
                if self.chat(path.stem).follow(path).turn.time >= main.turn.time
            ]
        return []


def _hook(payload: Payload) -> str:
    return repr((payload.hook_event_name, payload.tool_name, payload.tool_input))


_sessions: Cache[str, GeminiSession] = Cache(256)
_opening = threading.Lock()


def session_of(payload: Payload) -> GeminiSession:
    with _opening:
        return _sessions.get(payload.session_id) or _sessions.add(
            payload.session_id, GeminiSession()
        )


def chat_of(payload: Payload) -> GeminiAgent:
    return session_of(payload).chat(payload.agent_id)
