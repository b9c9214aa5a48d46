"""Find problems in TODO and FIXME comments.

This runs on every file of an index, so nothing is parsed. A file without a marker costs a few
substring searches. One with a marker is scanned by a single pattern that steps over strings and
stops at comments.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from memex_v1.code.source import Source
from memex_v1.knowledge.extractors.mined import Mined, stated
from memex_v1.knowledge.text.literals import SCANNERS
from memex_v1.knowledge.text.sentences import sentences

_MOST = 100  # in one file
_CONTINUED = 8  # lines
_LINE = 1000  # characters

_SEVERITY = {"TODO": "low", "XXX": "low", "HACK": "low", "FIXME": "medium", "BUG": "medium"}
_NEEDLES = *_SEVERITY, "@todo"
_MARKER = re.compile(
    # A marker opens its line. Further on, only its punctuation tells it from prose.
    r"(?:^@?(TODO|FIXME|XXX|HACK|BUG(?=[:(])|(?<=@)todo)(?![\w'`\"/]|[.-]\w)"
    r"|(?<=\s)(TODO|FIXME)(?=:|\([^()]+\):))"
    r"(?: ?[(\[][^()\[\]]{1,60}[)\]](?!$))?[-:,.!\s]*"
)
_PRAGMA = re.compile(
    r"(?:# *|^)(?:type: ?ignore|noqa|pragma:|pylint:|nolint|NOLINT|go:\w|rubocop:|swiftlint:"
    r"|eslint-|@ts-|\w+[- ]ignore(?: next|$)|[-=*#/]{4}|@\w+ ).*"
)
_GRAVE = re.compile(
    r"(?i)\b(?:security|insecure|vulnerab|(?:sql|shell|command) injection|xss|data loss|deadlock"
    r"|race condition|data race|urgent)"
)


class _Line(NamedTuple):
    text: str
    follows_code: bool


def in_comments(source: Source) -> list[Mined]:
    scanner = SCANNERS.get(source.format)
    if scanner is None or not any(needle in source.text for needle in _NEEDLES):
        return []
    return list(islice(_problems(_comment_lines(scanner, source.text)), _MOST))


def _comment_lines(scanner: re.Pattern[str], text: str) -> dict[int, _Line]:
    lines: dict[int, _Line] = {}
    row = counted = 0
    for token in scanner.finditer(text):
        if token[1]:
            between = text[counted : token.start()]
            row, counted = row + between.count("\n"), token.start()
            follows_code = bool(between.rpartition("\n")[2].strip())
            for at, line in enumerate(token[1].removesuffix("*/").split("\n"), row):
                bare = line[:_LINE].lstrip("/*#!- \t").rstrip("* \t")
                lines.setdefault(at, _Line(bare, follows_code and at == row))
    return lines


def _problems(lines: dict[int, _Line]) -> Iterator[Mined]:
    for row, line in lines.items():
        if marker := _MARKER.search(line.text):
            first = _PRAGMA.sub("", line.text[marker.end() :])
            said = " ".join([first, *_continuation(lines, row, is_bare=not first)])
            if any(map(str.isalnum, said)):
                word = (marker[1] or marker[2]).upper()
                severity = "high" if _GRAVE.search(said) else _SEVERITY[word]
                parts = sentences(said)
                yield stated(parts[:2], parts)._replace(row=row, severity=severity)


def _continuation(lines: dict[int, _Line], row: int, is_bare: bool) -> Iterator[str]:
    for below in range(row + 1, row + _CONTINUED):
        line = lines.get(below)
        if not line or line.follows_code or _MARKER.search(line.text) or _PRAGMA.match(line.text):
            return
        if line.text:
            yield line.text
        elif not (is_bare and below == row + 1):
            return
