"""Find changes in the symbols and lines that an edit replaces."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from memex_v1.code.changes import Change
from memex_v1.code.lines import Hunk, Rows, added, diff, join, map_rows, removed, span, union
from memex_v1.code.outline import Kind
from memex_v1.code.source import Source
from memex_v1.guard.checks import file_diff
from memex_v1.guard.grounding.compare import compare_symbol
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.grounding.seen_version import seen_definition
from memex_v1.guard.verdict.finding import CodeFinding, Role, Trait

_NEAR = 8  # rows
_WORD = re.compile(r"[^\W\d]\w*")
_ITEM = re.compile(r"""(?:- \S+|"[^"]*",?)?\s*(?:#.*)?""")


def replaced_symbols(
    context: CheckContext, groundings: Sequence[Grounding]
) -> Iterator[CodeFinding]:
    for grounding in groundings:
        write, path = grounding.write, grounding.write.origin.path
        file, now = context.seen.get(path), context.now(path)
        is_current = file and file.is_one_version and file.latest.version == now.version
        if is_current or not (file and write.after):
            continue
        for name in sorted(grounding.written):
            seen = seen_definition(context, path, name)
            if seen is None or seen.symbol.kind is Kind.IMPORT:
                continue
            if finding := compare_symbol(context, Role.REPLACED, path, seen):
                is_far = finding.change is Change.BODY and _is_far_apart(finding, write)
                yield finding.with_trait(Trait.FAR_APART, is_far)
        if now.version == write.base.version:
            narrow = partial(_rested_on, context, write)
            yield from file_diff.changed_lines(context, Role.REPLACED, path, narrow)


def _rested_on(context: CheckContext, write: Write, hunks: list[Hunk]) -> list[Hunk]:
    """Keep the hunks in the lines that an edit replaces, or that declare the names that it uses.

    As with symbols, a name is looked up twice: for what it meant, and for what it will get.
    """
    meant = got = 0
    if write.base.language:
        old = context.believed(write.origin.path)
        meant = _declarations(old, _believed_result(old, write))
        got = _declarations(write.base, write.after)
    replaced = removed(write.hunks)
    return [h for h in hunks if _is_among(h, replaced) or h.removed & meant or h.added & got]


def _declarations(source: Source, edited: Source) -> Rows:
    """Return the rows of `source` that declare the local names in the new lines of `edited`."""
    back = diff(edited.lines, source.lines)
    return map_rows(edited.declarations(removed(back)), back)


def _believed_result(old: Source, write: Write) -> Source:
    """Return the edited file as if nothing else had changed. Unlike a merge's, hunks may adjoin."""
    lines, before, after = list(write.base.lines), old.lines, write.after.lines
    splices = [(a, b, after[c:d]) for a, b, c, d in write.hunks]
    splices += [
        (a, b, before[c:d])
        for a, b, c, d in diff(lines, before)
        if not any(own.start < b and a < own.end for own in write.hunks)
    ]
    for start, end, text in sorted(splices, reverse=True):
        lines[start:end] = text
    return Source(old.format, join(lines))


def _is_among(hunk: Hunk, rows: Rows) -> bool:
    """Whether a hunk's new lines are among `rows`, or for a removal, the lines on both sides."""
    around = span(max(hunk.new_start - 1, 0), hunk.new_start + 1)
    return bool(hunk.added & rows) if hunk.added else rows & around == around


def _is_far_apart(finding: CodeFinding, write: Write) -> bool:
    """Whether a change in a long definition has nothing to do with an edit to the same one.

    In real history, most such pairs are two rows of a table or two arms of a switch, and the edit
    is right as it is. Those that matter are close together, or have a local name in common.
    """
    old, new = finding.old, finding.new
    if new.source.version != write.base.version:
        return False
    was, now, after = old.source.lines, new.source.lines, write.after.lines
    changes = [h for h in diff(was, now) if h.removed & old.rows or h.added & new.rows]
    theirs, ours = _lines(was, now, changes), _lines(now, after, write.hunks)
    is_key = new.symbol is not None and new.symbol.kind is Kind.KEY
    is_list = is_key and all(map(_ITEM.fullmatch, theirs | ours))
    if is_list or (_are_rows(was, now, changes) and _are_rows(now, after, write.hunks)):
        return theirs.isdisjoint(ours)
    if _around((h[2:] for h in changes), _NEAR) & _around((h[:2] for h in write.hunks), 1):
        return False
    shared = set(_WORD.findall(" ".join(theirs))) & set(_WORD.findall(" ".join(ours)))
    edited = map_rows(new.rows, write.hunks) | added(write.hunks)
    versions = (old.source, old.rows), (new.source, new.rows), (write.after, edited)
    return not (shared and any(shared & source.local_names(rows) for source, rows in versions))


def _are_rows(old: Sequence[str], new: Sequence[str], hunks: Iterable[Hunk]) -> bool:
    """Whether each hunk only adds, or only removes, whole rows of a table or arms of a switch."""
    for a, b, c, d in hunks:
        lines = [line.strip() for line in (*old[a:b], *new[c:d]) if line.strip()]
        is_arm = lines and lines[0].startswith("case ")
        if (a < b and c < d) or not (is_arm or all(line.endswith(",") for line in lines)):
            return False
    return True


def _around(runs: Iterable[tuple[int, int]], margin: int) -> Rows:
    return union(span(max(start - margin, 0), end + margin) for start, end in runs)


def _lines(old: Sequence[str], new: Sequence[str], hunks: Iterable[Hunk]) -> set[str]:
    return {line.strip() for a, b, c, d in hunks for line in (*old[a:b], *new[c:d])} - {""}
