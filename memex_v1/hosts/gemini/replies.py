"""Translate the guard's replies into the output that Gemini CLI takes.

Only a denial, a prompt and a call that went well carry text to the model. A notice that comes up
elsewhere, such as advice before an edit, goes with the next of those. A session's start takes
context too, but `/clear` drops it, and `gemini -p` puts it before the prompt's slash command.
"""

from memex_v1.guard.events import Reply
from memex_v1.hosts.common.payload import Payload
from memex_v1.hosts.gemini import edits
from memex_v1.hosts.gemini.reads import RESULT_BYTES
from memex_v1.hosts.gemini.session import GeminiAgent
from memex_v1.util.json_types import Json

_ESCAPES = "Above, &lt; and &gt; stand for the less-than and greater-than signs."
_MAX_POSTPONED = 8  # notices
_NOTICE_BYTES = 10_000  # that one reply may add


def takes_notices(payload: Payload, agent: GeminiAgent) -> bool:
    return _can_carry(payload, "\n\n".join(agent.postponed), spare=_NOTICE_BYTES)


def output_of(payload: Payload, reply: Reply, agent: GeminiAgent) -> Json | None:
    if reply.notice and payload.hook_event_name == "Stop":
        agent.stop_notice = reply.notice
        output = _denial(reply.notice)  # which starts another turn
    else:
        if reply.notice:
            agent.postponed = [*agent.postponed, reply.notice][-_MAX_POSTPONED:]
        output = _delivery(payload, agent, is_held=bool(reply.hold))
    if message := "\n".join(filter(None, [reply.hold, reply.warning])):
        output["systemMessage"] = message  # the terminal hides a denial's reason from the person
    return output or None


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
    return payload.tool_name == "run_shell_command" or size < RESULT_BYTES


def _denial(reason: str) -> Json:
    return {"decision": "deny", "reason": reason}


def _context(event: str, text: str) -> Json:
    if "<" in text or ">" in text:  # the client escapes both, also in quoted code
        text += f"\n{_ESCAPES}"
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
