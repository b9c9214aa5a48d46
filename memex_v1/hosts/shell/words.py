"""Expand a word as bash would: braces, tilde, variables, quotes, splitting and globs."""

import os
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from glob import escape as escape_glob
from pathlib import Path
from typing import NamedTuple

from memex_v1.hosts.shell import limits
from memex_v1.hosts.shell.commands import UNKNOWN
from memex_v1.hosts.shell.limits import MAX_WORDS, Unpredictable, WorkLimit

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_EXPANSION = rf"\$(?P<name>{_NAME}|\{{{_NAME}\}}|\(pwd\))|(?P<unknown>\$[(\[{{0-9@*#?$!-]|`)"
_SPECIAL = re.compile(r"""['"\\$`~{*?\[(]""")
_PART = re.compile(
    rf"""
      '(?P<single>[^']*)' | \$'(?P<ansi>(?>(?:[^'\\]|\\.)*))'
    | \$?"(?P<double>(?>(?:[^"\\]|\\.)*))"
    | \\(?P<escaped>.) | {_EXPANSION} | (?P<bare>[^'"\\$`(]+|\$) | .
    """,
    re.VERBOSE | re.DOTALL,
)
_IN_STRING = re.compile(rf'\\(?P<escaped>[$`\\"\n])|{_EXPANSION}')
_IN_HEREDOC = re.compile(rf"\\(?P<escaped>[$`\\\n])|{_EXPANSION}")
_BRACES = re.compile(
    r"""'[^']*'|"(?>(?:[^"\\]|\\.)*)"|\\.|\$\{"""
    r"""|\{(?P<inside>(?=[^{}]*(?:,|\.\.))[^{}'"\\]*+)\}"""
)
_RANGE = re.compile(r"(0|[1-9][0-9]{0,8})\.\.(0|[1-9][0-9]{0,8})")
_GLOB = re.compile(r"[*?]|\[[^\[\]]+\]")
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{1,2}|0[0-7]{0,2}|.)", re.DOTALL)
_ESCAPES = dict(zip("abefnrtv\\", "\a\b\x1b\f\n\r\t\v\\", strict=True))
_WORD_COST = 50  # in characters, so that many short words reach the limit too


class _Part(NamedTuple):
    text: str
    quoted: bool


