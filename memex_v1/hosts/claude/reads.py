"""Find the lines of files that Claude Code shows its model: in a result, or with a prompt."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from memex_v1.guard.events import Excerpt, OutputLine
from memex_v1.hosts.claude.paths import path_of, target_of
from memex_v1.hosts.common.files import size_of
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

# A bare @name ends with an ASCII word, which leaves out the punctuation after it.
_MENTION = re.compile(r'(?<![^\s。、\uff1f\uff01])@(?:"([^"]+)"|(\S*[A-Za-z0-9_]))')
_TARGET = re.compile(r"([^#]+)(?:#L?([0-9]{1,9})(?:-([0-9]{1,9}))?)?(?:#[^#]*)?")
_MAX_MENTIONS = 100

# The client attaches a file whole up to about 25,000 tokens, then its first lines, then nothing.
_WHOLE_BYTES = 100_000
_FIRST_LINES = 2_000
_MAX_BYTES = 256 * 1024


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


def mentioned(prompt: str, cwd: Path, is_denied: Callable[[Path], bool]) -> Iterator[Excerpt]:
    """Find the files that a prompt names as @file, which reach the model with no tool call."""
    if prompt.startswith("<task-notification>"):
        return  # a subagent's report, in which nothing is attached
    for quoted, bare in _MENTION.findall(prompt)[:_MAX_MENTIONS]:
        if target := _TARGET.fullmatch(quoted or bare):
            name, first, last = target.groups()
            path = path_of(name, cwd)
            if os.path.isfile(path) and not is_denied(path.resolve()):
                yield from _attached(path, first, last)


def _attached(path: Path, first: str | None, last: str | None) -> Iterator[Excerpt]:
    size = size_of(path)
    if size > _MAX_BYTES:
        return
    if first:
        yield Excerpt([path], vouched=range(int(first), int(last or first) + 1))
    elif size > _WHOLE_BYTES:
        yield Excerpt([path], vouched=range(1, _FIRST_LINES + 1))
    else:
        yield Excerpt([path], whole=True)
