"""Translate Codex's hook payloads into the guard's events. It reads through the shell."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from memex_v1.guard import events
from memex_v1.guard.events import AgentId, Call, Event, HookRequest
from memex_v1.hosts.codex.permissions import deny_rules
from memex_v1.hosts.codex.thread import CodexThread
from memex_v1.hosts.codex.transcript import forked_from
from memex_v1.hosts.common.adapter import HookAdapter, memex_answers
from memex_v1.hosts.common.deny_rules import deny_matcher
from memex_v1.hosts.common.files import in_and_above
from memex_v1.hosts.common.mcp import is_foreign, mcp_call, mcp_shown
from memex_v1.hosts.common.parsing import text_in
from memex_v1.hosts.common.payload import Payload
from memex_v1.hosts.shell import Script
from memex_v1.hosts.shell.apply_patch import parse_patch
from memex_v1.util.cache import Cache
from memex_v1.util.json_types import Json

_INSTRUCTIONS = ("AGENTS.md", "AGENTS.override.md")
_PAUSES = ("SessionStart", "SubagentStart", "UserPromptSubmit", "Stop")
_THREAD_ID = re.compile(r"-([0-9a-f-]{36})\.jsonl$")  # in the name of its transcript


class CodexAdapter(HookAdapter):
    def __init__(self) -> None:
        super().__init__()
        self._threads: Cache[tuple[AgentId, Path], CodexThread] = Cache(256)

    def recognises(self, fields: Json) -> bool:
        transcript = Path(text_in(fields, "transcript_path")).name
        return "turn_id" in fields or not transcript or transcript.startswith("rollout-")

    def request(self, payload: Payload) -> HookRequest:
        cwd = Path(payload.cwd)
        is_denied = deny_matcher(partial(deny_rules, cwd, payload.transcript))
        return HookRequest(
            _agent(payload), cwd, is_denied=is_denied, parent=partial(_parent, payload)
        )

    def events(self, payload: Payload) -> Iterator[Event]:
        key = _agent(payload), payload.transcript
        thread = self._threads.get(key) or self._threads.add(key, CodexThread(payload.transcript))
        yield from thread.catch_up(at_pause=payload.hook_event_name in _PAUSES)
        yield from self._own_events(payload, thread)
        if not thread.transcript.in_turn:
            yield events.TurnEnded()

    def _own_events(self, payload: Payload, thread: CodexThread) -> Iterator[Event]:
        cwd = Path(payload.cwd)
        match payload.hook_event_name:
            case "SessionStart" | "SubagentStart":
                if payload.source == "fork" or (payload.agent_id and not payload.source):
                    yield events.Forked()
                compacted = payload.source == "compact"
                instructions = in_and_above(cwd, *_INSTRUCTIONS)
                yield events.SessionStarted(compacted, instructions, payload.source == "clear")
            case "SessionEnd":
                yield events.SessionEnded()
            case "Stop":
                yield events.Finished(again=bool(payload.stop_hook_active))
            case "UserPromptSubmit":
                yield events.Prompted(text=payload.prompt)
            case "SubagentStop":
                yield events.SubagentReturned(payload.agent_id)
            case "PreToolUse" | "PostToolUse" if payload.tool_target_is_remote is True:
                pass
            case "PreToolUse" | "PostToolUse" if payload.tool_name == "Bash":
                yield from _command(payload, self.script_of(payload, cwd), thread)
            case "PreToolUse":
                yield events.CallProposed(_call(payload, cwd))
            case "PostToolUse" if is_foreign(payload):
                yield events.CallEnded(_call(payload, cwd), mcp_shown(payload, cwd, payload.output))
            case "PostToolUse":  # there is none for a patch that failed
                yield events.CallEnded(_call(payload, cwd), outcome="done")
                yield from memex_answers(payload, cwd)


def _agent(payload: Payload) -> AgentId:
    if payload.hook_event_name != "SubagentStop":
        return _in_session(payload, payload.agent_id)
    # A subagent's return is an event of the thread that started it, and names that transcript.
    named = _THREAD_ID.search(payload.transcript_path)
    return _in_session(payload, named[1] if named else "")


def _parent(payload: Payload) -> AgentId:
    """Find a fork's parent. A subagent that was started without its parent's history has none."""
    thread = forked_from(payload.transcript)
    return _in_session(payload, thread) if payload.agent_id and thread else AgentId("codex", thread)


def _in_session(payload: Payload, thread: str) -> AgentId:
    return AgentId("codex", payload.session_id, "" if thread == payload.session_id else thread)


def _command(payload: Payload, script: Script, thread: CodexThread) -> Iterator[Event]:
    id = payload.tool_use_id
    if script.only_patches:
        return  # it has hooks of its own, as a patch
    if payload.hook_event_name == "PreToolUse":
        thread.started(id, script)
        yield events.CallProposed(script.call(id))
    else:
        thread.reported(id)
        yield events.CallEnded(script.call(id), script.shown(payload.output))


def _call(payload: Payload, cwd: Path) -> Call:
    if is_foreign(payload):
        return mcp_call(payload, payload.tool_use_id, cwd)
    patch = payload.given("command") if payload.tool_name == "apply_patch" else ""
    return Call(payload.tool_use_id, parse_patch(patch, cwd))
