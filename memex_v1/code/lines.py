"""Split, diff and merge lines of text, and work with sets of them.

Rows count from 0. A set of rows is an integer with one bit per row.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache, reduce
from itertools import compress, count
from operator import ne, or_
from typing import NamedTuple

Rows = int
_IS_ONE = bytes(byte == ord("1") for byte in range(256))
_LONG = 1_000  # lines
_SMALL = 40_000  # pairs of lines that difflib, which is quadratic, may be given


def split(text: str) -> list[str]:
    """Split at newlines only, as git and the hosts do, and unlike `str.splitlines`."""
    return text.removesuffix("\n").split("\n") if text else []


def join(lines: Iterable[str]) -> str:
    return "\n".join([*lines, ""])


def span(start: int, end: int) -> Rows:
    return (1 << end) - (1 << start) if end > start else 0


def union(sets: Iterable[Rows]) -> Rows:
    return reduce(or_, sets, 0)


def rows_of(numbers: Iterable[int]) -> Rows:
    bits = bytearray()  # to set each bit in an integer would copy it each time
    for number in numbers:
        if number >> 3 >= len(bits):
            bits += bytes((number >> 3) + 1)
        bits[number >> 3] |= 1 << (number & 7)
    return int.from_bytes(bits, "little")


def row_numbers(rows: Rows) -> list[int]:
    first = max((rows & -rows).bit_length() - 1, 0)
    return list(compress(count(first), bin(rows >> first).encode()[::-1].translate(_IS_ONE)))


def pick(lines: Sequence[str], rows: Rows) -> list[str]:
    return [lines[row] for row in row_numbers(rows) if row < len(lines)]


def non_blank(lines: Sequence[str], rows: Rows) -> Rows:
    return rows_of(row for row in row_numbers(rows) if row < len(lines) and lines[row].strip())


class Hunk(NamedTuple):
    """`old[start:end]` became `new[new_start:new_end]`."""

    start: int
    end: int
    new_start: int
    new_end: int

    @property
    def removed(self) -> Rows:
        return span(self.start, self.end)

    @property
    def added(self) -> Rows:
        return span(self.new_start, self.new_end)


def diff(old: Sequence[str], new: Sequence[str]) -> list[Hunk]:
    """Compute a patience diff, which is near-linear on large files and keeps definitions apart."""
    if len(old) < _LONG:
        return _diff(old, new)
    return list(_remembered_diff(tuple(old), tuple(new)))


def _diff(old: Sequence[str], new: Sequence[str]) -> list[Hunk]:
    hunks: list[Hunk] = []
    gaps = [Hunk(0, len(old), 0, len(new))]
    while gaps:
        a, b, c, d = gaps.pop()
        same = common_prefix(old[a:b], new[c:d])
        a, c = a + same, c + same
        same = common_prefix(old[a:b][::-1], new[c:d][::-1])
        b, d = b - same, d - same
        if a == b and c == d:
            continue
        if anchors := _anchors(old[a:b], new[c:d]):
            ends = [*((a + i, c + j) for i, j in anchors), (b, d)]
            starts = [(a, c), *((i + 1, j + 1) for i, j in ends[:-1])]
            between = zip(starts, ends, strict=True)
            gaps += (Hunk(i, k, j, m) for (i, j), (k, m) in between if old[i:k] != new[j:m])
        elif 0 < (b - a) * (d - c) <= _SMALL:
            steps = SequenceMatcher(None, old[a:b], new[c:d], autojunk=False).get_opcodes()
            hunks += (Hunk(a + i, a + k, c + j, c + m) for t, i, k, j, m in steps if t != "equal")
        else:
            hunks.append(Hunk(a, b, c, d))
    return sorted(hunks)


_remembered_diff = lru_cache(maxsize=3)(_diff)  # several checks compare the same two versions


def common_prefix(old: Sequence[str], new: Sequence[str]) -> int:
    return next(compress(count(), map(ne, old, new)), min(len(old), len(new)))


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Find the longest sequence of lines that occur once on each side, in the same order."""
    counts = Counter(old)
    counts.update(new)
    place = {line: j for j, line in enumerate(new) if counts[line] == 2 and line.strip()}
    pairs = [(i, place[line]) for i, line in enumerate(old) if line in place]
    if (order := [j for _, j in pairs]) == sorted(order):
        return pairs
    tails: list[int] = []
    ends: list[int] = []
    previous: list[int] = []
    for index, (_, j) in enumerate(pairs):
        length = bisect_left(tails, j)
        previous.append(ends[length - 1] if length else -1)
        tails[length : length + 1], ends[length : length + 1] = [j], [index]
    found, index = [], ends[-1] if ends else -1
    while index >= 0:
        found.append(pairs[index])
        index = previous[index]
    return found[::-1]


def merge(base: Sequence[str], ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """Apply to `ours` those of their changes that touch none of our own."""
    lines, own = list(ours), diff(base, ours)
    for start, end, new_start, new_end in reversed(diff(base, theirs)):
        if not any(hunk.start <= end and start <= hunk.end for hunk in own):
            before = [hunk for hunk in own if hunk.end < start][-1:]
            shift = sum(hunk.new_end - hunk.end for hunk in before)
            lines[start + shift : end + shift] = theirs[new_start:new_end]
    return lines


def unchanged(hunks: Sequence[Hunk], length: int) -> Iterator[tuple[int, int, int]]:
    """Yield each run between the hunks of `length` lines: start, end, and start in the new text."""
    start = new_start = 0
    for hunk in hunks:
        yield start, hunk.start, new_start
        start, new_start = hunk.end, hunk.new_end
    yield start, length, new_start


def map_rows(rows: Rows, hunks: Sequence[Hunk]) -> Rows:
    """Return where those of `rows` that survive the hunks are afterwards."""
    runs = unchanged(hunks, rows.bit_length())
    return sum((rows & span(start, end)) >> start << to for start, end, to in runs)


def removed(hunks: Iterable[Hunk]) -> Rows:
    return sum(hunk.removed for hunk in hunks)


def added(hunks: Iterable[Hunk]) -> Rows:
    return sum(hunk.added for hunk in hunks)
