"""Read from Claude Code's own files what no hook reports: parents, and interrupted calls."""

import re
import time
from collections.abc import Iterator
from pathlib import Path

from memex_v1.guard.events import AgentId
from memex_v1.hosts.common.files import last_lines, read_file
from memex_v1.hosts.common.parsing import parse_table, table_in, tables_in, text_in
from memex_v1.hosts.common.payload import Payload, ToolCall
from memex_v1.util.json_types import Json

_COPIED_FROM = re.compile(rb'"requestSessionId":"([\w-]+)"')
_FLUSH_TIMEOUT = 0.6

_INTERRUPTED = b'"[Request interrupted by user for tool use]"'
_REPLY = b'"type":"assistant"'
_TAIL = 1_000_000  # bytes


def parent_of(payload: Payload) -> AgentId | None:
    """Find a fork's parent. The files are written just after it starts, so its first call waits."""
    event = payload.hook_event_name
    is_starting = event in ("SessionStart", "SubagentStart", "UserPromptSubmit")
    deadline = time.monotonic() + (0 if is_starting else _FLUSH_TIMEOUT)
    find = parent_of_subagent if payload.agent_id else _forked_from
    while (parent := find(payload)) is None and time.monotonic() < deadline:
        time.sleep(0.02)
    if parent is None and payload.agent_id and not is_starting:
        return AgentId("claude", payload.session_id)
    if parent is None and event in ("PostToolBatch", "Stop"):
        return AgentId("claude", "")
    return parent


def parent_of_subagent(payload: Payload) -> AgentId | None:
    """Find the agent that started a subagent: the main agent, or another subagent."""
    folder = Path(payload.transcript_path.removesuffix(".jsonl"), "subagents")
    if about := parse_table(read_file(folder / f"agent-{payload.agent_id}.meta.json")):
        return AgentId("claude", payload.session_id, text_in(about, "parentAgentId"))
    return None


def _forked_from(payload: Payload) -> AgentId | None:
    """Find the last other session that a reply names: copied replies keep their origin's id."""
    sessions = map(bytes.decode, _COPIED_FROM.findall(read_file(payload.transcript)))
    others = [session for session in sessions if session != payload.session_id]
    return AgentId("claude", others[-1]) if others else None


def interrupted_calls(transcript: Path) -> list[ToolCall]:
    """List an interrupted batch's calls and results, which the model sees with the next prompt."""
    lines = last_lines(transcript, _TAIL)
    replies = [index for index, line in enumerate(lines) if _REPLY in line]
    if not replies or not any(_INTERRUPTED in line for line in lines[replies[-1] :]):
        return []  # there is none, or the model has replied since
    messages = [table_in(parse_table(line), "message") for line in lines]
    reply = messages[replies[-1]].get("id")  # it has an entry for each of its calls
    uses = _blocks([message for message in messages if message.get("id") == reply], "tool_use")
    results = {text_in(r, "tool_use_id"): r for r in _blocks(messages, "tool_result")}
    return [
        ToolCall(
            tool_name=text_in(use, "name"),
            tool_input=table_in(use, "input"),
            tool_use_id=text_in(use, "id"),
            tool_response=table_in(results, text_in(use, "id")).get("content"),
        )
        for use in uses
    ]


def _blocks(messages: list[Json], kind: str) -> Iterator[Json]:
    blocks = (block for message in messages for block in tables_in(message, "content"))
    return (block for block in blocks if block.get("type") == kind)
