"""Problems in TODO and FIXME comments.

This runs on every file of an index, so nothing is parsed. A file without a marker costs a few
substring searches. One with a marker is scanned by a single pattern that steps over strings and
stops at comments.
"""

import re
from collections.abc import Iterator
from itertools import islice

from memex_v1.code.source import Source
from memex_v1.knowledge.mining.mined import (
    RATIONALE_LENGTH,
    TEXT_LENGTH,
    Mined,
    joined,
    names_in,
    sentences,
)

_MOST = 50  # in one file
_CONTINUED = 8  # lines

_SEVERITY = {"TODO": "low", "XXX": "low", "HACK": "low", "FIXME": "medium", "BUG": "medium"}
_NEEDLES = (*_SEVERITY, "@todo")
_MARKER = re.compile(
    r"(?:^@?(TODO|FIXME|XXX|HACK|BUG(?=[:(])|(?<=@)todo)(?![\w'`\"/]|[.-]\w|s\b)|(?<=\s)(TODO|FIXME)(?=[:(]))"
    r"(?: ?[(\[][^()\[\]]{0,60}[)\]])?[-:,.!\s]*"
)
_GRAVE = re.compile(
    r"(?i)\b(?:security|insecure|vulnerab|injection|data loss|corrupt|deadlock|race condition|data race)"
)

_DOUBLE = r'"(?:[^"\\\n]|\\.)*+"?'
_SINGLE = r"'(?:[^'\\\n]|\\.)*+'?"
_CHARACTER = r"'(?:[^'\\\n]|\\.[^'\n]{0,8})'"
_TRIPLE = r'""".*?(?:"""|\Z)'
_BACKTICK = r"`[^`]*+`?"
_SLASHES = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_HASH = r"#[^\n]*"


def _scanner(comment: str, *strings: str) -> re.Pattern[str]:
    return re.compile(f"({comment})|{'|'.join(strings)}", re.DOTALL)


_C = _scanner(_SLASHES, _TRIPLE, _DOUBLE, _CHARACTER)
_SCRIPT = _scanner(_SLASHES, r"\\.", _DOUBLE, _SINGLE, r"`(?:[^`\\]|\\.)*+`?")
_HASHES = _scanner(_HASH, _TRIPLE, _TRIPLE.replace('"', "'"), _DOUBLE, _SINGLE)
_SCANNERS = {
    **dict.fromkeys(["c", "cpp", "csharp", "java", "kotlin", "swift", "rust"], _C),
    **dict.fromkeys(["javascript", "typescript", "tsx"], _SCRIPT),
    **dict.fromkeys(["python", "ruby", "toml", "yaml"], _HASHES),
    "go": _scanner(_SLASHES, _DOUBLE, _CHARACTER, _BACKTICK),
    "php": _scanner(f"{_SLASHES}|{_HASH}", _DOUBLE, _SINGLE),
    "sql": _scanner(r"--[^\n]*|/\*.*?(?:\*/|\Z)", _SINGLE),
}


def in_comments(source: Source) -> list[Mined]:
    scanner = _SCANNERS.get(source.format)
    if scanner is None or not any(needle in source.text for needle in _NEEDLES):
        return []
    return list(islice(_problems(_comment_lines(scanner, source.text)), _MOST))


def _comment_lines(scanner: re.Pattern[str], text: str) -> dict[int, str]:
    lines, row, counted = {}, 0, 0
    for token in scanner.finditer(text):
        if token[1]:
            row += text.count("\n", counted, token.start())
            counted = token.start()
            for at, line in enumerate(token[1].removesuffix("*/").split("\n"), row):
                lines[at] = line.lstrip("/*#!- \t").rstrip()
    return lines


def _problems(lines: dict[int, str]) -> Iterator[Mined]:
    for row, line in lines.items():
        if marker := _MARKER.search(line):
            said = [line[marker.end() :]]
            for below in range(row + 1, row + _CONTINUED):
                if not lines.get(below) or _MARKER.search(lines[below]):
                    break
                said.append(lines[below])
            if parts := sentences(" ".join(said)):
                text, why = joined(parts[:2], TEXT_LENGTH), joined(parts[2:], RATIONALE_LENGTH)
                severity = (
                    "high" if _GRAVE.search(text) else _SEVERITY[(marker[1] or marker[2]).upper()]
                )
                yield Mined(text, why, row, severity, names=names_in(text, why))
