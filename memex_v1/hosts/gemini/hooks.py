"""Gemini CLI's hook payloads, as events."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from memex_v1.guard import events
from memex_v1.guard.events import AgentId, Call, Event, HookRequest
from memex_v1.hosts.common.parsing import Json, as_text, table_in, text_in, text_of
from memex_v1.hosts.common.payload import HookAdapter, Payload
from memex_v1.hosts.common.tool_answers import memex_answers
from memex_v1.hosts.gemini import edits, reads
from memex_v1.hosts.gemini.paths import path_of
from memex_v1.hosts.gemini.permissions import read_blocker
from memex_v1.hosts.gemini.replies import output_of, takes_notices
from memex_v1.hosts.gemini.session import GeminiAgent, chat_of, session_of
from memex_v1.hosts.shell import parse_command

_EVENTS = {
    "SessionStart": "SessionStart",
    "BeforeAgent": "UserPromptSubmit",
    "BeforeTool": "PreToolUse",
    "AfterTool": "PostToolUse",
    "AfterAgent": "Stop",
    "SessionEnd": "SessionEnd",
}
_REFUSALS = ("edit_no_occurrence_found", "file_not_found")
_WRAPPED = re.compile(r"<untrusted_context[^>\n]*>\n(.*)\n</untrusted_context>", re.DOTALL)


def _read(fields: Json) -> Payload:
    """In the other hosts' terms. Of a call that failed, the model gets only the error."""
    payload, response = Payload.model_validate(fields), table_in(fields, "tool_response")
    payload.hook_event_name = _EVENTS.get(payload.hook_event_name, "")
    if error := table_in(response, "error"):
        payload.tool_error = text_in(error, "type") or "unknown"
    result = as_text(error.get("message")) if error else text_of(response.get("llmContent"))
    payload.tool_response = wrapped[1] if (wrapped := _WRAPPED.fullmatch(result)) else result
    payload.agent_id = session_of(payload).agent_of(payload)
    return payload


def _context(payload: Payload) -> HookRequest:
    agent = AgentId("gemini", payload.session_id, payload.agent_id)
    return HookRequest(agent, Path(payload.cwd), is_denied=read_blocker(payload))


def _events(payload: Payload) -> Iterator[Event]:
    chat, cwd = chat_of(payload), Path(payload.cwd)
    match payload.hook_event_name:
        case "SessionStart":
            # What has changed for a resumed session is told with its prompt, which can carry it.
            chat.has_started = False
            if payload.source != "resume":
                yield from _start(payload, chat)
        case "SessionEnd":
            yield events.SessionEnded(cleared=payload.reason == "clear")
        case "UserPromptSubmit" if payload.prompt != chat.sent_back:
            yield from _start(payload, chat)
            yield from _compression(chat)
            chat.scripts.clear()  # a denied command never ends
            mentions = list(reads.attached(payload.prompt, cwd))
            yield events.Prompted(mentions, text=reads.typed(payload.prompt))
        case "PreToolUse" | "PostToolUse":
            yield from _start(payload, chat) if payload.agent_id else ()
            yield from _in_turn(payload, chat, cwd)
        case "Stop":
            yield events.Finished(again=bool(payload.stop_hook_active))


def _start(payload: Payload, chat: GeminiAgent) -> Iterator[Event]:
    if not chat.has_started:
        chat.has_started = True
        instructions = reads.instruction_files(payload)
        yield events.SessionStarted(False, instructions, payload.source == "clear")


def _compression(chat: GeminiAgent) -> Iterator[Event]:
    """The client's own hook for this fires before every turn, whether or not it compresses."""
    if chat.was_compressed:
        chat.was_compressed = False
        yield events.SessionStarted(compacted=True)


def _in_turn(payload: Payload, chat: GeminiAgent, cwd: Path) -> Iterator[Event]:
    last, chat.turn = chat.turn, chat.turn_of(payload)
    if not chat.turn or chat.turn != last:
        yield events.TurnEnded(heard=not (chat.turn and chat.postponed))
    yield from _compression(chat)
    if payload.tool_name in edits.TOOLS:
        yield _edit(payload, cwd)
    elif payload.tool_name == "run_shell_command":
        yield _command(payload, chat, cwd)
    elif payload.hook_event_name == "PostToolUse":
        yield from _result(payload, cwd)


def _edit(payload: Payload, cwd: Path) -> Event:
    """Edits run one at a time, and the person may rework one at the prompt: so the id is short."""
    call = Call(payload.given("file_path"), edits.edit_of(payload, cwd))
    if payload.hook_event_name == "PreToolUse":
        return events.CallProposed(call)
    if not payload.tool_error:
        return events.CallEnded(call, reads.shown_by(payload, cwd), "done")
    refused = [edits.target_of(payload, cwd)] if payload.tool_error in _REFUSALS else []
    return events.CallEnded(call, outcome="failed", refused=refused)


def _command(payload: Payload, chat: GeminiAgent, cwd: Path) -> Event:
    """Parsed once, before it runs: afterwards its globs are different."""
    command, folder = payload.given("command"), path_of(payload.given("dir_path"), cwd)
    id = f"{folder}$ {command}"
    if payload.hook_event_name == "PreToolUse":
        chat.scripts[id] = script = parse_command(command, folder)
        return events.CallProposed(script.call(id))
    script = chat.scripts.pop(id) if id in chat.scripts else parse_command(command, folder)
    parts = [] if payload.tool_error else reads.printed_by(payload)
    return events.CallEnded(script.call(id), [e for part in parts for e in script.shown(part)])


def _result(payload: Payload, cwd: Path) -> Iterator[Event]:
    if payload.tool_name == "invoke_agent":
        yield events.SubagentReturned()
    shown = [] if payload.tool_error else reads.shown_by(payload, cwd)
    yield events.CallEnded(Call(""), shown)
    yield from memex_answers(payload, cwd)


# The plugin does not serve it, so no payload needs to be recognised.
HOOKS = HookAdapter(lambda _: False, _context, _events, _read, output_of, takes_notices)