class Expander:
    """Expands the words of one script, so that the limits hold for all of them together."""

    def __init__(self) -> None:
        self._characters = WorkLimit(limits.MAX_EXPANSION)
        self._entries = WorkLimit(limits.MAX_ENTRIES)

    def words(self, source: str, variables: Mapping[str, str], cwd: Path | None) -> list[str]:
        self._characters.spend(len(source) + _WORD_COST)
        if not _SPECIAL.search(source):
            return [source]
        try:
            return [
                word
                for variant in self._braces(source)
                for field in _fields(self._parts(variant, variables, split=True))
                for word in self._glob(field, cwd)
            ]
        except Unpredictable:
            return [UNKNOWN]

    def text(self, source: str, variables: Mapping[str, str]) -> str:
        """Expand an assigned value or a here-string, which is neither split nor globbed."""
        try:
            return "".join(part.text for part in self._parts(source, variables) if part)
        except Unpredictable:
            return UNKNOWN

    def heredoc(self, body: str, variables: Mapping[str, str]) -> str:
        """Expand a heredoc. `UNKNOWN` marks the start of each unknown expansion."""
        try:
            return self._interpolate(_IN_HEREDOC, body, variables)
        except Unpredictable:
            return UNKNOWN

    def matches(self, pattern: str, cwd: Path | None) -> list[str]:
        """Expand a glob that another program is given."""
        try:
            return self._glob([_Part(pattern, quoted=False)], cwd)
        except Unpredictable:
            return []

    def _braces(self, source: str) -> list[str]:
        done, waiting = [], [source]
        while waiting:
            word = waiting.pop()
            match = next((match for match in _BRACES.finditer(word) if match["inside"]), None)
            if match is None:
                done.append(word)
                continue
            before, after = word[: match.start()], word[match.end() :]
            items = _brace_items(match["inside"])
            if "{" in before or len(done) + len(waiting) + len(items) > MAX_WORDS:
                raise Unpredictable
            self._characters.spend(len(word) * len(items))
            waiting += [before + item + after for item in reversed(items)]
        return done

    def _parts(
        self, source: str, variables: Mapping[str, str], split: bool = False
    ) -> Iterator[_Part | None]:
        """Yield a word's expanded parts, and None at each place where it splits."""
        if source == "~" or source.startswith("~/"):
            source = '"$HOME"' + source[1:]
        elif source.startswith("~"):
            raise Unpredictable
        for match in _PART.finditer(source):
            kind = match.lastgroup
            if kind in ("single", "escaped", "bare"):
                yield _Part(match[kind], quoted=kind != "bare")
            elif kind == "ansi":
                yield _Part(unescape(match[kind], quotes=True), quoted=True)
            elif kind == "double":
                yield _Part(self._interpolate(_IN_STRING, match[kind], variables), quoted=True)
            elif kind == "name" and not split:
                yield _Part(self._value(match[kind], variables), quoted=True)
            elif kind == "name" and "IFS" not in variables:
                for piece in re.findall(r"[ \t\n]+|[^ \t\n]+", self._value(match[kind], variables)):
                    yield None if piece[0] in " \t\n" else _Part(piece, quoted=False)
            else:
                raise Unpredictable

    def _interpolate(self, syntax: re.Pattern[str], text: str, variables: Mapping[str, str]) -> str:
        def replace(match: re.Match[str]) -> str:
            if match["unknown"] and syntax is _IN_HEREDOC:
                return UNKNOWN
            if match["unknown"]:
                raise Unpredictable
            if match["name"]:
                return self._value(match["name"], variables)
            return match["escaped"].strip("\n")

        self._characters.spend(len(text))
        return syntax.sub(replace, text)

    def _value(self, name: str, variables: Mapping[str, str]) -> str:
        value = variables.get("PWD" if name == "(pwd)" else name.strip("{}"), UNKNOWN)
        self._characters.spend(len(value))
        return value

    def _glob(self, field: list[_Part], cwd: Path | None) -> list[str]:
        word = "".join(part.text for part in field)
        if UNKNOWN in word or not _GLOB.search("".join(p.text for p in field if not p.quoted)):
            return [word]
        pattern = "".join(escape_glob(p.text) if p.quoted else p.text for p in field)
        if cwd is None or "[:" in pattern or len(pattern) > MAX_WORDS:
            raise Unpredictable
        found = [""]
        for index, segment in enumerate(pattern.replace("[^", "[!").split("/")):
            folders = [name + "/" for name in found] if index else found
            found = [
                folder + name
                for folder in folders
                for name in self._matches(os.path.join(cwd, folder), segment)
            ]
        found = [name for name in found if os.path.lexists(os.path.join(cwd, name))]
        if len(found) > MAX_WORDS:
            raise Unpredictable
        return sorted(found) or [word]

    def _matches(self, folder: str, segment: str) -> list[str]:
        self._entries.spend()
        if not _GLOB.search(segment):
            return [segment]
        names = []
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    self._entries.spend()
                    hidden = entry.name.startswith(".") and not segment.startswith(".")
                    if not hidden and fnmatchcase(entry.name, segment):
                        names.append(entry.name)
        except OSError:
            return []
        return names


def _brace_items(inside: str) -> list[str]:
    if "," in inside:
        return inside.split(",")
    match = _RANGE.fullmatch(inside)
    if not match or not 0 <= int(match[2]) - int(match[1]) < MAX_WORDS:
        raise Unpredictable
    return [str(number) for number in range(int(match[1]), int(match[2]) + 1)]


def _fields(parts: Iterator[_Part | None]) -> list[list[_Part]]:
    fields: list[list[_Part]] = [[]]
    for part in parts:
        if part is None:
            fields.append([])
        else:
            fields[-1].append(part)
    return [field for field in fields if field]


def unescape(text: str, *, quotes: bool = False) -> str:
    """Resolve the backslash escapes that `$'...'`, printf and `echo -e` agree on."""

    def replace(match: re.Match[str]) -> str:
        escape = match[1]
        if escape[0] == "x" and len(escape) > 1 and 0 < int(escape[1:], 16) < 0x80:
            return chr(int(escape[1:], 16))
        if escape[0] in "01234567xuUcE":
            raise Unpredictable
        if quotes and escape in "'\"?":
            return escape
        return _ESCAPES.get(escape, match[0])

    return _ESCAPE.sub(replace, text)
