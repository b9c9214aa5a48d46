"""Quote repository text in a notice or an answer, so that it cannot pass for memex's own words."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from memex_v1.code.lines import Rows, common_prefix, diff, pick, row_numbers
from memex_v1.code.secrets import conceal, conceal_blocks, strip_hashes
from memex_v1.code.secrets.marks import MARK

HIDDEN_CHANGED = "A hidden value changed."
MOST_LINES = 1_000  # more than any notice has room for
_WIDTH = 240
_NAME_WIDTH = 160
_BRIEF_WIDTH = 100
# How far from a secret that which gives it away is looked for: in characters, and in lines.
_REACH = 1_000
_SURROUNDINGS = 150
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


def quotable(lines: list[str], rows: Rows) -> list[str]:
    """Pick `rows` of a file, less the secrets that the lines around them give away."""
    first = max((rows & -rows).bit_length() - 1 - _SURROUNDINGS, 0)
    return pick(conceal_blocks(lines[first : rows.bit_length() + _SURROUNDINGS]), rows >> first)


def quote_diff(old: Sequence[str], new: Sequence[str], context: int) -> tuple[list[str], bool]:
    """Return a quoted diff, and whether it is whole: nothing that changed is cut or hidden.

    If a line changed only in a hidden value, a last line says so.
    """
    old, new = conceal_blocks(list(old)), conceal_blocks(list(new))
    lines = list(islice(_diff_lines(old, new, context), MOST_LINES + 1))
    is_blank = not any(line.strip() for sign, line in lines if sign != " ")
    kept = [(sign, line) for sign, line in lines if line.strip() or (is_blank and sign != " ")]
    gone, come = ({strip_hashes(line): line for s, line in kept if s == sign} for sign in "-+")
    quoted = [_behind_bar(f"{sign} {line}") for sign, line in kept]
    if any(come.get(shown, line) != line for shown, line in gone.items()):
        return [*quoted, HIDDEN_CHANGED], False
    is_cut = any(len(line) > _WIDTH and sign != " " for sign, line in kept)
    return quoted, len(lines) <= MOST_LINES and not is_cut


def quote(line: str, whole: bool = False) -> str:
    """Quote a line. A fact's is quoted `whole`: it lost its secrets when it was recorded."""
    if whole:
        return f"| {sanitized(line)}".rstrip()
    return _behind_bar(_concealed_start(line))


def quote_briefly(line: str) -> str:
    """Quote as much of a line as it takes to know it again. It is cut once its secrets are gone."""
    quoted = quote(line.strip())
    return quoted if len(quoted) <= _BRIEF_WIDTH else f"{quoted[: _BRIEF_WIDTH - 1]}…"


def _behind_bar(line: str) -> str:
    shown = strip_hashes(line).rstrip()
    return quote(shown if len(shown) <= _WIDTH + 2 else f"{shown[: _WIDTH + 1]}…", whole=True)


def _concealed_start(line: str) -> str:
    """Conceal as much of a line as can be shown, and enough more to tell what that is part of."""
    if len(line) <= _WIDTH + _REACH:
        return conceal(line)
    return f"{conceal(line[: _WIDTH + _REACH])}…".ljust(_WIDTH + 1)


def _diff_lines(old: list[str], new: list[str], context: int) -> Iterator[tuple[str, str]]:
    hunks, done = diff(old, new), 0
    for index, (start, end, new_start, new_end) in enumerate(hunks):
        first = max(new_start - context, done)
        if index and first > done:
            yield " ", "…"
        yield from _signed(" ", new[first:new_start])
        yield from _replacement(old[start:end], new[new_start:new_end])
        following = hunks[index + 1].new_start if index + 1 < len(hunks) else len(new)
        done = min(new_end + context, following)
        yield from _signed(" ", new[new_end:done])


def _signed(sign: str, lines: list[str]) -> Iterator[tuple[str, str]]:
    return ((sign, _concealed_start(line)) for line in lines)


def _replacement(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    """Yield a hunk's lines. One long line is cut to what differs, and some words around that."""
    if len(old) == len(new) == 1 and max(len(old[0]), len(new[0])) > _WIDTH:
        was, now = (conceal(text) for text in _differing(old[0], new[0], _REACH))
        yield from zip("-+", _differing(was, now, 50), strict=True)
    else:
        yield from _signed("-", old)
        yield from _signed("+", new)


def _differing(was: str, now: str, margin: int) -> tuple[str, str]:
    """Cut two lines to what differs and a `margin`, but through no mark."""
    head = max(common_prefix(was, now) - margin, 0)
    tail = max(common_prefix(was[head:][::-1], now[head:][::-1]) - margin, 0)
    for found in MARK.finditer(was):
        if found.start() < head < found.end():
            head = found.start()
        if found.start() < len(was) - tail < found.end():
            tail = len(was) - found.end()
    before, after = "…" if head else "", "…" if tail else ""
    return (
        before + was[head : len(was) - tail][: 4 * _REACH] + after,
        before + now[head : len(now) - tail][: 4 * _REACH] + after,
    )
