"""The answers of memex's own tools, as a host reports them."""

import re
from collections.abc import Iterator
from pathlib import Path

from memex_v1.guard.events import Answered
from memex_v1.hosts.payload import ToolCall
from memex_v1.hosts.tolerant import parse_table, tables_in, text_in

_TOOL = re.compile(r"mcp__\w*memex\w*__")  # a plugin's server has a longer name


def answered(call: ToolCall, cwd: Path) -> Iterator[Answered]:
    if _TOOL.match(call.tool_name):
        if not call.given("project"):
            yield Answered(call.output, cwd / call.given("repo"))
    elif call.given("uri").startswith("memex://"):  # a resource, which comes as JSON
        contents = tables_in(parse_table(call.output), "contents")
        yield Answered("\n".join(text_in(content, "text") for content in contents), cwd)
