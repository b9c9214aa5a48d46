"""Recover an interrupted batch from the transcript: no hook reports it, yet the model sees it."""

from collections.abc import Iterator
from pathlib import Path

from memex_v1.hosts.common.files import last_lines
from memex_v1.hosts.common.parsing import parse_table, table_in, tables_in, text_in
from memex_v1.hosts.common.payload import ToolCall
from memex_v1.util.json_types import Json

_INTERRUPTED = b'"[Request interrupted by user for tool use]"'
_REPLY = b'"type":"assistant"'
_TAIL = 1_000_000  # bytes


def interrupted_calls(transcript: Path) -> list[ToolCall]:
    """List the interrupted calls with their results, unless the model has replied since."""
    lines = last_lines(transcript, _TAIL)
    replies = [index for index, line in enumerate(lines) if _REPLY in line]
    if not replies or not any(_INTERRUPTED in line for line in lines[replies[-1] :]):
        return []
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
