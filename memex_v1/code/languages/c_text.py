"""What the text of a C or C++ file tells with no parse. Each answer errs towards too much."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from memex_v1.code.lines import Hunk, join

COMMENT = r"//[^\n]*|/\*.*?\*/"
QUOTED = r""""(?:[^"\\\n]|\\.)*"|(?<![0-9a-fA-F])'(?:[^'\\\n]|\\.)*'"""

_FOLDERS_UP = 4  # in which an included header is looked for
_WORD = re.compile(r"\w+")
_COMMENT_OR_QUOTED = re.compile(rf"""(?=[/"'])(?:{COMMENT}|({QUOTED}))""", re.DOTALL)
_INCLUDE = re.compile(r'#[ \t]*include[ \t]*"([^"\n]+)"')
_PRIVATE = re.compile(r"^(?:static\b([^;(){}=]*)|#[ \t]*define[ \t]+(\w+))", re.MULTILINE)
_CUT = re.compile(r"^(?:if|else|for|while|do|switch|return)\b|\*/", re.MULTILINE)
_FUNCTION = re.compile(
    r"^(?!.*\b(?:struct|class|union|enum|namespace|auto)\b)(\w.*\))\s*\{\n(?>(?:[ \t].*\n|\n)*)\}",
    re.MULTILINE,
)


@lru_cache(maxsize=128)
def private_words(text: str) -> frozenset[str]:
    """Return the words in the heads of a file's `static` definitions, and its macros' names."""
    return frozenset(_WORD.findall(" ".join(map(" ".join, _PRIVATE.findall(text)))))


def declared_words(text: str) -> set[str]:
    """Return the words outside comments, includes and the bodies of functions."""
    return set(_WORD.findall(_FUNCTION.sub(r"\1", _INCLUDE.sub("", _without_comments(text)))))


def words_around(lines: Sequence[str], hunks: Sequence[Hunk]) -> set[str]:
    """Return the words in the definitions that hunks touch. `lines` are those before the hunks."""
    words: set[str] = set()
    ends = [row + 1 for row, line in enumerate(lines) if line.startswith("}")]
    for hunk in hunks:
        start = max((row for row in ends if row < hunk.start), default=0)
        end = min((row for row in ends if row > hunk.end), default=len(lines))
        code = _without_comments(join(lines[start:end]))
        if not _is_whole(code):
            return set(_WORD.findall(join(lines)))
        words.update(_WORD.findall(code))
    return words


def included(text: str) -> list[str]:
    """Return the headers that a file includes in quotes."""
    return _INCLUDE.findall(text)


def header_places(header: str, folder: str) -> Iterator[str]:
    """Yield the paths at which a header may be that a file in `folder` includes."""
    folders = folder.split("/") if folder else []
    roots = ["/".join(folders[:n]) for n in range(len(folders), -1, -1)][:_FOLDERS_UP]
    places = (posixpath.join(root, sub, header) for root in roots for sub in ("", "include"))
    return map(posixpath.normpath, places)


def _without_comments(text: str) -> str:
    return _COMMENT_OR_QUOTED.sub(lambda match: match[1] or " ", text)


def _is_whole(code: str) -> bool:
    """Whether some code is whole definitions, and was not cut from a body or a comment."""
    return code.count("{") == code.count("}") and not _CUT.search(code)
