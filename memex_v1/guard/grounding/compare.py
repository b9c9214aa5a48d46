from __future__ import annotations

from collections.abc import Sequence

from memex_v1.code.changes import Change, compare, compare_shapes, find_successor
from memex_v1.code.lines import Hunk, diff, non_blank, row_numbers, span
from memex_v1.code.outline import Kind, Symbol
from memex_v1.code.resolve import Target
from memex_v1.code.source import MISSING, UNREAD, Source
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.seen_version import SeenSymbol
from memex_v1.guard.verdict.finding import Extent, Finding, Region, Role, interface_of
from memex_v1.guard.verdict.policy import Verdict, judge


def compare_symbol(
    context: CheckContext,
    role: Role,
    path: str,
    seen_symbol: SeenSymbol,
    successor: Target | None = None,
) -> Finding | None:
    """How a symbol differs now. `successor` is what its name leads to, if that is another."""
    old, was, now = seen_symbol.source, seen_symbol.symbol, context.now(path)
    if UNREAD in (old.format, now.format):
        return None
    heir: Symbol | None
    if successor:
        new_path, heir = successor.path, successor.symbol
        shapes = old.shapes([was.name]), context.now(new_path).shapes([heir.name])
        if not all(shapes):
            return None
        change = compare_shapes(was, shapes[0][was.name], heir, shapes[1][heir.name])
        if change is Change.EXTENDED and heir.leaf != was.leaf:
            change = Change.BODY
    else:
        change = compare(old, now, [was.name]).get(was.name)
        new_path, heir = path, now.outline.symbols.get(was.name) if change else None
        if change is Change.REMOVED:
            change, new_path, heir = _whereabouts(context, path, seen_symbol)
    if change is None:
        return None
    new = context.now(new_path)
    before = Region(path, old, old.outline.own_rows(was), was)
    after = Region(new_path, new, new.outline.own_rows(heir) if heir else 0, heir)
    extent = _extent(seen_symbol, before, after)
    verdict = judge(role, extent, change)
    if heir is None or (extent is not Extent.BODY and role is not Role.REPLACED):
        before, after = interface_of(before), interface_of(after)
    return Finding(role, extent, change, before, after, verdict) if verdict > Verdict.PASS else None


def _whereabouts(
    context: CheckContext, path: str, seen_symbol: SeenSymbol
) -> tuple[Change, str, Symbol | None]:
    """Where a symbol that left its place has gone."""
    was = seen_symbol.symbol
    if was.kind is Kind.IMPORT:
        return Change.REMOVED, path, None
    heir = find_successor(seen_symbol.source, was, context.now(path))
    if heir is None or heir[0] is Change.RENAMED:
        for other in context.mentioning(sorted(context.changed_paths - {path}), was.leaf)[:20]:
            found = context.now(other).outline.symbols.get(was.name)
            first = context.worktree.source(context.start, other).outline.symbols.get(was.name)
            if found and found.kind is was.kind and not (first and first.kind is was.kind):
                return Change.MOVED, other, found
    return (heir[0], path, heir[1]) if heir else (Change.REMOVED, path, None)


def _extent(seen_symbol: SeenSymbol, before: Region, after: Region) -> Extent:
    if not seen_symbol.seen:
        return Extent.USE
    if not non_blank(before.source.lines, before.rows & ~seen_symbol.seen):
        return Extent.BODY
    body, rows = seen_symbol.seen & ~seen_symbol.symbol.signature, row_numbers(before.rows)
    for hunk in diff(before.lines, after.lines) if body else ():
        reached = rows[hunk.start : hunk.end] or rows[max(hunk.start - 1, 0) : hunk.start + 1]
        if (any if hunk.removed else all)(body >> row & 1 for row in reached):
            return Extent.BODY
    return Extent.SIGNATURE


def line_finding(role: Role, path: str, old: Source, new: Source, hunks: Sequence[Hunk]) -> Finding:
    """Changed lines, each run with a line on either side to place it."""
    before = after = 0
    for start, end, new_start, new_end in hunks:
        before |= span(max(start - 1, 0), end + 1) & old.rows
        after |= span(max(new_start - 1, 0), new_end + 1) & new.rows
    change = Change.BODY if new is not MISSING else Change.REMOVED
    verdict = judge(role, Extent.BODY, change)
    regions = Region(path, old, before), Region(path, new, after)
    return Finding(role, Extent.BODY, change, *regions, verdict)
