"""Format figures as text. Tables are Markdown, to be pasted into the docs."""

import statistics
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated

import typer

Misses = Annotated[bool, typer.Option("--misses", help="List each wrong answer.")]


def table(*rows: Sequence[object]) -> str:
    """Lay out a table whose first row is the heading."""
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / whole:.1%})" if whole else "0/0"


def per_hundred(count: int, edits: int) -> str:
    return f"{100 * count / edits:.1f} ({count})" if edits else "-"


def sizes(notices: Iterable[str]) -> str:
    """Give the median and the largest length, in characters."""
    lengths = list(map(len, notices))
    return f"{statistics.median(lengths):.0f} / {max(lengths)}" if lengths else "-"


def failures(found: Iterable[tuple[object, str]]) -> Iterator[str]:
    """List (subject, failure) pairs. A failure that repeats is given once, an empty one never."""
    subjects: dict[str, list[str]] = {}
    for subject, failure in found:
        if failure:
            subjects.setdefault(failure, []).append(f"failed: {subject}")
    for failure, lines in subjects.items():
        yield from [*dict.fromkeys(lines), failure]
