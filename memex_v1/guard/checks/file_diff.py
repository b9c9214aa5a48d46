"""Find what differs in one file from what the agent saw of it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from memex_v1.code.changes import compare
from memex_v1.code.lines import Hunk, Rows, diff, non_blank, pick, row_numbers, rows_of
from memex_v1.code.source import TOP_LEVEL, UNREAD, Source
from memex_v1.guard.grounding.compare import compare_symbol, line_finding
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.grounding.seen_version import seen_definition
from memex_v1.guard.history.write_log import WriteRecord
from memex_v1.guard.snapshot.believed_text import touches
from memex_v1.guard.verdict.finding import ChangeOrigin, CodeFinding, Role

_COMMENTS = "//", "# ", "* "  # between two definitions, they belong to no symbol


def changed_symbols(context: CheckContext, role: Role, path: str) -> Iterator[CodeFinding]:
    for rows, names in context.seen[path].symbols(context.content).items():
        for name in compare(context.content.source(rows.version), context.now(path), names):
            seen = seen_definition(context, path, name)
            if seen and (finding := compare_symbol(context, role, path, seen)):
                yield finding


def changed_lines(
    context: CheckContext, role: Role, path: str, narrow: Callable[[list[Hunk]], list[Hunk]] = list
) -> Iterator[CodeFinding]:
    """Yield the changes to seen lines that belong to no symbol, which in plain text is all of them.

    `narrow` picks among the hunks, which lead from the believed text to the disk.
    """
    seen, now = context.seen.get(path), context.now(path)
    if seen is None or seen.believed.version == now.version or now.format == UNREAD:
        return
    old = context.believed(path)
    hunks = [
        hunk
        for hunk in diff(old.lines, now.lines)
        if touches(hunk, seen.believed.rows)
        and _words(old, hunk.removed) != _words(now, hunk.added)
    ]
    only_lines = bool(hunks) and (old.is_unparsed or now.is_unparsed)
    if hunks and now.language and not only_lines:
        before, after = _top_level(old), _top_level(now)
        hunks = [hunk for hunk in hunks if hunk.removed & before or hunk.added & after]
    if hunks:
        hunks = narrow(hunks)
    if hunks and not only_lines and (damage := now.outline.damage):
        before, after = old.markup_rows, now.markup_rows  # no damage of a script reaches these
        hunks = [
            h for h in hunks if (h.removed & before or h.added & after) and not h.added & damage
        ]
    if hunks:
        shapes = old.shapes([TOP_LEVEL])
        if not shapes or shapes != now.shapes([TOP_LEVEL]):
            yield from (line_finding(role, path, old, now, [hunk]) for hunk in hunks)


def shifted(context: CheckContext, write: Write) -> Iterator[CodeFinding]:
    """Yield lines that came or went above an edit, since the agent saw the numbers that it uses."""
    seen, now = context.seen.get(write.path), write.before
    if seen is None or not write.hunks:
        return
    if any(r.version == now.version and touches(write.hunks[0], r.rows) for r in seen.readings):
        return
    old = context.believed(write.path)
    above = [hunk for hunk in diff(old.lines, now.lines) if hunk.start < write.hunks[-1].end]
    if above and above[-1].end != above[-1].new_end:
        yield line_finding(Role.SHIFTED, write.path, old, now, above)


def overwritten(context: CheckContext, path: str) -> Iterator[CodeFinding]:
    """Yield all that overwriting a file would undo, whether seen or not, cosmetic or not."""
    now = context.now(path)
    if path in context.seen:
        old = context.believed(path)
    elif now and context.worktree.differs(context.start, context.view, path):
        old = context.at_start(path)
    else:
        return
    if old.version != now.version and (hunks := diff(old.lines, now.lines)):
        yield line_finding(Role.OVERWRITTEN, path, old, now, hunks)


def mismatched(context: CheckContext, path: str, expected: Sequence[str]) -> Iterator[CodeFinding]:
    """Yield the changes, cosmetic ones too, to the lines that an edit expected and did not find."""
    now = context.now(path)
    if path not in context.seen or now.format == UNREAD:
        return
    old, wanted = context.believed(path), {line.strip() for line in expected} - {""}
    rows = rows_of(row for row, line in enumerate(old.lines) if line.strip() in wanted)
    hunks = diff(old.lines, now.lines)
    if now:
        hunks = [h for h in hunks if rows & (h.removed or 1 << max(h.start - 1, 0))]
    if hunks:
        yield line_finding(Role.REPLACED, path, old, now, hunks)


def undone(write: Write, others: Iterable[WriteRecord]) -> Iterator[CodeFinding]:
    """Yield the lines that other agents' edits added just before a write, and that it took out."""
    worktree = write.file.worktree
    for other in others:
        old, new = map(worktree.content.source, (other.before, other.after))
        lines, standing = new.lines, set(worktree.read(write.path).lines)
        hunks = diff(old.lines, lines)
        if lost := [h for h in hunks if set(lines[h.new_start : h.new_end]) - standing]:
            finding = line_finding(Role.OVERWRITTEN, write.path, old, new, lost)
            yield replace(finding, origin=ChangeOrigin(other.root, "", ""), author=other)


def _top_level(source: Source) -> Rows:
    """Return the rows of code that belong to no symbol."""
    lines, owned = source.lines, source.symbol_rows
    rows = row_numbers(non_blank(lines, source.rows & ~owned))
    return rows_of(row for row in rows if not lines[row].lstrip().startswith(_COMMENTS))


def _words(source: Source, rows: Rows) -> list[str]:
    return " ".join(pick(source.lines, rows)).split()
