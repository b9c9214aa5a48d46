"""What the hosts' hook payloads and replies have in common."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator

from memex_v1.guard.events import Event, HookRequest, Reply
from memex_v1.hosts.common.parsing import Json as Json
from memex_v1.hosts.common.parsing import as_table, as_tables, as_text, text_in, text_of
from memex_v1.hosts.shell import Script, parse_command
from memex_v1.util.cache import Cache

Text = Annotated[str, BeforeValidator(as_text)]
Table = Annotated[Json, BeforeValidator(as_table)]

# On the other events, context is invalid, or starts another turn.
_TAKE_CONTEXT = frozenset(
    {
        "SessionStart",
        "SubagentStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PostToolUse",
        "PostToolBatch",
    }
)


class ToolCall(BaseModel):
    tool_name: Text = ""
    tool_input: Table = {}
    tool_use_id: Text = ""
    tool_response: Any = None
    tool_error: Text = ""  # its kind, where the host says that the call failed

    def given(self, key: str) -> str:
        return text_in(self.tool_input, key)

    @property
    def output(self) -> str:
        return text_of(self.tool_response)


class Payload(ToolCall):
    hook_event_name: Text = ""
    session_id: Text = ""
    agent_id: Text = ""
    agent_type: Text = ""
    transcript_path: Text = ""
    cwd: Text = ""
    source: Text = ""
    reason: Text = ""
    stop_hook_active: Any = None
    prompt: Text = ""
    tool_calls: Annotated[list[ToolCall], BeforeValidator(as_tables)] = []
    tool_target_is_remote: Any = None

    @property
    def takes_context(self) -> bool:
        return self.hook_event_name in _TAKE_CONTEXT


def in_and_above(cwd: Path, *names: str) -> list[Path]:
    return [folder / name for folder in (cwd, *cwd.parents) for name in names]


def output_of(payload: Payload, reply: Reply) -> Json | None:
    """Nothing but these fields: Codex lets a call through if its denial has one more.

    The person sees the reason, and the model both. The notice goes in the context, which reaches
    the model even when a script of its own swallows the denial. memex never answers "allow".
    """
    specific = {"additionalContext": reply.notice} if reply.notice else {}
    if reply.hold:
        specific |= {"permissionDecision": "deny", "permissionDecisionReason": reply.hold}
    output: Json = {"systemMessage": reply.warning} if reply.warning else {}
    if reply.notice and payload.hook_event_name == "Stop":
        output |= {"decision": "block", "reason": reply.notice}  # which starts another turn
    elif specific and payload.takes_context:
        output["hookSpecificOutput"] = {"hookEventName": payload.hook_event_name, **specific}
    return output or None


@dataclass(frozen=True)
class HookAdapter:
    """How one host's payloads become the guard's events, and its reply the hook's output."""

    recognises: Callable[[Json], bool]  # for the plugin, whose hooks serve every host
    context: Callable[[Payload], HookRequest]
    events: Callable[[Payload], Iterable[Event]]
    read: Callable[[Json], Payload] = Payload.model_validate
    output: Callable[[Payload, Reply], Json | None] = output_of
    takes_notices: Callable[[Payload], bool] = lambda payload: payload.takes_context


_scripts: Cache[tuple[str, str], Script] = Cache(128)


def script_of(call: ToolCall, cwd: Path) -> Script:
    """Parsed once, before it runs: afterwards its globs and the host's folder are different."""
    key = call.tool_use_id, call.given("command")
    if not call.tool_use_id:
        return parse_command(key[1], cwd)
    return _scripts.get(key) or _scripts.add(key, parse_command(key[1], cwd))
