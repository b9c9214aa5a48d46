"""A file's lines as the agent pictures them, laid over a real version of the file.

An agent that reads part of a changed file, or edits it, pictures a text that never existed: new
lines where it looked, old lines elsewhere. That text is what a whole-file write would put back.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from memex_v1.code.lines import Hunk, Rows, added, diff, join, map_rows, removed, span


@dataclass
class BelievedText:
    lines: Sequence[str]  # the real version
    seen: Rows
    unknown: Rows  # real lines that the agent's picture lacks
    old_lines: dict[
        Hunk, list[tuple[str, bool]]
    ]  # lines that only it has, and whether each was seen

    @classmethod
    def over(cls, real: Sequence[str], pictured: Sequence[str], seen: Rows) -> BelievedText:
        hunks = diff(pictured, real)
        old_lines = {
            hunk: [(pictured[row], bool(seen >> row & 1)) for row in range(hunk.start, hunk.end)]
            for hunk in hunks
            if hunk.removed
        }
        return cls(real, map_rows(seen, hunks), added(hunks), old_lines)

    def show(self, rows: Rows) -> None:
        """Old lines go when the agent sees what replaced them, or both sides of where they were."""
        self.seen |= rows
        self.unknown &= ~rows
        everything = span(0, len(self.lines))
        for hunk in list(self.old_lines):
            at = hunk.new_start
            proof = 1 << at if hunk.added else span(max(at - 1, 0), at + 1) & everything
            if rows & proof == proof:
                del self.old_lines[hunk]

    def edit(self, after: Sequence[str], hunks: Sequence[Hunk]) -> None:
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
        """The pictured text, and its rows that were seen."""
        if not self.unknown and not self.old_lines:
            return join(self.lines), self.seen
        before: dict[int, list[tuple[str, bool]]] = {}
        for hunk, old_lines in self.old_lines.items():
            before.setdefault(hunk.new_start, []).extend(old_lines)
        cells: list[tuple[str, bool]] = []
        for row in range(len(self.lines) + 1):
            cells += before.get(row, ())
            if row < len(self.lines) and not self.unknown >> row & 1:
                cells.append((self.lines[row], bool(self.seen >> row & 1)))
        bits = "".join("01"[seen] for _, seen in reversed(cells))
        return join(line for line, _ in cells), int(bits or "0", 2)


def touches(hunk: Hunk, seen: Rows) -> bool:
    """Whether a change replaces lines that were seen, or adds lines next to them."""
    return bool(seen & (hunk.removed or span(max(hunk.start - 1, 0), hunk.start + 1)))
