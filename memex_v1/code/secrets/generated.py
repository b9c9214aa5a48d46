"""Find values that a machine generated, whatever they are given to.

A value is weighed as two stories, in bits: that someone wrote it, of words, numbers and separators,
and that each character was drawn from an alphabet. It is generated if drawing is much the cheaper.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from math import log2

from memex_v1.code.secrets.letter_pairs import BITS, EDGE
from memex_v1.code.secrets.marks import MARK, Offsets

_SHORTEST = 12
_SHORTEST_HEX = 16  # a shorter one is mostly the id of a commit or a fact
_MARGIN = 8  # bits
_SAMPLE = 120  # characters, by which a longer value is judged

_RUN = re.compile(rf"(?<![\\%])[A-Za-z0-9+/_-]{{{_SHORTEST},}}+")
_CHUNK = re.compile(r"[A-Za-z0-9]++")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|.")
_HEX = re.compile(r"[0-9a-f-]+|[0-9A-F-]+")
_UNBROKEN = re.compile(r"[A-Za-z0-9+]{8}")
_WRITTEN = re.compile(
    r"""-?0[xXb][0-9a-fA-F_]{1,20}[uUlLn]{0,3} | [\d_+-]+(?:[eET][\d+-]+)?[A-Za-z]{0,3}  # numbers
      | (?:\d++-)?\d{14}-[0-9a-f]{12}  # the end of a Go module's version
      | .{0,80}?(?i:abcdefg|01234567).*  # alphabets""",
    re.VERBOSE,
)
_COMMIT = re.compile(r"[0-9a-f]{40}")
_COMMIT_IN_URL = re.compile(r"/(?:commit|blob|tree)/[0-9a-f]{40}\b")
_GIVEN = re.compile(r"""(?:["'=:>]|\ -[\w-]+)\ *\Z""")

# A password with punctuation in it is a whole value: in quotes, between tags, or after `=` or `:`.
_PUNCTUATED = re.compile(
    r"""(?P<quote>["']) (?P<quoted>[^\s"'\\]{12,200}+) (?P=quote)
      | > (?P<tagged>[^\s"'\\<>]{12,200}+) </
      | (?<=[\w"])(?:=|\ =\ |:\ ) (?P<given>[^\s"'\\]{12,200}+) (?<![;,]) \r?$
      | (?:^|[=\ ]) (?P<bare>[^\s"'\\()\[\]{};,:]{12,200}+) (?!\S)""",
    re.VERBOSE | re.MULTILINE,
)
_SYMBOL = re.compile(r"[!#$%^&*?@~]")
_SYNTAX = re.compile(
    r"""\[\^?\w-\w | \(\?[:P=!<] | :// | @tcp\(  # patterns and addresses
      | \$[{(]\w{3,}[}):] | %[-.\d]*[sdu]\b.*%[-.\d]*[sdu]\b | %[\dA-F]{2}.*%[\dA-F]{2}  # templates
      | [a-z]{3}(?:\(.*\)|\[.*\])$ | ->[a-z]{2} | </\w+> | %Y-%m | %H:%M  # code""",
    re.VERBOSE,
)


def find(text: str) -> Iterator[Offsets]:
    """Yield the spans of generated values. The words at either end of one are left out."""
    for run in _RUN.finditer(text):
        if not _is_reference(text, run) and (span := _generated_part(run[0])):
            yield run.start() + span[0], run.start() + span[1]
    for found in _PUNCTUATED.finditer(text):
        if _is_punctuated_password(found[group := found.lastgroup or 0]):
            yield found.span(group)


def looks_generated(value: str) -> bool:
    return next(find(f'"{value}"'), None) is not None


def _is_reference(text: str, run: re.Match[str]) -> bool:
    """Whether `run` is a function's name, or a commit's id in prose or in a link."""
    if text.startswith("(", run.end()) or _COMMIT_IN_URL.search(run[0]):
        return True
    is_given = _GIVEN.search(text, max(run.start() - 40, 0), run.start())
    return bool(_COMMIT.fullmatch(run[0])) and not is_given


@lru_cache(maxsize=1024)
def _generated_part(run: str) -> Offsets | None:
    if not _UNBROKEN.search(run) or _WRITTEN.fullmatch(run):
        return None
    chunks = list(_CHUNK.finditer(MARK.sub(lambda found: "_" * len(found[0]), run)))
    odd = [chunk for chunk in chunks if not _is_word(chunk[0])]
    if not odd:
        return None
    start, end = odd[0].start(), odd[-1].end()
    if any(map(_is_drawn, [MARK.sub("", run[start:end]), *(chunk[0] for chunk in odd)])):
        return start, end
    return None


def _is_word(chunk: str) -> bool:
    return chunk.isalpha() and len(chunk) > 2 and _lead(chunk) < _MARGIN / 2


def _is_drawn(value: str) -> bool:
    if len(value) < _SHORTEST or len(set(value)) < 5 or _WRITTEN.fullmatch(value):
        return False
    if _HEX.fullmatch(value):
        return len(value) >= _SHORTEST_HEX and _lead(value) > 0
    return _lead(value) > _MARGIN


def _is_punctuated_password(value: str) -> bool:
    if sum(not char.isascii() for char in value) > 2:  # prose in a script without spaces
        return False
    if not _SYMBOL.search(value) or MARK.search(value) or _SYNTAX.search(value):
        return False
    letters = sum(map(str.isalpha, value))
    is_mixed = any(map(str.isdigit, value)) or value not in (value.lower(), value.upper())
    return is_mixed and 3 * letters > len(value) and _lead(value, alphabet=80) > _MARGIN


def _lead(value: str, alphabet: int = 0) -> float:
    """Return how many more bits it takes to write `value` than to draw it."""
    value = value[:_SAMPLE]
    drawn = len(value) * log2(alphabet or _alphabet(value))
    return sum(map(_bits, _PIECE.findall(value))) - drawn


def _alphabet(value: str) -> int:
    if _HEX.fullmatch(value):
        return 16
    if value.isalnum() and value in (value.lower(), value.upper()):
        return 26 if value.isalpha() else 36
    return 64


@lru_cache(maxsize=8192)
def _bits(piece: str) -> float:
    """Return what it takes to write one word, number or other character."""
    if piece.isdigit():
        return 4 + 3.3 * len(piece)
    if not (piece.isascii() and piece.isalpha()):
        return 1 if piece in "_-/." else 8
    letters = sum(BITS[pair] for pair in pairwise(f"{EDGE}{piece.lower()}{EDGE}"))
    return letters + (4 if len(piece) < 3 else 0)  # few words are so short
