"""What differs in one file from what the agent saw of it."""

from __future__ import annotations

from collections.abc import Iterator

from memex_v1.code.changes import compare
from memex_v1.code.lines import Hunk, Rows, diff, filled, pick, rows_of
from memex_v1.code.source import LOOSE, UNREAD, Source
from memex_v1.guard.draft import Write
from memex_v1.guard.findings import Finding, about_lines, about_symbol
from memex_v1.guard.picture import touches
from memex_v1.guard.policy import Role
from memex_v1.guard.recall import definition_seen
from memex_v1.guard.scene import Scene


def in_symbols(scene: Scene, role: Role, path: str) -> Iterator[Finding]:
    sight = scene.sights[path]
    for copy, names in sight.known(scene.content).items():
        for name in compare(scene.content.source(copy.version), scene.now(path), names):
            belief = definition_seen(scene, path, name)
            if belief and (finding := about_symbol(scene, role, path, belief)):
                yield finding


def in_loose_lines(scene: Scene, role: Role, path: str, within: Rows = -1) -> Iterator[Finding]:
    """Changes to seen lines that belong to no symbol, which in plain text is all of them."""
    sight, now = scene.sights.get(path), scene.now(path)
    if sight is None or sight.picture.version == now.version or now.format == UNREAD:
        return
    old = scene.content.source(sight.picture.version)
    hunks = [
        hunk
        for hunk in diff(old.lines, now.lines)
        if touches(hunk, sight.picture.seen) and (within == -1 or _reaches(hunk, within))
    ]
    if hunks and now.language:
        if now.outline.damage or old.shapes([LOOSE]) == now.shapes([LOOSE]) != {}:
            return
        before, after = _loose(old), _loose(now)
        hunks = [hunk for hunk in hunks if hunk.removed & before or hunk.added & after]
    for hunk in hunks:
        if _squeezed(old, hunk.removed) != _squeezed(now, hunk.added):
            yield about_lines(role, path, old, now, [hunk])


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


def _reaches(hunk: Hunk, rows: Rows) -> bool:
    """A removal counts when the rows on both sides of it are replaced."""
    around = 3 << hunk.new_start >> 1
    return bool(hunk.added & rows) if hunk.added else rows & around == around


def _loose(source: Source) -> Rows:
    owned = rows_of(
        row for s in source.outline.symbols.values() for a, _, b in s.spans for row in range(a, b)
    )
    return filled(source.lines, source.rows & ~owned)


def _squeezed(source: Source, rows: Rows) -> list[str]:
    return " ".join(pick(source.lines, rows)).split()
