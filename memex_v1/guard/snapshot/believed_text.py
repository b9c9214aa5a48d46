"""A file's lines as the agent believes them to be, laid over a real version of the file.

An agent that reads part of a changed file, or edits it, believes in a text that never existed: new
lines where it looked, old lines elsewhere. That text is what a whole-file write would put back.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from memex_v1.code.lines import Hunk, Rows, added, diff, join, map_rows, removed, row_numbers, span


@dataclass
class BelievedText:
    lines: Sequence[str]  # the real version
    seen: Rows
    unknown: Rows  # real lines that the believed text lacks
    old_lines: dict[Hunk, list[tuple[str, bool]]]  # lines that only it has; was each one seen?

    @classmethod
    def over(cls, real: Sequence[str], believed: Sequence[str], seen: Rows) -> BelievedText:
        hunks = diff(believed, real)
        old_lines = {
            hunk: [(believed[row], bool(seen >> row & 1)) for row in range(hunk.start, hunk.end)]
            for hunk in hunks
            if hunk.removed
        }
        return cls(real, map_rows(seen, hunks), added(hunks), old_lines)

    def show(self, rows: Rows) -> None:
        """Mark real rows as seen. Old lines go once their replacement, or the gap, is seen."""
        self.seen |= rows
        self.unknown &= ~rows
        everything = span(0, len(self.lines))
        for hunk in list(self.old_lines):
            at = hunk.new_start
            proof = 1 << at if hunk.added else span(max(at - 1, 0), at + 1) & everything
            if rows & proof == proof:
                del self.old_lines[hunk]

    def edit(self, after: Sequence[str], hunks: Sequence[Hunk]) -> None:
        """Apply the agent's own edit, which takes the real version to `after`."""
        replaced, old_lines = removed(hunks), {}
        for hunk, lines in self.old_lines.items():
            at = hunk.new_start
            if not (hunk.added and replaced >> at & 1):
                shift = sum(h.new_end - h.new_start - h.end + h.start for h in hunks if h.end <= at)
                at = min(max(at + shift, 0), len(after))
                old_lines[hunk._replace(new_start=at, new_end=at)] = lines
        self.lines, self.old_lines = after, old_lines
        self.seen = map_rows(self.seen, hunks) | added(hunks)
        self.unknown = map_rows(self.unknown, hunks)

    def flatten(self) -> tuple[str, Rows]:
        """Return the believed text, and its rows that were seen."""
        if not self.unknown and not self.old_lines:
            return join(self.lines), self.seen
        before: dict[int, list[tuple[str, bool]]] = {}
        for hunk, old in self.old_lines.items():
            before.setdefault(hunk.new_start, []).extend(old)
        lines: list[str] = []
        seen = start = 0
        for row in sorted({*before, *row_numbers(self.unknown), len(self.lines)}):
            if row > len(self.lines):
                break
            seen |= (self.seen & span(start, row)) >> start << len(lines)
            lines += self.lines[start:row]
            for line, was_seen in before.get(row, ()):
                seen |= was_seen << len(lines)
                lines.append(line)
            start = row + (self.unknown >> row & 1)
        return join(lines), seen


def touches(hunk: Hunk, seen: Rows) -> bool:
    """Whether a change replaces lines that were seen, or adds lines next to them."""
    return bool(seen & (hunk.removed or span(max(hunk.start - 1, 0), hunk.start + 1)))
