"""A finding is one difference between what the agent has in mind and what is there."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from memex_v1.code.changes import Change, compare, compare_shapes, find_heir
from memex_v1.code.digests import digest
from memex_v1.code.fitting import Defined, still_fits
from memex_v1.code.lines import Hunk, Rows, diff, each, filled, pick, span
from memex_v1.code.outline import Kind, Reference, Symbol
from memex_v1.code.resolve import Target
from memex_v1.code.source import MISSING, UNREAD, Source
from memex_v1.guard.ledger import Writing
from memex_v1.guard.policy import Extent, Role, Verdict, judge
from memex_v1.guard.recall import Belief
from memex_v1.guard.scene import Scene
from memex_v1.knowledge.packet import Item


class Passage(NamedTuple):
    """Some rows of one version of a file."""

    path: str
    source: Source
    rows: Rows
    symbol: Symbol | None = None

    @property
    def lines(self) -> list[str]:
        return pick(self.source.lines, self.rows)


class Origin(NamedTuple):
    """Where a change was made: between two commits, or in a worktree on top of the second."""

    root: str
    start: str
    head: str
    branch: str = ""


@dataclass
class Finding:
    role: Role
    extent: Extent
    change: Change
    old: Passage
    new: Passage  # elsewhere, if the symbol moved
    verdict: Verdict
    remark: str = ""  # what to say of it, where the change does not tell
    origin: Origin | None = None  # if the new passage is not in this worktree, or no longer
    author: Writing | None = None  # if it is known without a search
    facts: tuple[Item, ...] = ()  # if it is about a fact and not code: that, then its successor

    @property
    def teaches(self) -> bool:
        """Whether its notice shows the file as it is. If not, the agent has only been told."""
        return self.origin is None and not self.role.is_sweep and not self.facts

    @property
    def path(self) -> str:
        return self.old.path

    @property
    def name(self) -> str:
        return self.old.symbol.name if self.old.symbol else ""

    def spares(self, source: Source, use: Reference, around: Rows) -> bool:
        """Whether the change is to a part of the interface that this use does not touch."""
        old, new = self.old, self.new
        if self.change is not Change.INTERFACE or old.symbol is None or new.symbol is None:
            return False
        sides = Defined(old.source, old.symbol), Defined(new.source, new.symbol)
        return still_fits(source, use, around, *sides)

    @property
    def key(self) -> str:
        """What the finding is about, within its file."""
        if self.facts:
            return self.facts[0].fact
        if not self.teaches:
            return f"{self.role.name}:{self.digest}"
        return self.name or f"{self.role is Role.CALLER}:{self.digest}"

    @property
    def digest(self) -> str:
        """Tells this change from a further one."""
        symbol = self.new.symbol if self.teaches else None
        shape = self.new.source.shapes([symbol.name]) if symbol else {}
        state = [s.digest for s in shape.values()] or self.new.lines or self.old.lines
        return digest([self.new.path, state], size=6)

    @property
    def rank(self) -> tuple[int, bool, Role, int, str, int]:
        row = (self.old.rows & -self.old.rows).bit_length()
        return -self.verdict, not self.change.breaks, self.role, self.change.value, self.path, row


def about_symbol(
    scene: Scene, role: Role, path: str, belief: Belief, successor: Target | None = None
) -> Finding | None:
    """How a symbol differs now. `successor` is what its name leads to, if that is another."""
    old, was, now = belief.source, belief.symbol, scene.now(path)
    if UNREAD in (old.format, now.format):
        return None
    heir: Symbol | None
    if successor:
        new_path, heir = successor.path, successor.symbol
        shapes = old.shapes([was.name]), scene.now(new_path).shapes([heir.name])
        if not all(shapes):
            return None
        change = compare_shapes(was, shapes[0][was.name], heir, shapes[1][heir.name])
        if change is Change.EXTENDED and heir.leaf != was.leaf:
            change = Change.BODY
    else:
        change = compare(old, now, [was.name]).get(was.name)
        new_path, heir = path, now.outline.symbols.get(was.name) if change else None
        if change is Change.REMOVED:
            change, new_path, heir = _whereabouts(scene, path, belief)
    if change is None:
        return None
    new = scene.now(new_path)
    before = Passage(path, old, old.outline.own_rows(was), was)
    after = Passage(new_path, new, new.outline.own_rows(heir) if heir else 0, heir)
    extent = _extent(belief, before, after)
    verdict = judge(role, extent, change)
    if heir is None or (extent is not Extent.BODY and role is not Role.REPLACED):
        before, after = interface_of(before), interface_of(after)
    return Finding(role, extent, change, before, after, verdict) if verdict > Verdict.PASS else None


def _whereabouts(scene: Scene, path: str, belief: Belief) -> tuple[Change, str, Symbol | None]:
    """Where a symbol that left its place has gone."""
    was = belief.symbol
    if was.kind is Kind.IMPORT:
        return Change.REMOVED, path, None
    heir = find_heir(belief.source, was, scene.now(path))
    if heir is None or heir[0] is Change.RENAMED:
        for other in scene.mentioning(sorted(scene.moved - {path}), was.leaf)[:20]:
            found = scene.now(other).outline.symbols.get(was.name)
            first = scene.worktree.source(scene.start, other).outline.symbols.get(was.name)
            if found and found.kind is was.kind and not (first and first.kind is was.kind):
                return Change.MOVED, other, found
    return (heir[0], path, heir[1]) if heir else (Change.REMOVED, path, None)


def _extent(belief: Belief, before: Passage, after: Passage) -> Extent:
    if not belief.seen:
        return Extent.USE
    if not filled(before.source.lines, before.rows & ~belief.seen):
        return Extent.BODY
    body, rows = belief.seen & ~belief.symbol.signature, each(before.rows)
    for hunk in diff(before.lines, after.lines) if body else ():
        reached = rows[hunk.start : hunk.end] or rows[max(hunk.start - 1, 0) : hunk.start + 1]
        if (any if hunk.removed else all)(body >> row & 1 for row in reached):
            return Extent.BODY
    return Extent.SIGNATURE


def interface_of(passage: Passage) -> Passage:
    """A function's signature; all of anything else, since its fields or value are its interface."""
    symbol = passage.symbol
    return (
        passage._replace(rows=symbol.signature)
        if symbol and symbol.kind is Kind.FUNCTION
        else passage
    )


