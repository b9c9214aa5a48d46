"""Estimate where Gemini CLI's fuzzy match for `replace` lands.

The client measures every window of lines, which takes seconds on a table of look-alike rows. Here
the windows are ranked cheaply, and only those that may still be the best are measured.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate

# The client's bounds.
_MAX_DISTANCE = 0.1  # of the text's characters
_MIN_LENGTH = 10
_MAX_WORK = 4e8

_MAX_MEASURED = 30_000  # characters, for one edit
_GRAM = 3


def best_match(lines: Sequence[str], old: str, count: int) -> int | None:
    """Find the first of the `count` lines that are most like `old`. Spaces hardly count.

    Where there is too much to measure it is the likeliest place, so that the edit is still checked.
    """
    if len(old) < _MIN_LENGTH or len(lines) * len(old) ** 2 > _MAX_WORK:
        return None
    squeezed, wanted = ["".join(line.split()) for line in lines], "".join(old.split())
    limit, budget = int(len(old) * _MAX_DISTANCE), _MAX_MEASURED
    ranked = sorted(_candidates(squeezed, wanted, count, limit))
    best: tuple[int, int] | None = None  # a distance and a row
    for foreign, row in ranked:
        if foreign > (best[0] if best else limit):  # each takes a change of its own
            break
        if (budget := budget - len(wanted) - count) < 0:
            return (best or ranked[0])[1]
        if (distance := _distance(wanted, "".join(squeezed[row : row + count]))) <= limit:
            best = min(best or (distance, row), (distance, row))
    return best[1] if best else None


def _candidates(
    lines: Sequence[str], wanted: str, count: int, limit: int
) -> Iterator[tuple[int, int]]:
    """Yield each window of about the right length: the grams that `wanted` lacks, and its row."""
    known, ends = set(_grams(wanted, step=1)), [0, *accumulate(map(len, lines))]
    foreign = cache(lambda line: len(set(_grams(line, step=_GRAM)) - known))
    for row in range(len(lines) - count + 1):
        if abs(ends[row + count] - ends[row] - len(wanted)) <= limit:
            yield sum(map(foreign, lines[row : row + count])), row


def _grams(text: str, step: int) -> list[str]:
    return [text[at : at + _GRAM] for at in range(0, len(text) - _GRAM + 1, step)]


def _distance(one: str, other: str) -> int:
    """Compute the Levenshtein distance by Myers's method, which keeps a column's steps as bits."""
    places: dict[str, int] = {}
    for at, character in enumerate(one):
        places[character] = places.get(character, 0) | 1 << at
    every = (1 << len(one)) - 1
    rises, falls = every, 0  # down the column
    for character in other:
        equal = places.get(character, 0) | falls
        same = (((equal & rises) + rises) ^ rises) | equal  # as on the diagonal
        gains, losses = (falls | ~(same | rises)) << 1 | 1, (rises & same) << 1  # along each row
        rises, falls = (losses | ~(same | gains)) & every, gains & same & every
    return len(other) + rises.bit_count() - falls.bit_count()
