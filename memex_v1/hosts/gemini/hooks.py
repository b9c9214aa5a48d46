"""Translate Gemini CLI's hook payloads into the guard's events, and its replies into output.

Only a denial, a prompt and a call that went well carry text to the model. A notice that comes up
elsewhere, such as advice before an edit, goes with the next of those. A session's start takes
context too, but `/clear` drops it, and `gemini -p` puts it before the prompt's slash command.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from memex_v1.guard import events
from memex_v1.guard.events import AgentId, Call, Event, HookRequest, Reply
from memex_v1.hosts.common.adapter import HookAdapter, memex_answers
from memex_v1.hosts.common.mcp import is_foreign, mcp_call, mcp_shown
from memex_v1.hosts.common.parsing import as_text, table_in, text_in, text_of
from memex_v1.hosts.common.payload import Payload
from memex_v1.hosts.gemini import edits, reads
from memex_v1.hosts.gemini.paths import path_of
from memex_v1.hosts.gemini.permissions import denied_or_ignored
from memex_v1.hosts.gemini.session import GeminiAgent, GeminiSession
from memex_v1.hosts.shell import parse_command
from memex_v1.util.cache import Cache
from memex_v1.util.json_types import Json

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

_ESCAPES = "Above, &lt; and &gt; stand for the less-than and greater-than signs."
_MAX_POSTPONED = 8  # notices
_NOTICE_BYTES = 10_000  # that one reply may add


class GeminiAdapter(HookAdapter):
    def __init__(self) -> None:
        super().__init__()
        self._sessions: Cache[str, GeminiSession] = Cache(256)

    def parse(self, fields: Json) -> Payload:
        """Put a payload in the other hosts' terms. A failed call's output is only its error."""
        payload, response = super().parse(fields), table_in(fields, "tool_response")
        payload.hook_event_name = _EVENTS.get(payload.hook_event_name, "")
        if error := table_in(response, "error"):
            payload.tool_error = text_in(error, "type") or "unknown"
        result = as_text(error.get("message")) if error else text_of(response.get("llmContent"))
        payload.tool_response = wrapped[1] if (wrapped := _WRAPPED.fullmatch(result)) else result
        payload.agent_id = self._session(payload).agent_of(payload)
        return payload

    def request(self, payload: Payload) -> HookRequest:
        agent, cwd = AgentId("gemini", payload.session_id, payload.agent_id), Path(payload.cwd)
        return HookRequest(agent, cwd, is_denied=denied_or_ignored(cwd, payload.transcript))

    def events(self, payload: Payload) -> Iterator[Event]:
        agent, cwd = self._agent(payload), Path(payload.cwd)
        match payload.hook_event_name:
            case "SessionStart":
                # What changed for a resumed session is told with its prompt, which can carry it.
                agent.has_started = False
                if payload.source != "resume":
                    yield from _start(payload, agent)
            case "SessionEnd":
                yield events.SessionEnded(cleared=payload.reason == "clear")
            case "UserPromptSubmit" if payload.prompt != agent.stop_notice:
                yield from _start(payload, agent)
                yield from _compression(agent)
                agent.scripts.clear()  # a denied command never ends
                mentions = list(reads.attached(payload.prompt, cwd))
                yield events.Prompted(mentions, text=reads.typed(payload.prompt))
            case "PreToolUse" | "PostToolUse":
                if payload.agent_id:
                    yield from _start(payload, agent)
                yield from _in_turn(payload, agent, cwd)
            case "Stop":
                yield events.Finished(again=bool(payload.stop_hook_active))

    def takes_notices(self, payload: Payload) -> bool:
        return _can_carry(payload, "\n\n".join(self._agent(payload).postponed), spare=_NOTICE_BYTES)

    def output(self, payload: Payload, reply: Reply) -> Json | None:
        agent = self._agent(payload)
        if reply.notice and payload.hook_event_name == "Stop":
            agent.stop_notice = reply.notice
            output = _denial(reply.notice)  # which starts another turn
        else:
            if reply.notice:
                agent.postponed = [*agent.postponed, reply.notice][-_MAX_POSTPONED:]
            output = _delivery(payload, agent, is_held=bool(reply.hold))
        if message := "\n".join(filter(None, [reply.hold, reply.warning])):
            output["systemMessage"] = message  # the terminal does not show a denial's reason
        return output or None

    def _session(self, payload: Payload) -> GeminiSession:
        id = payload.session_id
        return self._sessions.get(id) or self._sessions.add(id, GeminiSession())

    def _agent(self, payload: Payload) -> GeminiAgent:
        return self._session(payload).agent(payload.agent_id)


def _start(payload: Payload, agent: GeminiAgent) -> Iterator[Event]:
    if not agent.has_started:
        agent.has_started = True
        instructions = reads.instruction_files(payload)
        yield events.SessionStarted(False, instructions, payload.source == "clear")


def _compression(agent: GeminiAgent) -> Iterator[Event]:
    """Report a compression. The client's own hook for that fires before every turn regardless."""
    if agent.was_compressed:
        agent.was_compressed = False
        yield events.SessionStarted(compacted=True)


