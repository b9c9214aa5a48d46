"""Make a finding of a symbol, or of some lines, that the agent saw and that differ now."""

from collections.abc import Sequence
from os.path import commonpath

from memex_v1.code import successors
from memex_v1.code.changes import Change, compare, compare_shapes
from memex_v1.code.languages import related
from memex_v1.code.lines import (
    Hunk,
    Rows,
    diff,
    non_blank,
    pick,
    removed,
    row_numbers,
    rows_of,
    span,
)
from memex_v1.code.outline import Kind, Symbol
from memex_v1.code.resolve import Target
from memex_v1.code.source import MISSING, UNREAD, Source
from memex_v1.code.successors import FileVersions
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.seen_version import SeenSymbol
from memex_v1.guard.verdict.finding import CodeFinding, Extent, Region, Role

# The changed files in which a symbol that has gone is looked for.
_MAX_FILES = 20  # that have its name
_MAX_SEARCHED = 200  # for its words, the nearest first
_MAX_LIKELY = 5  # of those, that are parsed


def compare_symbol(
    context: CheckContext, role: Role, path: str, seen: SeenSymbol, successor: Target | None = None
) -> CodeFinding | None:
    """Return how a symbol differs now. `successor` is what its name leads to, if another symbol."""
    old, was, now = seen.source, seen.symbol, context.now(path)
    if UNREAD in (old.format, now.format):
        return None
    symbol: Symbol | None
    if successor:
        new_path, symbol = successor
        shapes = old.shapes([was.name]), context.now(new_path).shapes([symbol.name])
        if not all(shapes):
            return None
        change = compare_shapes(was, shapes[0][was.name], symbol, shapes[1][symbol.name])
        if change is Change.EXTENDED and symbol.leaf != was.leaf:
            change = Change.BODY
    else:
        change = compare(old, now, [was.name]).get(was.name)
        new_path, symbol = path, now.outline.symbols.get(was.name) if change else None
        if change is Change.REMOVED:
            change, new_path, symbol = _find_successor(context, path, old, was)
    if change is None:
        return None
    new = context.now(new_path)
    before = Region(path, old, old.outline.own_rows(was), was)
    after = Region(new_path, new, new.outline.own_rows(symbol) if symbol else 0, symbol)
    extent = _extent(seen, before, after)
    if symbol is None or (extent is not Extent.BODY and role is not Role.REPLACED):
        before, after = before.interface, after.interface
    if symbol is None:
        before = before._replace(rows=_listing(old, was, now) or before.rows)
    return CodeFinding(role, before, after, change, extent, left_behind=now)


def _listing(old: Source, member: Symbol, now: Source) -> Rows:
    """Return the rows that listed a member, if it is still a local of its holder."""
    holder = old.outline.holder_of(member)
    kept = holder and now.outline.symbols.get(holder.name)
    if not (holder and kept and old.lines[member.row] in pick(now.lines, kept.rows)):
        return 0
    gone = removed(diff(old.lines, now.lines)) & holder.rows & ~member.rows
    return rows_of(row for row in row_numbers(gone) if member.leaf in old.lines[row])


def _find_successor(
    context: CheckContext, path: str, old: Source, was: Symbol
) -> tuple[Change, str, Symbol | None]:
    """Return whether a missing symbol was renamed, moved or removed, with its path and symbol."""
    if was.kind is Kind.IMPORT:
        return Change.REMOVED, path, None
    now, owner = context.now(path), old.outline.symbols.get(was.parent)
    if owner and owner.name not in now.outline.symbols:
        _, new_path, new_owner = _find_successor(context, path, old, owner)
        member = new_owner and successors.member_of(context.now(new_path), new_owner, was)
        if member:
            return Change.MOVED, new_path, member
    change, symbol = successors.find_successor(old, was, now) or (Change.REMOVED, None)
    if symbol and symbol.leaf == was.leaf:
        return change, path, symbol
    others = sorted(context.changed - {path})
    naming = _versions(context, context.mentioning(others, was.leaf)[:_MAX_FILES])
    found = successors.find_namesake(was, naming)
    if not (found or symbol) and old.language:
        akin = [other for other in others if related(other, old.language)]
        akin.sort(key=lambda other: (other not in naming, -len(commonpath([path, other]))))
        texts = ((other, context.peek(other).text) for other in akin[:_MAX_SEARCHED])
        likely = successors.likely_files(old, was, texts)[:_MAX_LIKELY]
        found = successors.find_lookalike(old, was, _versions(context, likely))
    return (Change.MOVED, *found) if found else (change, path, symbol)


def _versions(context: CheckContext, paths: Sequence[str]) -> dict[str, FileVersions]:
    return {path: FileVersions(context.at_start(path), context.peek(path)) for path in paths}


def _extent(seen: SeenSymbol, before: Region, after: Region) -> Extent:
    if not seen.rows:
        return Extent.USE
    if not non_blank(before.source.lines, before.rows & ~seen.rows):
        return Extent.BODY
    if body := seen.rows & ~seen.symbol.signature:
        rows = row_numbers(before.rows)
        for hunk in diff(before.lines, after.lines):
            reached = rows[hunk.start : hunk.end] or rows[max(hunk.start - 1, 0) : hunk.start + 1]
            were_seen = [body >> row & 1 for row in reached]
            if all(were_seen) or (hunk.removed and any(were_seen)):
                return Extent.BODY
    return Extent.SIGNATURE


def line_finding(
    role: Role, path: str, old: Source, new: Source, hunks: Sequence[Hunk]
) -> CodeFinding:
    """Make a finding of changed lines, each run with a line on either side to place it."""
    before = after = 0
    for start, end, new_start, new_end in hunks:
        before |= span(max(start - 1, 0), end + 1) & old.rows
        after |= span(max(new_start - 1, 0), new_end + 1) & new.rows
    change = Change.BODY if new is not MISSING else Change.REMOVED
    regions = Region(path, old, before), Region(path, new, after)
    return CodeFinding(role, *regions, change, Extent.BODY)


def addition_finding(role: Role, new: Region, remark: str, old: Source = MISSING) -> CodeFinding:
    """Make a finding of lines that the agent has not seen, and that an interface must now fit."""
    nothing = new._replace(source=old, rows=0)
    return CodeFinding(role, nothing, new, Change.INTERFACE, Extent.USE, remark=remark)
