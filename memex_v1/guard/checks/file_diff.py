"""What differs in one file from what the agent saw of it."""

from __future__ import annotations

from collections.abc import Iterator

from memex_v1.code.changes import compare
from memex_v1.code.lines import (
    Hunk,
    Rows,
    diff,
    join,
    map_rows,
    non_blank,
    pick,
    removed,
    row_numbers,
    rows_of,
)
from memex_v1.code.source import TOP_LEVEL, UNREAD, Source
from memex_v1.guard.grounding.compare import compare_symbol, line_finding
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.grounding.seen_version import definition_seen
from memex_v1.guard.snapshot.believed_text import touches
from memex_v1.guard.verdict.finding import Finding, Role

_COMMENTS = "//", "# ", "* "  # between two definitions, they belong to no symbol


def in_symbols(context: CheckContext, role: Role, path: str) -> Iterator[Finding]:
    seen_file = context.seen_files[path]
    for copy, names in seen_file.known(context.content).items():
        for name in compare(context.content.source(copy.version), context.now(path), names):
            seen_symbol = definition_seen(context, path, name)
            if seen_symbol and (finding := compare_symbol(context, role, path, seen_symbol)):
                yield finding


def in_loose_lines(
    context: CheckContext, role: Role, path: str, write: Write | None = None
) -> Iterator[Finding]:
    """Changes to seen lines that belong to no symbol, which in plain text is all of them.

    With a `write`, only those that it rests on.
    """
    seen_file, now = context.seen_files.get(path), context.now(path)
    if seen_file is None or seen_file.believed.version == now.version or now.format == UNREAD:
        return
    old = context.content.source(seen_file.believed.version)
    hunks = [
        hunk
        for hunk in diff(old.lines, now.lines)
        if touches(hunk, seen_file.believed.seen)
        and _squeezed(old, hunk.removed) != _squeezed(now, hunk.added)
    ]
    if hunks and now.language:
        before, after = _loose(old), _loose(now)
        hunks = [hunk for hunk in hunks if hunk.removed & before or hunk.added & after]
    if hunks and write:
        hunks = _rested_on(hunks, old, write)
    if hunks and not (
        now.outline.damage or old.shapes([TOP_LEVEL]) == now.shapes([TOP_LEVEL]) != {}
    ):
        yield from (line_finding(role, path, old, now, [hunk]) for hunk in hunks)


def in_numbering(context: CheckContext, write: Write) -> Iterator[Finding]:
    """Lines that came or went above an edit, since the agent last saw the numbers that it uses."""
    seen_file, now = context.seen_files.get(write.path), write.before
    if seen_file is None or not write.hunks:
        return
    if any(
        r.version == now.version and touches(write.hunks[0], r.rows) for r in seen_file.readings
    ):
        return
    old = context.content.source(seen_file.believed.version)
    above = [hunk for hunk in diff(old.lines, now.lines) if hunk.start < write.hunks[-1].end]
    if any(hunk.end != hunk.new_end for hunk in above[-1:]):
        yield line_finding(Role.SHIFTED, write.path, old, now, above)


def in_whole(context: CheckContext, role: Role, path: str) -> Iterator[Finding]:
    """Every difference, seen or not, cosmetic or not: all that overwriting the file would undo."""
    seen_file, now = context.seen_files.get(path), context.now(path)
    if seen_file:
        old = context.content.source(seen_file.believed.version)
    elif now and context.worktree.differs(context.start, context.view, path):
        old = context.worktree.source(context.start, path)
    else:
        return
    if old.version != now.version and (hunks := diff(old.lines, now.lines)):
        yield line_finding(role, path, old, now, hunks)


def _rested_on(hunks: list[Hunk], old: Source, write: Write) -> list[Hunk]:
    """Those in the lines that an edit replaces, or in the declarations of the names that it uses.

    As with symbols, a name is looked up twice: for what it means, and for what it will get.
    """
    meant = got = 0
    if write.base.language:
        meant = _declarations(old, _as_pictured(old, write))
        got = _declarations(write.base, write.after)
    replaced = removed(write.hunks)
    return [h for h in hunks if _reaches(h, replaced) or h.removed & meant or h.added & got]


def _declarations(source: Source, edited: Source) -> Rows:
    """The rows of `source` that declare the local names in the new lines of `edited`."""
    back = diff(edited.lines, source.lines)
    return map_rows(edited.declarations(removed(back)), back)


def _as_pictured(old: Source, write: Write) -> Source:
    """The file after the edit, if nothing else had changed. Unlike a merge, hunks may adjoin."""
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


def _reaches(hunk: Hunk, rows: Rows) -> bool:
    """A removal counts when the rows on both sides of it are replaced."""
    around = 3 << hunk.new_start >> 1
    return bool(hunk.added & rows) if hunk.added else rows & around == around


def _loose(source: Source) -> Rows:
    owned = rows_of(
        row for s in source.outline.symbols.values() for a, _, b in s.spans for row in range(a, b)
    )
    lines = source.lines
    loose = row_numbers(non_blank(lines, source.rows & ~owned))
    return rows_of(row for row in loose if not lines[row].lstrip().startswith(_COMMENTS))


def _squeezed(source: Source, rows: Rows) -> list[str]:
    return " ".join(pick(source.lines, rows)).split()
