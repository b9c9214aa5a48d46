"""Tell when someone's change to a definition has nothing to do with an edit to the same one."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain

from memex_v1.code.behaviour import behaves_alike
from memex_v1.code.lines import Hunk, Rows, added, diff, map_rows, removed, span, union
from memex_v1.code.outline import Kind
from memex_v1.code.source import SymbolInSource
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.verdict.finding import CodeFinding

_NEAR = 8  # rows
_WORD = re.compile(r"[^\W\d]\w*")
_ITEM = re.compile(r"""(?:- \S+|"[^"]*",?)?\s*(?:#.*)?""")
_OPENING = ("(", "[", "{")


class TwoChanges:
    """The change that a finding is about, and an edit that is made on top of it."""

    def __init__(self, finding: CodeFinding, write: Write) -> None:
        self._old, self._new, self._write = finding.old, finding.new, write
        self._was, self._now = finding.old.source.lines, finding.new.source.lines
        self._after = write.after.lines
        self._theirs = [
            hunk
            for hunk in diff(self._was, self._now)
            if hunk.removed & finding.old.rows or hunk.added & finding.new.rows
        ]
        self._our_lines = _lines(self._now, self._after, write.hunks)

    def is_harmless(self) -> bool:
        """Whether the function does what it did, and the edit's lines mean what they meant."""
        old, new = self._old, self._new
        if old.symbol is None or new.symbol is None or self._overlap() or self._misses_a_place():
            return False
        sides = SymbolInSource(old.source, old.symbol), SymbolInSource(new.source, new.symbol)
        retyped = _retyped_parameters(*sides)
        if retyped is None:
            return False
        known, now = old.source.local_names(old.rows), new.source.local_names(new.rows)
        if _words(self._our_lines) & (retyped | (known ^ now)):
            return False
        # A statement, or a value that went into or out of a variable, may have moved past the edit.
        is_crossed = self._is_between() and self._shares_locals(self._theirs)
        return not is_crossed and behaves_alike(*sides, None)

    def is_far_apart(self) -> bool:
        """Whether the two are in unrelated parts of a long definition.

        In real history, most such pairs are two rows of a table or two arms of a switch, and the
        edit is right as it is. Those that matter are close together, or share a local name.
        """
        was, now, ours, others = self._was, self._now, self._write.hunks, self._theirs
        their_lines = _lines(was, now, others)
        is_key = self._new.symbol is not None and self._new.symbol.kind is Kind.KEY
        if is_key and all(map(_ITEM.fullmatch, their_lines | self._our_lines)):
            return their_lines.isdisjoint(self._our_lines)
        if all(_are_rows(now[a:b]) and _are_rows(self._after[c:d]) for a, b, c, d in ours):
            rows = [hunk for hunk in others if _only_adds_or_removes_rows(was, now, hunk)]
            if self._overlap() or self._misses_a_place() or self._repeats(rows):
                return False
            others = [hunk for hunk in others if hunk not in rows]
        if _around((h[2:] for h in others), _NEAR) & _around((h[:2] for h in ours), 1):
            return False
        return not self._shares_locals([h for h in others if not self._is_in_other_arm(h)])

    def _overlap(self) -> bool:
        """Whether the edit replaces lines of the change."""
        replaced = removed(self._write.hunks)
        return any(is_among(hunk, replaced) for hunk in self._theirs)

    def _misses_a_place(self) -> bool:
        """Whether the change brought in a word that the edit replaces everywhere else."""
        old, new = self._now, self._after
        gone = _words(chain(*(old[h.start : h.end] for h in self._write.hunks if h.added)))
        gone -= _words(chain(*(new[h.new_start : h.new_end] for h in self._write.hunks)))
        return not gone.isdisjoint(_words(chain(*(old[c:d] for _, _, c, d in self._theirs))))

    def _repeats(self, rows: list[Hunk]) -> bool:
        """Whether both have a row in common. Long rows share lines, so there all must be shared."""
        theirs, ours = _lines(self._was, self._now, rows), self._our_lines
        if any(line.endswith(_OPENING) for line in ours):
            return bool(theirs) and (ours <= theirs or theirs <= ours)
        return not theirs.isdisjoint(ours)

    def _is_between(self) -> bool:
        return any(
            self._theirs[0].new_start < hunk.end and hunk.start < self._theirs[-1].new_end
            for hunk in self._write.hunks
            if self._theirs
        )

    def _shares_locals(self, hunks: list[Hunk]) -> bool:
        old, new, write = self._old, self._new, self._write
        shared = _words(_lines(self._was, self._now, hunks)) & _words(self._our_lines)
        edited = map_rows(new.rows, write.hunks) | added(write.hunks)
        versions = (old.source, old.rows), (new.source, new.rows), (write.after, edited)
        return bool(shared) and any(shared & source.local_names(rows) for source, rows in versions)

    def _is_in_other_arm(self, hunk: Hunk) -> bool:
        """Whether the edit only adds arms to a switch, and `hunk` lies within an arm like them."""
        ours = self._write.hunks
        heads = [_code(self._after[h.new_start : h.new_end])[:1] for h in ours]
        if removed(ours) or not all(head and _is_arm(head[0]) for head in heads):
            return False
        depth = _depth(heads[0][0])
        lines = _code(
            [*self._was[hunk.start : hunk.end], *self._now[hunk.new_start : hunk.new_end]]
        )
        above = (line for line in reversed(self._now[: hunk.new_start]) if line.strip())
        outer = next((line for line in above if _depth(line) <= depth), "")
        return _is_arm(outer) and all(_depth(line) > depth for line in lines)


