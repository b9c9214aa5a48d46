"""Quote repository text in a notice or an answer, so that it cannot pass for memex's own words."""

import re
from collections.abc import Callable, Iterator, Sequence

from memex_v1.code.lines import Rows, common_prefix, diff, row_numbers
from memex_v1.code.secrets import strip_hashes

_WIDTH = 240
_NAME_WIDTH = 160
# Control characters, everything that some reader takes for a line end, and direction overrides.
_UNSAFE = re.compile("[\0-\x08\n-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_TAGS = re.compile(r"<(?=/?(?:system|developer|hook_prompt|tool_use_error|function_))", re.I)


def sanitized(text: str) -> str:
    """Escape control characters and the hosts' tags, and hide the hashes of masked secrets."""
    return _TAGS.sub("\u2039", _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], strip_hashes(text)))


def name(text: str) -> str:
    """Format a path, a symbol or a branch. One that could pass for a sentence is put in quotes."""
    text = sanitized(text if len(text) <= _NAME_WIDTH else f"…{text[-_NAME_WIDTH:]}")
    if re.fullmatch(r"[\w./@+$#\[\]-]*", text):
        return text
    return '"{}"'.format(text.replace('"', '\\"'))


def person(text: str) -> str:
    is_plain = re.fullmatch(r"\w[\w.'-]{0,30}(?: [\w.'-]{1,30}){0,3}", text)
    return sanitized(text) if is_plain else name(text)


def listed(items: Sequence[str], most: int, spell: Callable[[str], str] = str) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(spell, items[:most])) + more


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def ranges(rows: Rows) -> str:
    """Format rows as people count them: "3-5, 9"."""
    runs: list[list[int]] = []
    for row in row_numbers(rows):
        if runs and runs[-1][1] == row:
            runs[-1][1] = row + 1
        else:
            runs.append([row + 1, row + 1])
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


def quote_diff(old: Sequence[str], new: Sequence[str], context: int) -> tuple[list[str], bool]:
    """Return a quoted diff, and whether it is whole: nothing that changed is cut or hidden."""
    lines: list[tuple[str, str]] = []
    hunks, done = diff(old, new), 0
    for index, (start, end, new_start, new_end) in enumerate(hunks):
        first = max(new_start - context, done)
        if index and first > done:
            lines.append((" ", "…"))
        lines += ((" ", line) for line in new[first:new_start])
        lines += _replacement(old[start:end], new[new_start:new_end])
        following = hunks[index + 1].new_start if index + 1 < len(hunks) else len(new)
        done = min(new_end + context, following)
        lines += ((" ", line) for line in new[new_end:done])
    is_blank = not any(line.strip() for sign, line in lines if sign != " ")
    kept = [(sign, line) for sign, line in lines if line.strip() or (is_blank and sign != " ")]
    gone, come = ({strip_hashes(line): line for s, line in kept if s == sign} for sign in "-+")
    is_hidden = any(come.get(shown, line) != line for shown, line in gone.items())
    whole = not is_hidden and all(len(line) <= _WIDTH or sign == " " for sign, line in kept)
    return [quote(f"{sign} {line}") for sign, line in kept], whole


def quote(line: str, whole: bool = False) -> str:
    shown = line if whole or len(line) <= _WIDTH + 2 else f"{line[: _WIDTH + 1]}…"
    return f"| {sanitized(shown)}".rstrip()


def _replacement(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield a hunk's lines. One long line is cut to what differs, and some words around that."""
    if len(old) == len(new) == 1 and max(len(old[0]), len(new[0])) > _WIDTH:
        was, now = strip_hashes(old[0]), strip_hashes(new[0])
        head = max(common_prefix(was, now) - 50, 0)
        tail = max(common_prefix(was[head:][::-1], now[head:][::-1]) - 50, 0)
        before, after = "…" if head else "", "…" if tail else ""
        old, new = ([before + text[head : len(text) - tail] + after] for text in (was, now))
    yield from (("-", line) for line in old)
    yield from (("+", line) for line in new)
