"""Make a half-written file parse, by blanking the smallest blocks that do not.

A parser's own recovery is not enough: one open bracket can swallow every definition after it,
and they would all seem to have been removed. Indentation survives such damage in every language,
so the file is cut into blocks by indentation, and each block is tried on its own.
"""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import pairwise

from memex_v1.code.language import Language
from memex_v1.code.lines import Rows, join, non_blank, span, union
from memex_v1.code.parse.trees import parse

_CONFLICT = re.compile(r"(<{7}|\|{7}|={7}|>{7})(?: |$)")
_CONTINUES = re.compile(
    r"\s*(?:[)\]{}*]|(?:else|elif|elsif|except|finally|catch|rescue|ensure|end|where)\b)"
)
_INTRODUCES = re.compile(r"\s*(?:@|#\[|\[.*\]$|template\b)")
_LONG = 200  # rows, which are not worth a try if they are known to hold an error
_NARROW = 30  # rows; a wider error may have swallowed sound code

# All tries together may parse this many bytes. What is left to try then counts as damage.
_BUDGET, _BUDGET_PER_BYTE = 100_000, 6
_COST_OF_A_TRY = 100
_COST_OF_RECOVERY = 3  # times that of a sound text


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


def find_damage(language: Language, lines: Sequence[str], errors: Sequence[range] = ()) -> Rows:
    """Find the rows without which the text parses.

    If the parser's `errors` are given, only the blocks around them are tried. That is far less
    work, but may not find all.
    """
    if language.scaffolding:
        text = re.sub(language.scaffolding, lambda m: "\n" * m[0].count("\n"), "\n".join(lines))
        lines = text.split("\n")
    repair = _Repair(language, lines, errors)
    return repair.within(list(repair.blocks(range(len(lines)))), [], [])


class _Repair:
    def __init__(self, language: Language, lines: Sequence[str], errors: Sequence[range]) -> None:
        self.language, self.lines = language, lines
        self.budget = _BUDGET + _BUDGET_PER_BYTE * sum(map(len, lines))
        self.suspect, self.wrong = span(0, len(lines)), 0
        if errors and all(len(error) <= _NARROW for error in errors):
            self.suspect = self.wrong = union(span(error.start, error.stop) for error in errors)
        self.quoted = _inside_long_strings(lines)

    def within(self, blocks: list[range], before: list[int], after: list[int]) -> Rows:
        """Find the damage in `blocks`, which stand between the sound rows `before` and `after`."""
        rows = range(blocks[0].start, blocks[-1].stop)
        reach = span(rows.start, rows.stop)
        if not reach & self.suspect:
            return 0
        goes_untried = len(blocks) > 1 and len(rows) > _LONG and reach & self.wrong
        if not goes_untried and self.parses([*before, *rows, *after]):
            return 0
        if len(blocks) > 1:
            half = len(blocks) // 2
            damage = self.within(blocks[:half], before, after)
            damage |= self.within(blocks[half:], before, after)
            if damage or goes_untried:
                return damage
            return self.first_unparsable(blocks, half, before, after)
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

        def fails_up_to(block: range) -> bool:
            return not self.parses([*before, *range(blocks[0].start, block.stop), *after])

        block = blocks[bisect(blocks, False, half, len(blocks) - 1, key=fails_up_to)]
        return non_blank(self.lines, span(block.start, block.stop))

    def parses(self, rows: list[int]) -> bool:
        if self.budget <= 0:
            return False
        text, preamble = join(self.lines[row] for row in rows), self.language.preamble
        text = text if preamble.strip() in text else preamble + text
        has_error = parse(self.language, text).has_error
        self.budget -= (len(text) + _COST_OF_A_TRY) * (_COST_OF_RECOVERY if has_error else 1)
        return not has_error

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