def is_among(hunk: Hunk, rows: Rows) -> bool:
    """Whether a hunk's new lines are among `rows`, or for a removal, the lines on both sides."""
    around = span(max(hunk.new_start - 1, 0), hunk.new_start + 1)
    return bool(hunk.added & rows) if hunk.added else rows & around == around


def _retyped_parameters(old: SymbolInSource, new: SymbolInSource) -> set[str] | None:
    """Name the parameters whose types changed. None if more than that changed in the signature."""
    shapes = [source.shapes([symbol.name]).get(symbol.name) for source, symbol in (old, new)]
    if old.symbol.kind is not Kind.FUNCTION or shapes[0] is None or shapes[1] is None:
        return None
    was, now = (
        [
            each._replace(slots=tuple(slot._replace(type=frozenset()) for slot in each.slots))
            for each in shape.interfaces
        ]
        for shape in (shapes[0], shapes[1])
    )
    slots = [
        {slot for each in shape.interfaces for slot in each.slots} for shape in shapes if shape
    ]
    return _words(slot.name for slot in slots[0] ^ slots[1]) if was == now else None


def _only_adds_or_removes_rows(old: Sequence[str], new: Sequence[str], hunk: Hunk) -> bool:
    a, b, c, d = hunk
    return not (a < b and c < d) and _are_rows([*old[a:b], *new[c:d]])


def _are_rows(lines: Sequence[str]) -> bool:
    """Whether lines are whole rows of a table or arms of a switch. No lines at all are, too."""
    code = _code(lines)
    if code and _is_arm(code[0]):
        return True
    text = "".join(code)
    is_balanced = sum(map(text.count, "([{")) == sum(map(text.count, ")]}"))
    ends = (",", *_OPENING) if is_balanced else (",",)
    return all(line.rstrip().endswith(ends) for line in code)


def _is_arm(line: str) -> bool:
    return line.lstrip().startswith("case ")


def _code(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if line.strip()]


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def _around(runs: Iterable[tuple[int, int]], margin: int) -> Rows:
    return union(span(max(start - margin, 0), end + margin) for start, end in runs)


def _lines(old: Sequence[str], new: Sequence[str], hunks: Iterable[Hunk]) -> set[str]:
    return {line.strip() for a, b, c, d in hunks for line in (*old[a:b], *new[c:d])} - {""}


def _words(lines: Iterable[str]) -> set[str]:
    return set(_WORD.findall(" ".join(lines)))