def as_removal(finding: Finding, now: Source) -> Finding:
    """A move to a place that may not be spoken of."""
    gone = Passage(finding.path, now, 0)
    return replace(finding, change=Change.REMOVED, old=interface_of(finding.old), new=gone)


def about_lines(role: Role, path: str, old: Source, new: Source, hunks: Sequence[Hunk]) -> Finding:
    """Changed lines, each run with a line on either side to place it."""
    before = after = 0
    for start, end, new_start, new_end in hunks:
        before |= span(max(start - 1, 0), end + 1) & old.rows
        after |= span(max(new_start - 1, 0), new_end + 1) & new.rows
    change = Change.BODY if new is not MISSING else Change.REMOVED
    verdict = judge(role, Extent.BODY, change)
    passages = Passage(path, old, before), Passage(path, new, after)
    return Finding(role, Extent.BODY, change, *passages, verdict)


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Most relevant first, without those that another one shows too."""
    kept: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=lambda f: (-f.verdict, -f.old.rows.bit_count(), f.rank)):
        others = kept.setdefault(finding.path, [])
        if not any(_covers(other, finding) for other in others):
            others.append(finding)
    return sorted((f for findings in kept.values() for f in findings), key=lambda f: f.rank)


def _covers(outer: Finding, inner: Finding) -> bool:
    if not (outer.teaches and inner.teaches):
        return outer.key == inner.key
    if outer.name and outer.name == inner.name:
        return not inner.new.rows & ~outer.new.rows
    if inner.change in (Change.RENAMED, Change.MOVED) or not inner.new.rows:
        return False  # it says something that the other's lines do not
    return outer.new.path == inner.new.path and not inner.new.rows & ~outer.new.rows
