"""The base of the hook adapters, which translate between one host and the guard."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path

from memex_v1.guard.events import Answered, Event, HookRequest, Reply
from memex_v1.hosts.common.mcp import OWN_TOOL
from memex_v1.hosts.common.parsing import parse_table, tables_in, text_in
from memex_v1.hosts.common.payload import Payload, ToolCall
from memex_v1.hosts.shell import Script, parse_command
from memex_v1.util.cache import Cache
from memex_v1.util.json_types import Json

# On the other events, context is invalid, or starts another turn.
_STARTS = ("SessionStart", "SubagentStart", "UserPromptSubmit")
_TAKE_CONTEXT = (*_STARTS, "PreToolUse", "PostToolUse", "PostToolBatch")

_RELATING = re.compile(r"\bmemex +note +relate\b")  # the one command that supersedes
_RESOURCE = re.compile(r"(memex:)?memex://")  # a host may put the server's name first


class HookAdapter(ABC):
    """Translates one host's hooks. The defaults fit the format that Claude Code and Codex share.

    A service has one instance for all the host's sessions, and calls it from many threads. What an
    adapter remembers between hooks belongs on that instance, and is lost when the daemon restarts.
    """

    def __init__(self) -> None:
        self._scripts: Cache[tuple[str, str], Script] = Cache(128)

    def recognises(self, fields: Json) -> bool:
        """Whether a payload is this host's. The plugin's hooks do not name the host."""
        return False

    def parse(self, fields: Json) -> Payload:
        return Payload.model_validate(fields)

    @abstractmethod
    def request(self, payload: Payload) -> HookRequest:
        """Tell which agent the hook is for, where it works, and what it may not read."""

    @abstractmethod
    def events(self, payload: Payload) -> Iterable[Event]:
        """Translate the hook into events. The guard draws them under the agent's lock."""

    def takes_notices(self, payload: Payload) -> bool:
        """Whether a notice in the reply to this hook is sure to reach the model at once."""
        return payload.hook_event_name in _TAKE_CONTEXT

    def output(self, payload: Payload, reply: Reply) -> Json | None:
        """Translate the guard's reply into the hook's output. memex never answers "allow".

        The person sees the reason, and the model both. The notice goes in the context, which
        reaches the model even when a script of its own swallows the denial. Add no field: Codex
        lets a call through if its denial has one more.
        """
        specific = {"additionalContext": reply.notice} if reply.notice else {}
        if reply.hold:
            specific |= {"permissionDecision": "deny", "permissionDecisionReason": reply.hold}
        output: Json = {"systemMessage": reply.warning} if reply.warning else {}
        if reply.notice and payload.hook_event_name == "Stop":
            output |= {"decision": "block", "reason": reply.notice}  # which starts another turn
        elif specific and self.takes_notices(payload):
            output["hookSpecificOutput"] = {"hookEventName": payload.hook_event_name, **specific}
        return output or None

    def script_of(self, call: ToolCall, cwd: Path) -> Script:
        """Parse a shell call once, before it runs: afterwards its globs and folder may differ."""
        key = call.tool_use_id, call.given("command")
        if not call.tool_use_id:
            return parse_command(key[1], cwd)
        return self._scripts.get(key) or self._scripts.add(key, parse_command(key[1], cwd))


def memex_answers(call: ToolCall, cwd: Path) -> Iterator[Answered]:
    """Find the answer of one of memex's own tools in a call's result."""
    if OWN_TOOL.match(call.tool_name):
        if not call.given("project"):
            yield Answered(call.output, cwd / call.given("repo"))
    elif _RELATING.search(call.given("command")):
        yield Answered(call.output, cwd)
    elif _RESOURCE.match(call.given("uri")):  # which some hosts give as JSON
        contents = tables_in(parse_table(call.output), "contents")
        yield Answered("\n".join(text_in(each, "text") for each in contents) or call.output, cwd)
