"""Predict the edits that Gemini CLI's editing tools make.

`replace` takes the first of four ways that finds its text: exactly, by lines without their
indentation, by tokens, and fuzzily. The last can write over a line that someone has changed.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memex_v1.guard.edits import Draft, Edit, Mismatch
from memex_v1.hosts.common.payload import ToolCall
from memex_v1.hosts.gemini.fuzzy_match import best_match
from memex_v1.hosts.gemini.paths import found_by_name, path_of

TOOLS = ("replace", "write_file")

_TOKEN = re.compile(r"[():\[\]{}<>=]|[^\s():\[\]{}<>=]+")
_LINE = re.compile(r".*\n|.+")


class _Match(NamedTuple):
    start: int
    end: int
    text: str  # that takes its place


def target_of(call: ToolCall, cwd: Path) -> Path:
    name = call.given("file_path")
    return found_by_name(name, cwd) if call.given("old_string") else path_of(name, cwd)


def edit_of(call: ToolCall, cwd: Path) -> Edit | None:
    path = target_of(call, cwd)
    match call.tool_name, call.tool_input:
        case "write_file", {"content": str()}:
            return lambda draft: draft.overwrite(path, call.given("content").removeprefix("\ufeff"))
        case "replace", {"old_string": str(), "new_string": str()}:
            return partial(_replace, path, call)
    return None


def _replace(path: Path, call: ToolCall, draft: Draft) -> None:
    """Play a `replace`. One that the client refuses with a reason of its own is no edit."""
    text, old, new = draft.read(path), call.given("old_string"), call.given("new_string")
    if not old:
        if text is None:
            draft.overwrite(path, new)
        return
    ways = _exactly, _by_lines, _by_tokens, _fuzzily
    matches = next(filter(None, (list(way(text or "", old, new)) for way in ways)), None)
    if text is None or matches is None:
        raise Mismatch(path, old.split("\n"))
    if len(matches) == 1 or call.tool_input.get("allow_multiple") is True:
        draft.edit(path, _spliced(text, sorted(matches)))


def _spliced(text: str, matches: Sequence[_Match]) -> str:
    """Replace the matches. The file ends with a line end if it did before."""
    parts: list[str] = []
    at = 0
    for match in matches:
        parts += text[at : match.start], match.text
        at = match.end
    ending = "\n" if text.endswith("\n") else ""
    return "".join([*parts, text[at:]]).removesuffix("\n") + ending


def _exactly(text: str, old: str, new: str) -> Iterator[_Match]:
    end = 0
    while (start := text.find(old, end)) >= 0:
        end = start + len(old)
        yield _Match(start, end, new)


def _by_lines(text: str, old: str, new: str) -> Iterator[_Match]:
    lines, wanted = list(_LINE.finditer(text)), [line.strip() for line in old.split("\n")]
    stripped, row = [line[0].strip() for line in lines], 0
    while row < len(lines):
        if stripped[row] != wanted[0] or stripped[row : row + len(wanted)] != wanted:
            row += 1
            continue
        block = _indented(new, lines[row][0])
        if new and not block.endswith("\n"):
            block += "\n"
        yield _Match(lines[row].start(), lines[row + len(wanted) - 1].end(), block)
        row += len(wanted)


def _by_tokens(text: str, old: str, new: str) -> Iterator[_Match]:
    if tokens := r"\s*".join(map(re.escape, _TOKEN.findall(old))):
        for found in re.finditer(rf"^[ \t]*{tokens}", text, re.MULTILINE):
            yield _Match(*found.span(), _indented(new, found[0]))


def _fuzzily(text: str, old: str, new: str) -> Iterator[_Match]:
    lines, count = list(_LINE.finditer(text)), len(_LINE.findall(old))
    if (row := best_match([line[0] for line in lines], old, count)) is not None:
        block = _indented(new, lines[row][0]) + "\n"
        yield _Match(lines[row].start(), lines[row + count - 1].end(), block)


def _indented(new: str, like: str) -> str:
    """Shift text as a block, so that its first line is indented as `like` is."""
    own, wanted = _indentation(new), _indentation(like)
    lines = new.split("\n")
    bare = (line[len(own) :] if line.startswith(own) else line.lstrip() for line in lines)
    return "\n".join(wanted + line if line.strip() else "" for line in bare)


def _indentation(text: str) -> str:
    return text[: len(text) - len(text.lstrip(" \t"))]
