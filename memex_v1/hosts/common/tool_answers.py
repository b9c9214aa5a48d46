"""Find the answers of memex's own tools among the results that a host reports."""

import re
from collections.abc import Iterator
from pathlib import Path

from memex_v1.guard.events import Answered
from memex_v1.hosts.common.parsing import parse_table, tables_in, text_in
from memex_v1.hosts.common.payload import ToolCall

_TOOL = re.compile(r"mcp__\w*memex\w*__|mcp_memex_")  # a plugin's server has a longer name
_RELATING = re.compile(r"\bmemex +note +relate\b")  # the one command that supersedes
_RESOURCE = re.compile(r"(memex:)?memex://")  # a host may put the server's name first


def memex_answers(call: ToolCall, cwd: Path) -> Iterator[Answered]:
    if _TOOL.match(call.tool_name):
        if not call.given("project"):
            yield Answered(call.output, cwd / call.given("repo"))
    elif _RELATING.search(call.given("command")):
        yield Answered(call.output, cwd)
    elif _RESOURCE.match(call.given("uri")):  # which some hosts give as JSON
        contents = tables_in(parse_table(call.output), "contents")
        yield Answered("\n".join(text_in(each, "text") for each in contents) or call.output, cwd)
