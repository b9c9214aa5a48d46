"""Edit JSON text in place, so that every byte outside the edit stays as its owner wrote it.

A place is the keys and indexes that lead to a value. Of duplicate keys it means the last, as it
does to a parser. New text copies the layout around it, and `remove` undoes `append` exactly
unless the container was empty and had space between its brackets. The text must be valid JSON,
but for comments: they are blanked to find a place, and only those inside a removed member go.
"""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from memex_v1.hosts.common.settings import blank_comments
from memex_v1.hosts.install.formats.document import newline_of

JsonPath = Sequence[str | int]

_SPACE = re.compile(r"[ \t\r\n]*")
_NEWLINE = re.compile(r"\r\n|\r|\n")
_INDENT = re.compile(r"[\r\n]([ \t]*)[^\s\]}]")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    name: str | int
    start: int  # of its key, if it has one
    value: int
    end: int


def append(text: str, place: JsonPath, value: object, key: str | None = None) -> str:
    """Add a last member to the array at `place` or, given a key, to the object."""
    container = _find(text, place)
    label = "" if key is None else json.dumps(key) + _colon(text)
    tail = container.end - 1 - len(_space_before(text, container.end - 1))  # after any comment
    if members := _members(text, container):
        last = members[-1]
        gap = _space_before(text, last.start)
        if len(members) == 1 and not _NEWLINE.search(gap):
            gap = _colon(text)[1:]
        at = tail if _NEWLINE.search(gap) else last.end  # a comment stays with its member
        new = gap + label + _render(text, value, gap)
        return f"{text[: last.end]},{text[last.end : at]}{new}{text[at:]}"
    outer = _line_break(text, container)
    inner = outer and outer + _indent(text)
    if tail > container.value + 1:
        new = (inner or newline_of(text)) + label + _render(text, value, inner)
        return text[:tail] + new + text[tail:]
    inside = inner + label + _render(text, value, inner) + outer
    return text[: container.value + 1] + inside + text[container.end - 1 :]


def replace(text: str, place: JsonPath, value: object) -> str:
    old = _find(text, place)
    new = _render(text, value, _space_before(text, old.start))
    return text[: old.value] + new + text[old.end :]


def remove(text: str, place: JsonPath) -> str:
    container, member = _find(text, place[:-1]), _find(text, place)
    members = _members(text, container)
    index = members.index(member)
    if index > 0:
        start, end = members[index - 1].end, member.end
    elif len(members) > 1:
        start, end = member.start, members[1].start
    else:
        start, end = container.value + 1, container.end - 1
    before, after = text[start : member.start], text[member.end : end]
    if "/" not in before + after:
        return text[:start] + text[end:]
    before, after = _without_comma(before), _without_comma(after)
    rest = after + text[end:]
    if _NEWLINE.match(rest):  # or a line comment before it would swallow what follows
        before = before.rstrip(" \t\r\n") if "/" in before else ""
    return text[:start] + before + rest


def has_comment(text: str, place: JsonPath) -> bool:
    found = _find(text, place)
    return text[found.start : found.end] != blank_comments(text)[found.start : found.end]


def _without_comma(gap: str) -> str:
    at = blank_comments(gap).find(",")
    return gap if at < 0 else gap[:at] + gap[at + 1 :]


def count(text: str, place: JsonPath) -> int:
    """Count how often the last key of `place` occurs in its object."""
    return sum(member.name == place[-1] for member in _members(text, _find(text, place[:-1])))


def _find(text: str, place: JsonPath) -> _Member:
    text = blank_comments(text)
    start = _skip_space(text, 0)
    found = _Member("", start, start, len(text.rstrip()))
    for name in place:
        found = {member.name: member for member in _members(text, found)}[name]
    return found


def _members(text: str, container: _Member) -> list[_Member]:
    text = blank_comments(text)
    members: list[_Member] = []
    at = _skip_space(text, container.value + 1)
    while at < container.end - 1:
        start = at
        name: str | int = len(members)
        if text[container.value] == "{":
            name, at = _DECODER.raw_decode(text, at)
            at = _skip_mark(text, at)
        _, end = _DECODER.raw_decode(text, at)
        members.append(_Member(name, start, at, end))
        at = _skip_mark(text, end)
    return members


def _skip_space(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def _skip_mark(text: str, at: int) -> int:
    """Step over one colon, comma or closing bracket, and the space around it."""
    return _skip_space(text, _skip_space(text, at) + 1)


def _space_before(text: str, at: int) -> str:
    return text[len(text[:at].rstrip(" \t\r\n")) : at]


def _render(text: str, value: object, gap: str) -> str:
    """Render `value` on several lines if the space before it breaks the line, and else on one."""
    colon = _colon(text)
    if line_break := _last_break(text, gap):
        lines = json.dumps(value, indent=_indent(text), separators=(",", colon))
        return lines.replace("\n", line_break)
    return json.dumps(value, separators=("," + colon[1:], colon))


def _line_break(text: str, container: _Member) -> str:
    """Give the break and indent of the container's line, or nothing if it shares that line."""
    if container.start == _skip_space(blank_comments(text), 0):
        return newline_of(text)
    return _last_break(text, _space_before(text, container.start))


def _last_break(text: str, gap: str) -> str:
    _, *lines = _NEWLINE.split(gap)
    return newline_of(text) + lines[-1] if lines else ""


def _indent(text: str) -> str:
    found = _INDENT.search(blank_comments(text).strip())
    return found[1] if found else "  "


def _colon(text: str) -> str:
    return ":" if re.match(r'\s*\{\s*"[^"]*":\S', blank_comments(text)) else ": "
