"""The guard's replies, as Gemini CLI takes them.

Only a denial, a prompt and a call that went well carry text to the model. A notice that comes up
elsewhere, such as advice before an edit, goes with the next of those. A session's start takes
context too, but `/clear` drops it, and `gemini -p` puts it before the prompt's slash command.
"""

from memex_v1.guard.events import Reply
from memex_v1.hosts.common.payload import Json, Payload
from memex_v1.hosts.gemini import edits
from memex_v1.hosts.gemini.reads import RESULT_BYTES
from memex_v1.hosts.gemini.session import GeminiAgent, chat_of

_ESCAPES = "Above, &lt; and &gt; stand for the less-than and greater-than signs."
_POSTPONED = 8  # notices
_NOTICE_BYTES = 10_000  # that one reply may add


def takes_notices(payload: Payload) -> bool:
    """Whether anything that the guard may say now is sure to be delivered at once."""
    return _can_carry(payload, "\n\n".join(chat_of(payload).postponed), spare=_NOTICE_BYTES)


def output_of(payload: Payload, reply: Reply) -> Json | None:
    """The terminal hides a denial's reason, so the person gets a line of their own."""
    chat, event = chat_of(payload), payload.hook_event_name
    output: Json = {}
    if reply.notice and event == "Stop":
        chat.sent_back = reply.notice
        output = _denial(reply.notice)  # which starts another turn
    else:
        chat.postponed = [*chat.postponed, *filter(None, [reply.notice])][-_POSTPONED:]
        output = _delivery(payload, chat, is_held=bool(reply.hold))
    if message := "\n".join(filter(None, [reply.hold, reply.warning])):
        output["systemMessage"] = message
    return output or None


def _delivery(payload: Payload, chat: GeminiAgent, is_held: bool) -> Json:
    text = "\n\n".join(chat.postponed)
    if not text or not (is_held or _can_carry(payload, text)):
        return {}
    chat.postponed = []
    if is_held:
        return _denial(text)
    if payload.tool_error:
        return _denial(f"{payload.output}\n\n{text}")  # in place of the error alone
    return _context("AfterTool" if payload.tool_name else "BeforeAgent", text)


def _can_carry(payload: Payload, text: str, spare: int = 0) -> bool:
    """Context follows the result. A long result loses its end, but a command's its middle."""
    if payload.hook_event_name != "PostToolUse":
        return payload.hook_event_name == "UserPromptSubmit"
    if payload.tool_error:
        return payload.tool_name in edits.TOOLS
    size = len(f"{payload.output}{text}".encode(errors="replace")) + spare
    return payload.tool_name == "run_shell_command" or size < RESULT_BYTES


def _denial(reason: str) -> Json:
    return {"decision": "deny", "reason": reason}


def _context(event: str, text: str) -> Json:
    """The client escapes both signs, also in quoted code."""
    text += f"\n{_ESCAPES}" if "<" in text or ">" in text else ""
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