def _in_turn(payload: Payload, agent: GeminiAgent, cwd: Path) -> Iterator[Event]:
    turn = agent.turn_of(payload)  # by which the guard ignores all but a turn's first hook
    yield events.TurnEnded(heard=not (turn and agent.postponed), mark=turn)
    yield from _compression(agent)
    if payload.tool_name in edits.TOOLS:
        yield _edit(payload, cwd)
    elif payload.tool_name == "run_shell_command":
        yield _command(payload, agent, cwd)
    elif is_foreign(payload):
        yield _mcp_tool(payload, cwd)
    elif payload.hook_event_name == "PostToolUse":
        yield from _result(payload, cwd)


def _edit(payload: Payload, cwd: Path) -> Event:
    """Report an edit. Its id is only the file: edits run singly, and the person may rework one."""
    call = Call(payload.given("file_path"), edits.edit_of(payload, cwd))
    if payload.hook_event_name == "PreToolUse":
        return events.CallProposed(call)
    if not payload.tool_error:
        return events.CallEnded(call, reads.shown_by(payload, cwd), "done")
    refused = [edits.target_of(payload, cwd)] if payload.tool_error in _REFUSALS else []
    return events.CallEnded(call, outcome="failed", refused=refused)


def _command(payload: Payload, agent: GeminiAgent, cwd: Path) -> Event:
    """Report a command. It is parsed once, before it runs: afterwards its globs are different."""
    command, folder = payload.given("command"), path_of(payload.given("dir_path"), cwd)
    id = f"{folder}$ {command}"
    if payload.hook_event_name == "PreToolUse":
        agent.scripts[id] = script = parse_command(command, folder)
        return events.CallProposed(script.call(id))
    script = agent.scripts.pop(id) if id in agent.scripts else parse_command(command, folder)
    parts = [] if payload.tool_error else reads.printed_by(payload)
    call = script.call(id, payload.tool_input.get("is_background") is True)
    return events.CallEnded(call, [e for part in parts for e in script.shown(part)])


def _mcp_tool(payload: Payload, cwd: Path) -> Event:
    """Report a call of another server's tool. Its id is made of its name and arguments."""
    arguments = json.dumps(payload.tool_input, sort_keys=True).encode()
    call = mcp_call(payload, f"{payload.tool_name} {hashlib.sha256(arguments).hexdigest()}", cwd)
    if payload.hook_event_name == "PreToolUse":
        return events.CallProposed(call)
    output = "" if payload.tool_error else reads.start_of(payload.output)
    return events.CallEnded(call, mcp_shown(payload, cwd, output))


def _result(payload: Payload, cwd: Path) -> Iterator[Event]:
    if payload.tool_name == "invoke_agent":
        yield events.SubagentReturned()
    shown = [] if payload.tool_error else reads.shown_by(payload, cwd)
    yield events.CallEnded(Call(""), shown)
    yield from memex_answers(payload, cwd)


def _delivery(payload: Payload, agent: GeminiAgent, is_held: bool) -> Json:
    text = "\n\n".join(agent.postponed)
    if not text or not (is_held or _can_carry(payload, text)):
        return {}
    agent.postponed = []
    if is_held:
        return _denial(text)
    if payload.tool_error:
        return _denial(f"{payload.output}\n\n{text}")  # in place of the error alone
    return _context("AfterTool" if payload.tool_name else "BeforeAgent", text)


def _can_carry(payload: Payload, text: str, spare: int = 0) -> bool:
    """Whether text fits after a result. A long result loses its end, but a command's its middle."""
    if payload.hook_event_name != "PostToolUse":
        return payload.hook_event_name == "UserPromptSubmit"
    if payload.tool_error:
        return payload.tool_name in edits.TOOLS
    size = len(f"{payload.output}{text}".encode(errors="replace")) + spare
    return payload.tool_name == "run_shell_command" or size < reads.RESULT_BYTES


def _denial(reason: str) -> Json:
    return {"decision": "deny", "reason": reason}


def _context(event: str, text: str) -> Json:
    if "<" in text or ">" in text:  # the client escapes both, also in quoted code
        text += f"\n{_ESCAPES}"
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
