"""What differs in one file from what the agent saw of it."""

from __future__ import annotations

from collections.abc import Iterator

from memex_v1.code.changes import compare
from memex_v1.code.lines import Hunk, Rows, carry, diff, each, filled, join, pick, removed, rows_of
from memex_v1.code.source import LOOSE, UNREAD, Source
from memex_v1.guard.draft import Write
from memex_v1.guard.findings import Finding, about_lines, about_symbol
from memex_v1.guard.picture import touches
from memex_v1.guard.policy import Role
from memex_v1.guard.recall import definition_seen
from memex_v1.guard.scene import Scene

_COMMENTS = "//", "# ", "* "  # between two definitions, they belong to no symbol


def in_symbols(scene: Scene, role: Role, path: str) -> Iterator[Finding]:
    sight = scene.sights[path]
    for copy, names in sight.known(scene.content).items():
        for name in compare(scene.content.source(copy.version), scene.now(path), names):
            belief = definition_seen(scene, path, name)
            if belief and (finding := about_symbol(scene, role, path, belief)):
                yield finding


def in_loose_lines(
    scene: Scene, role: Role, path: str, write: Write | None = None
) -> Iterator[Finding]:
    """Changes to seen lines that belong to no symbol, which in plain text is all of them.

    With a `write`, only those that it rests on.
    """
    sight, now = scene.sights.get(path), scene.now(path)
    if sight is None or sight.picture.version == now.version or now.format == UNREAD:
        return
    old = scene.content.source(sight.picture.version)
    hunks = [
        hunk
        for hunk in diff(old.lines, now.lines)
        if touches(hunk, sight.picture.seen)
        and _squeezed(old, hunk.removed) != _squeezed(now, hunk.added)
    ]
    if hunks and now.language:
        before, after = _loose(old), _loose(now)
        hunks = [hunk for hunk in hunks if hunk.removed & before or hunk.added & after]
    if hunks and write:
        hunks = _rested_on(hunks, old, write)
    if hunks and not (now.outline.damage or old.shapes([LOOSE]) == now.shapes([LOOSE]) != {}):
        yield from (about_lines(role, path, old, now, [hunk]) for hunk in hunks)


def in_numbering(scene: Scene, write: Write) -> Iterator[Finding]:
    """Lines that came or went above an edit, since the agent last saw the numbers that it uses."""
    sight, now = scene.sights.get(write.path), write.before
    if sight is None or not write.hunks:
        return
    if any(r.version == now.version and touches(write.hunks[0], r.rows) for r in sight.readings):
        return
    old = scene.content.source(sight.picture.version)
    above = [hunk for hunk in diff(old.lines, now.lines) if hunk.start < write.hunks[-1].end]
    if any(hunk.end != hunk.new_end for hunk in above[-1:]):
        yield about_lines(Role.SHIFTED, write.path, old, now, above)


def in_whole(scene: Scene, role: Role, path: str) -> Iterator[Finding]:
    """Every difference, seen or not, cosmetic or not: all that overwriting the file would undo."""
    sight, now = scene.sights.get(path), scene.now(path)
    if sight:
        old = scene.content.source(sight.picture.version)
    elif now and scene.worktree.differs(scene.start, scene.view, path):
        old = scene.worktree.source(scene.start, path)
    else:
        return
    if old.version != now.version and (hunks := diff(old.lines, now.lines)):
        yield about_lines(role, path, old, now, hunks)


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
    return carry(edited.declarations(removed(back)), back)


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
    loose = each(filled(lines, source.rows & ~owned))
    return rows_of(row for row in loose if not lines[row].lstrip().startswith(_COMMENTS))


def _squeezed(source: Source, rows: Rows) -> list[str]:
    return " ".join(pick(source.lines, rows)).split()
