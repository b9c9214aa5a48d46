"""Whether a change in a long definition has anything to do with an edit to the same definition.

In real history, most such pairs are two rows of a table or two arms of a switch, and the edit is
right as it is. Those that matter are close together, or one uses a variable that the other sets.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from memex_v1.code.lines import Hunk, Rows, diff, span
from memex_v1.guard.draft import Write
from memex_v1.guard.findings import Finding

_NEAR = 8  # rows
_WORD = re.compile(r"[^\W\d]\w*")
_SET = re.compile(
    r"^([\w\s,.()\[\]{}*&$@<>]*)(?::[^=]*)?[-+*/|&?]{0,2}=(?![=>])"
    r"|\b(?:import|as|for|del|let|var|val|const)\b(.*?)(?=\bin\b|\bof\b|[=:]|$)"
)
_KEYWORDS = frozenset({"_", "self", "this", "if", "let", "var", "val", "const", "mut", "err"})


def is_apart(finding: Finding, write: Write) -> bool:
    old, new = finding.old, finding.new
    if new.source.version not in (write.base.version, write.after.version):
        return False
    was, now = old.source.lines, new.source.lines
    changes = [h for h in diff(was, now) if h.removed & old.rows or h.added & new.rows]
    is_made = new.source.version == write.after.version
    edited = _around((h[2:] if is_made else h[:2] for h in write.hunks), 1)
    if _around((hunk[2:] for hunk in changes), _NEAR) & edited:
        return False
    theirs, ours = (
        _lines(was, now, changes),
        _lines(write.base.lines, write.after.lines, write.hunks),
    )
    return not (_set_in(theirs) & _words(ours) or _set_in(ours) & _words(theirs))


def _around(runs: Iterable[tuple[int, int]], margin: int) -> Rows:
    rows = 0
    for start, end in runs:
        rows |= span(max(start - margin, 0), end + margin)
    return rows


def _lines(old: Sequence[str], new: Sequence[str], hunks: Iterable[Hunk]) -> list[str]:
    return [line for a, b, c, d in hunks for line in (*old[a:b], *new[c:d])]


def _words(lines: Iterable[str]) -> set[str]:
    return {word for line in lines for word in _WORD.findall(line)} - _KEYWORDS


def _set_in(lines: Iterable[str]) -> set[str]:
    """Told by the look of a line, since to take too many names for variables is only to hold."""
    statements = (line[:200] for line in lines if not line.rstrip().endswith(","))
    return _words(part for line in statements for found in _SET.findall(line) for part in found)
