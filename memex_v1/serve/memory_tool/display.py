"""Format files and folders as the model expects them: numbered lines, and sizes with paths."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from memex_v1.util.errors import MemexError

Span = tuple[int, int] | None  # the first and last line, from 1; -1 for the end

_PAGE_SIZE = 16_000  # characters, past which the tool's description tells the model to ask by range
_MAX_NESTED = 100  # entries, past which a listing keeps to one level


class DirectoryEntry(NamedTuple):
    name: str  # within the folder that is listed; a folder's ends with a slash
    size: int | None = None  # none for what is made on reading
    remark: str = ""


def lines_of(text: str) -> list[str]:
    """Split at line feeds only, so that a line number means the same to every command."""
    return text.removesuffix("\n").split("\n") if text else []


def numbered(number: int, line: str) -> str:
    return f"{number:6}\t{line}"


def file(path: str, text: str, span: Span) -> str:
    if not (lines := lines_of(text)):
        return f"The file {path} is empty."
    return _page(f"Here's the content of {path} with line numbers:", lines, span, numbered)


def folder(path: str, entries: Sequence[DirectoryEntry], span: Span) -> str:
    if not entries:
        return f"The directory {path} is empty."
    rows = [
        "\t".join(filter(None, [_size(size), f"{path}/{name}", remark]))
        for name, size, remark in entries
    ]
    quotes = ' (text after "|" is quoted data)' if any("|" in e.remark for e in entries) else ""
    heading = f"Here are the files and directories in {path}{quotes}:"
    return _page(heading, rows, span, lambda _, row: row)


def below(prefix: str, sizes: Mapping[str, int]) -> list[DirectoryEntry]:
    """List two levels under a prefix, given file sizes by path. A folder's size is their sum."""
    levels: tuple[Counter[str], Counter[str]] = Counter(), Counter()
    for path, size in sizes.items():
        if path.startswith(prefix):
            parts = path.removeprefix(prefix).split("/")
            for depth, level in enumerate(levels[: len(parts)], 1):
                slash = "/" if depth < len(parts) else ""
                level["/".join(parts[:depth]) + slash] += size
    shown = {**levels[0], **levels[1]} if sum(map(len, levels)) <= _MAX_NESTED else levels[0]
    return [DirectoryEntry(name, shown[name]) for name in sorted(shown)]


def _page(
    heading: str, lines: Sequence[str], span: Span, format_line: Callable[[int, str], str]
) -> str:
    first, last = span or (1, -1)
    first, last = max(first, 1), len(lines) if last == -1 else min(last, len(lines))
    if first > last:
        raise MemexError(
            f"Invalid `view_range` parameter: {list(span or ())}. It should be a first and a last "
            f"line within the range [1, {len(lines)}]; -1 stands for the last."
        )
    shown, room = [heading], _PAGE_SIZE
    for number in range(first, last + 1):
        room -= len(row := format_line(number, lines[number - 1])) + 1
        if room < 0 and number > first:
            shown.append(f"(There is more: view it with view_range [{number}, {last}].)")
            break
        shown.append(row)
    return "\n".join(shown)


def _size(size: int | None) -> str:
    if size is None:
        return "-"
    if size < 1 << 10:
        return f"{size}B"
    return f"{size / (1 << 10):.1f}K" if size < 1 << 20 else f"{size / (1 << 20):.1f}M"
