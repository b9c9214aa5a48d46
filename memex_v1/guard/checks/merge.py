"""Check a merge that has not been made.

To ask what another branch will break in ours is to ask the guard's usual question of an agent that
has read our side, and finds the merge on its disk. So the same checks answer both.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from memex_v1.code.languages import language_of
from memex_v1.code.lines import diff, join, map_rows, merge, pick
from memex_v1.code.source import UNREAD, Source
from memex_v1.guard.checks.completeness import mark_matched, missing_members
from memex_v1.guard.checks.series import Side, taken
from memex_v1.guard.checks.uses import changed_uses
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import WorktreeFile, Write
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.snapshot.seen_file import SeenFile, SeenRows
from memex_v1.guard.snapshot.snapshot import Snapshot
from memex_v1.guard.verdict.finding import ChangeOrigin, CodeFinding, Role, Use
from memex_v1.repo.content import View
from memex_v1.repo.worktree import Worktree


class MergeContext(CheckContext):
    """A context whose snapshot is our side, and whose disk is the merge of both."""

    def __init__(
        self, worktree: Worktree, base: str, ours: View, theirs: View, among: Iterable[str]
    ) -> None:
        """Compare only those of their changed files that are `among` these."""
        self._base = View(base, "", {})
        self._their_paths = worktree.changed(self._base, theirs)
        seen = {}
        for path in filter(language_of, self._their_paths & set(among)):
            source = worktree.source(ours, path)
            whole = SeenRows(worktree.content.keep(source), source.rows)
            seen[path] = SeenFile(whole, whole)
        start = worktree.content.keep(ours)
        super().__init__(worktree, Snapshot("", start, start, "", seen))
        self._view, self._changed = theirs, seen.keys()

    def now(self, path: str) -> Source:
        if path not in self._sources:
            self._sources[path] = self._with_theirs(path, self.at_start(path))
        return self._sources[path]

    def _with_theirs(self, path: str, ours: Source) -> Source:
        """Merge their version into ours. Where the two conflict, ours stands: git will say so."""
        if path not in self._their_paths:
            return ours
        base, theirs = (self.worktree.source(view, path) for view in (self._base, self.view))
        if ours.version == base.version:
            return theirs
        if not (ours and theirs) or UNREAD in (base.format, ours.format, theirs.format):
            return ours
        text = join(merge(base.lines, ours.lines, theirs.lines))
        return self.content.share(Source(ours.format, text))

    def rebased(self, path: str, before: Source, after: Source) -> Grounding:
        """Return the grounding of a change of ours, made on top of theirs."""
        versions = self._with_theirs(path, before), self._with_theirs(path, after)
        return Grounding.of(Write.between(WorktreeFile(self.worktree, path), *versions))

    def clashes(self, groundings: Sequence[Grounding]) -> Iterator[CodeFinding]:
        """Yield their changes to what these changes of ours use or cover."""
        yield from mark_matched(self, groundings, changed_uses(self, groundings))
        yield from missing_members(self, groundings)

    def peek(self, path: str) -> Source:
        return self.now(path)

    def exists(self, path: str) -> bool:
        if path in self._their_paths:
            return bool(self.now(path))
        return self.worktree.holds(self.start, path)

    def entries(self, folder: str) -> Sequence[str]:
        sides = (self.worktree.entries(view, folder) for view in (self.start, self.view))
        prefix, changed = posixpath.join(folder, ""), self._their_paths
        names = {name for side in sides for name in side}
        return sorted(n for n in names if prefix + n not in changed or self.now(prefix + n))

    def mentioning(self, paths: Iterable[str], word: str) -> list[str]:
        return [path for path in paths if path in self.seen and word in self.now(path).text]

    def stale(self, paths: Iterable[str]) -> list[str]:
        return list(paths)

    def stale_with(self, word: str) -> list[str]:
        return [path for path in self.seen if word in self.at_start(path).text]


def as_unmerged(found: Iterable[CodeFinding], origin: ChangeOrigin) -> Iterator[CodeFinding]:
    """Keep a merge's findings that concern the edit's own lines, and mark them as not here yet."""
    for finding in found:
        if finding.role in (Role.USED, Role.COVERED, Role.CALLER):
            old, new = finding.old.interface, finding.new.interface
            yield replace(finding, role=Role.UNMERGED, old=old, new=new, origin=origin)


class UnfitUse(NamedTuple):
    """A use that one side added, of an interface that the other side changed."""

    path: str
    line: int
    scope: str
    finding: CodeFinding


def unfit_uses(worktree: Worktree, base: str, users: View, changers: View) -> Iterator[UnfitUse]:
    """Yield the new uses in one view that the other's changes may break."""
    start = View(base, "", {})
    context = MergeContext(worktree, base, users, changers, worktree.changed(start, changers))
    origin = ChangeOrigin("", base, changers.commit, changers.branch)
    yield from _taken_places(worktree, start, users, Side.of(worktree, changers, origin))
    if not context.changed:
        return
    for path in filter(language_of, sorted(worktree.changed(start, users))):
        before, after = (worktree.source(view, path) for view in (start, users))
        if not after or UNREAD in (before.format, after.format):
            continue
        merged = context.rebased(path, before, after)
        hunks = diff(merged.write.after.lines, after.lines)
        for finding in as_unmerged(context.clashes([merged]), origin):
            for use in finding.uses:
                if _was_updated(merged.write, use, before, finding):
                    continue
                line = map_rows(1 << use.line - 1, hunks).bit_length() or use.line
                yield UnfitUse(path, line, use.scope, finding)


def _taken_places(worktree: Worktree, base: View, ours: View, theirs: Side) -> Iterator[UnfitUse]:
    """Yield our new files that have the number or parent of one of theirs, each pair one way."""
    for path in sorted(worktree.changed(base, ours)):
        if worktree.holds(ours, path) and not worktree.holds(base, path):
            for finding in taken(worktree, path, worktree.source(ours, path), base, theirs):
                is_in_both = worktree.holds(ours, finding.path) or theirs.read(path)
                if finding.path < path and not is_in_both:
                    yield UnfitUse(path, 1, "", finding)


def _was_updated(merged: Write, use: Use, base: Source, finding: CodeFinding) -> bool:
    """Whether the side that made a change has rewritten this use too, so that git will ask."""
    rows = next((hunk.removed for hunk in merged.hunks if hunk.added >> use.line - 1 & 1), 0)
    if finding.new.path == use.path and finding.new.symbol:
        rows &= ~finding.new.symbol.rows  # the definition is no use of itself
    theirs = set(pick(merged.base.lines, rows)) - set(base.lines)
    symbols = filter(None, (finding.old.symbol, finding.new.symbol))
    names = {word for symbol in symbols for word in symbol.name.split(".")}
    return not names.isdisjoint(re.findall(r"\w+", " ".join(theirs)))
