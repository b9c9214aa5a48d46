"""Find the lines of files that the results of Claude Code's Read, Grep and Bash tools show."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from memex_v1.guard.events import Excerpt, OutputLine
from memex_v1.hosts.claude.paths import target_of
from memex_v1.hosts.common.payload import ToolCall
from memex_v1.hosts.shell import search_hits
from memex_v1.util.cache import Cache

_Parser = Callable[[str], list[Excerpt]]

_NUMBERED = re.compile(r" *([0-9]{1,9})[\t→](.*)", re.DOTALL)
_EMPTY = "<system-reminder>Warning: the file exists but the contents are empty."
_SAVED = re.compile(r"(?:Full output saved|Output is being written) to: (.+?\.(?:txt|output))\b")

# A long file is cut to its first page, and the result does not say so. No page is smaller.
_PAGE_CHARACTERS = 20_000
_PAGE_LINES = 2_000


class ResultReader:
    def __init__(self) -> None:
        # Long output and that of a background command go to a file, which the model may then Read.
        self._saved: Cache[Path, _Parser] = Cache(128)

    def shown_by(self, call: ToolCall, cwd: Path) -> list[Excerpt]:
        if call.tool_name == "Read":
            return self._read(call, target_of(call, cwd))
        if call.tool_name == "Grep" and call.given("output_mode") == "content":
            searched = target_of(call, cwd)
            file = searched if os.path.isfile(searched) else None
            return self.printed(call.output, partial(search_hits, cwd=cwd, file=file))
        return []

    def printed(self, output: str, parse: _Parser) -> list[Excerpt]:
        if saved := _SAVED.search(output[:2_000]):
            self._saved.add(Path(saved[1]), parse)
        return parse(output)

    def _read(self, call: ToolCall, path: Path) -> list[Excerpt]:
        output = "1\t" if call.output.startswith(_EMPTY) else call.output
        if path.suffix == ".ipynb":
            return [Excerpt([path], whole=True)] if "<cell id=" in output else []
        matches = list(map(_NUMBERED.fullmatch, output.split("\n")))
        lines = [OutputLine(match[2], int(match[1])) for match in matches if match]
        if parse := self._saved.get(path):
            return parse("\n".join(line.text for line in lines))
        is_range = call.tool_input.get("offset") or call.tool_input.get("limit")
        may_be_cut = len(output) >= _PAGE_CHARACTERS or len(lines) >= _PAGE_LINES
        whole = all(matches) and not is_range and not may_be_cut
        return [Excerpt([path], lines, whole=whole)] if lines else []
