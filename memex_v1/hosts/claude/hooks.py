"""Translate Claude Code's hook payloads into the guard's events.

Reads come from PostToolBatch alone: it holds the very text that the model gets, it also covers
calls that failed or that the client refused, and it marks the end of the model's turn.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from memex_v1.guard import events
from memex_v1.guard.events import AgentId, Call, Event, HookRequest
from memex_v1.hosts.claude import edits
from memex_v1.hosts.claude.paths import target_of
from memex_v1.hosts.claude.permissions import deny_rules
from memex_v1.hosts.claude.reads import ResultReader, mentioned
from memex_v1.hosts.claude.transcript import interrupted_calls, parent_of, parent_of_subagent
from memex_v1.hosts.common.adapter import HookAdapter, memex_answers
from memex_v1.hosts.common.deny_rules import deny_matcher
from memex_v1.hosts.common.files import in_and_above
from memex_v1.hosts.common.mcp import is_foreign, mcp_call, mcp_shown
from memex_v1.hosts.common.payload import Payload, ToolCall
from memex_v1.util.json_types import Json

_INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
_NEVER_RAN = ("PreToolUse:", "The user doesn't want to proceed", "Permission to use ")
_REFUSED = re.compile(
    "(<tool_use_error>)?"
    "(File (has been modified|content has changed|does not exist)|String to replace not found)"
)


class ClaudeAdapter(HookAdapter):
    def __init__(self) -> None:
        super().__init__()
        self._results = ResultReader()

    def recognises(self, fields: Json) -> bool:
        return "turn_id" not in fields

    def request(self, payload: Payload) -> HookRequest:
        agent = AgentId("claude", payload.session_id, payload.agent_id)
        if payload.hook_event_name == "SubagentStop":  # an event of the agent that it returns to
            agent = parent_of_subagent(payload) or AgentId("claude", payload.session_id)
        parent = cache(partial(parent_of, payload))
        return HookRequest(agent, Path(payload.cwd), is_denied=_is_denied(payload), parent=parent)

    def events(self, payload: Payload) -> Iterator[Event]:
        cwd = Path(payload.cwd)
        match payload.hook_event_name:
            case "SessionStart" | "SubagentStart":
                if "fork" in (payload.source, payload.agent_type):
                    yield events.Forked()
                compacted = payload.source == "compact"
                instructions = in_and_above(cwd, *_INSTRUCTIONS)
                yield events.SessionStarted(compacted, instructions, payload.source == "clear")
            case "SessionEnd":
                yield events.SessionEnded(cleared=payload.reason == "clear")
            case "UserPromptSubmit":
                yield from self._batch(interrupted_calls(payload.transcript), cwd)
                mentions = list(mentioned(payload.prompt, cwd, _is_denied(payload)))
                yield events.Prompted(mentions, payload.prompt)
            case "SubagentStop" if payload.agent_type:  # compaction ends with one that has no type
                yield events.SubagentReturned(payload.agent_id)
            case "PreToolUse":
                yield events.CallProposed(self._call(payload, cwd))
            case "PostToolUse" if payload.tool_name in edits.TOOLS:
                yield events.CallEnded(self._call(payload, cwd), outcome="done")
            case "PostToolBatch":
                yield from self._batch(payload.tool_calls, cwd)
                yield events.TurnEnded(pause=True)
            case "Stop":
                yield events.Finished(again=bool(payload.stop_hook_active))

    def _batch(self, calls: Sequence[ToolCall], cwd: Path) -> Iterator[Event]:
        """End each call. `cwd` is the folder after the last `cd`, so theirs are found backwards."""
        folders = []
        for call in reversed(calls):
            if call.tool_name == "Bash":
                cwd = self.script_of(call, cwd).cwd
            folders.append(cwd)
        for call, folder in zip(calls, reversed(folders), strict=True):
            yield self._ended(call, folder)
            yield from memex_answers(call, folder)

    def _call(self, call: ToolCall, cwd: Path) -> Call:
        if call.tool_name == "Bash":
            is_detached = call.tool_input.get("run_in_background") is True
            return self.script_of(call, cwd).call(call.tool_use_id, is_detached)
        if is_foreign(call):
            return mcp_call(call, call.tool_use_id, cwd)
        return Call(call.tool_use_id, edits.edit_of(call, cwd))

    def _ended(self, call: ToolCall, cwd: Path) -> Event:
        ended = partial(events.CallEnded, self._call(call, cwd), in_batch=True)
        if call.tool_name in edits.TOOLS:  # one that succeeded has had its PostToolUse
            refused = [target_of(call, cwd)] if _REFUSED.match(call.output) else []
            return ended(outcome="failed", refused=refused)
        if call.output.startswith(_NEVER_RAN):
            return ended(outcome="failed")
        if call.tool_name == "Bash":
            return ended(self._results.printed(call.output, self.script_of(call, cwd).shown))
        if is_foreign(call):
            return ended(self._results.printed(call.output, partial(mcp_shown, call, cwd)))
        return ended(self._results.shown_by(call, cwd))


def _is_denied(payload: Payload) -> Callable[[Path], bool]:
    return deny_matcher(partial(deny_rules, Path(payload.cwd), payload.transcript))
