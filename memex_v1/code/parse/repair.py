"""Make a half-written file parse, by blanking the smallest blocks that do not.

A parser's own recovery is not enough: one open bracket can swallow every definition after it,
and they would all seem to have been removed. Indentation survives such damage in every language,
so the file is cut into blocks by indentation, and each block is tried on its own.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from memex_v1.code.language import Language
from memex_v1.code.lines import Rows, join, non_blank, span
from memex_v1.code.parse.syntax import parse

_CONFLICT = re.compile(r"(<{7}|\|{7}|={7}|>{7})(?: |$)")
_CONTINUES = re.compile(
    r"\s*(?:[)\]{}*]|(?:else|elif|elsif|except|finally|catch|rescue|ensure|end|where)\b)"
)
_INTRODUCES = re.compile(r"\s*(?:@|#\[|\[.*\]$|template\b)")
_BUDGET = 60_000  # lines parsed, over all tries


def blank(lines: Sequence[str], rows: Rows) -> str:
    bits = bin(rows)[:1:-1].ljust(len(lines), "0")
    return "\n".join(["" if bit == "1" else line for line, bit in zip(lines, bits, strict=False)])


def find_conflicts(lines: Sequence[str]) -> Rows:
    """Find the markers of merge conflicts, and every side but ours."""
    rows, start, theirs = 0, None, None
    for row, line in enumerate(lines):
        marker = match[1][0] if (match := _CONFLICT.match(line)) else ""
        if marker == "<":
            start, theirs = row, None
        elif marker and start is not None:
            theirs = row if theirs is None else theirs
            if marker == ">":
                rows, start = rows | 1 << start | span(theirs, row + 1), None
    return rows


def find_damage(language: Language, lines: Sequence[str]) -> Rows:
    """Find the rows without which the text parses."""
    if language.scaffolding:
        text = re.sub(language.scaffolding, lambda m: "\n" * m[0].count("\n"), "\n".join(lines))
        lines = text.split("\n")
    repair = _Repair(language, lines)
    return repair.within(list(repair.blocks(range(len(lines)))), [], [])


class _Repair:
    def __init__(self, language: Language, lines: Sequence[str]) -> None:
        self.language, self.lines, self.budget = language, lines, _BUDGET
        self.quoted = _inside_long_strings(lines)

    def within(self, blocks: list[range], before: list[int], after: list[int]) -> Rows:
        """Find the damage in `blocks`, which stand between the sound rows `before` and `after`."""
        rows = [row for block in blocks for row in block]
        if not rows or self.parses([*before, *rows, *after]):
            return 0
        if len(blocks) > 1:
            half = len(blocks) // 2
            damage = self.within(blocks[:half], before, after)
            damage |= self.within(blocks[half:], before, after)
            return damage or self.first_unparsable(blocks, half, before, after)
        if inner := self.body(blocks[0]):
            before = [*before, *range(rows[0], inner.start)]
            after = [*range(inner.stop, rows[-1] + 1), *after]
            if self.parses([*before, *after]):
                return self.within(list(self.blocks(inner)), before, after)
        return non_blank(self.lines, span(rows[0], rows[-1] + 1))

    def first_unparsable(
        self, blocks: list[range], half: int, before: list[int], after: list[int]
    ) -> Rows:
        """Find the first block that cannot follow the first half, where both halves parse alone."""
        for block in blocks[half:]:
            if not self.parses([*before, *range(blocks[0].start, block.stop), *after]):
                return non_blank(self.lines, span(block.start, block.stop))
        return 0

    def parses(self, rows: list[int]) -> bool:
        self.budget -= len(rows) + 20
        text, preamble = join(self.lines[row] for row in rows), self.language.preamble
        text = text if preamble.strip() in text else preamble + text
        return self.budget > 0 and not parse(self.language, text).has_error

    def blocks(self, rows: range) -> Iterator[range]:
        starts = [
            row
            for above, row in pairwise(self.outermost(rows))
            if not _CONTINUES.match(self.lines[row]) and not self.introduces(self.lines[above])
        ]
        return (range(a, b) for a, b in pairwise([rows.start, *starts, rows.stop]))

    def introduces(self, line: str) -> bool:
        own = self.language.introduces
        return bool(_INTRODUCES.match(line) or (own and re.match(own, line)))

    def body(self, block: range) -> range | None:
        """Find the last run of indented rows: what follows a signature, however long that is."""
        runs = [range(a + 1, b) for a, b in pairwise([*self.outermost(block), block.stop])]
        return next(filter(self.outermost, reversed(runs)), None)

    def outermost(self, rows: range) -> list[int]:
        """List the least indented of the rows that hold code."""
        code = (row for row in rows if self.lines[row].strip() and row not in self.quoted)
        indents = {row: len(self.lines[row]) - len(self.lines[row].lstrip()) for row in code}
        margin = min(indents.values(), default=0)
        return [row for row, indent in indents.items() if indent == margin]


def _inside_long_strings(lines: Sequence[str]) -> set[int]:
    """Find the rows whose indentation means nothing. A string that is never closed holds none."""
    rows: set[int] = set()
    quote, start = "", 0
    for row, line in enumerate(lines):
        if quote and line.count(quote) % 2:
            rows.update(range(start + 1, row + 1))
            quote = ""
        elif not quote:
            quote, start = next((q for q in ('"""', "'''", "`") if line.count(q) % 2), ""), row
    return rows
