"""Tell without a parse which names a change may have touched, and which strings it replaced."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memex_v1.code.languages import DATA
from memex_v1.code.lines import Hunk, diff, pick, removed
from memex_v1.code.names.definitions import has_messages
from memex_v1.code.names.mentions import has_mention, keys_in
from memex_v1.code.names.spelling import is_compound
from memex_v1.code.source import Source
from memex_v1.util.cache import Cache

_WORD = re.compile(r"/?[\w-]+")
_SENTENCE = re.compile(r"""(?<=: )"[^"]*",?$""")
_ANCHOR = re.compile(r"[:-] &\w")
_STRING = re.compile(r"""(?:(?<=[(\[{ ]["'])|(?<=env\.))[A-Za-z][A-Za-z_.:-]*(?![\w/.:-])""")
_OWN_NAME = re.compile(r"[A-Za-z]+(?:[_.:][A-Za-z]+)+")
_EVENT_CALL = re.compile(r"(?i)(?:\bon|\bonce|subscribe|dispatch|trigger|listen|event\w*)\W+$")
_MAX_REPLACED = 20  # lines of a hunk in which a string's successor is looked for
_MAX_LINE = 300  # characters


class Touched(NamedTuple):
    hunks: list[Hunk]
    keys: frozenset[str]  # of the words that may be of a changed definition
    lost: frozenset[str]  # of the distinctive words that the file no longer has at all


_known: Cache[tuple[str, str, str], Touched] = Cache(200_000, lambda each: len(each.keys) + 10)


def longest_key_in(text: str, keys: Sequence[str]) -> int:
    """Return the length of the first of these keys that a text may have, or 0. It takes no diff."""
    joined = text.lower().replace("_", "").replace("-", "")
    return next((len(key) for key in keys if key in joined), 0)


def touched(path: str, old: Source, new: Source) -> Touched:
    key = path, old.version, new.version
    return _known.get(key) or _known.add(key, _find_touched(path, old, new))


def _find_touched(path: str, old: Source, new: Source) -> Touched:
    hunks = diff(old.lines, new.lines)
    lines, lost = pick(old.lines, removed(hunks)), set[str]()
    if "sql" in (old.format, new.format) or (old.format == "yaml" and _ANCHOR.search(old.text)):
        lines = old.lines + new.lines  # any line may bear on any name
    elif old.format in DATA:
        lines = [_SENTENCE.sub("", line) for line in lines]
        lines += () if has_messages(path) else _outer_lines(old.lines, hunks)
    elif words := set(_WORD.findall(" ".join(lines))):
        gone = words.difference(_WORD.findall(new.text))
        lost = keys_in(word for word in gone if is_compound(word) or word[0] == "/")
    if not new:
        lines.append(path)
    return Touched(hunks, frozenset(keys_in(lines)), frozenset(lost))


def _outer_lines(lines: Sequence[str], hunks: Sequence[Hunk]) -> set[str]:
    """Return the lines whose keys' values may reach into a hunk: those above it that open one."""
    starts, found = {hunk.start for hunk in hunks}, set[str]()
    opened: dict[int, str] = {}  # the last line with a key, by its indentation
    for row, line in enumerate(lines):
        if row in starts:
            found.update(opened.values())
        if ":" in line or "=" in line:
            indent = len(line) - len(line.lstrip(" \t-"))
            opened = {n: above for n, above in opened.items() if n < indent} | {indent: line}
    return found.union(opened.values()) if len(lines) in starts else found


def replaced_strings(
    path: str, old: Source, new: Source, hunks: Sequence[Hunk]
) -> Iterator[tuple[str, int]]:
    """Yield each distinctive string that gave way to another in an otherwise kept line, by row.

    That is all that shows of an event or an environment variable, which nothing defines.
    """
    before, after = old.lines, new.lines
    for start, end, new_start, new_end in hunks:
        come = after[new_start:new_end][:_MAX_REPLACED]
        frames = {frame for line in come for _, frame in _strings(line)}
        for row in range(start, end)[:_MAX_REPLACED] if frames else ():
            for name, frame in _strings(before[row]):
                # Headers, style classes and a library's options have hyphens or capitals.
                is_own = _OWN_NAME.fullmatch(name) or _EVENT_CALL.search(frame[0])
                is_replaced = frame in frames and is_own and is_compound(name)
                if is_replaced and has_mention(path, old.text, name, [row]):
                    yield name, row


def _strings(line: str) -> Iterator[tuple[str, tuple[str, str]]]:
    """Yield the names that are strings in a line, each with the text on either side."""
    for match in _STRING.finditer(line[:_MAX_LINE]):
        yield match[0], (line[: match.start()].lstrip(), line[match.end() :].rstrip())
