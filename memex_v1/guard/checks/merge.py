"""A merge that has not been made, as a scene.

To ask what another branch will break in ours is to ask the guard's usual question of an agent that
has read our side, and finds the merge on its disk. So the same grounding answers both.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from memex_v1.code.languages import language_of
from memex_v1.code.lines import diff, join, map_rows, merge
from memex_v1.code.outline import Reference
from memex_v1.code.source import UNREAD, Source
from memex_v1.guard.checks.edit import check_each_use
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import WorktreeFile, Write
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.snapshot.seen_file import SeenFile, SeenRows
from memex_v1.guard.snapshot.snapshot import Snapshot
from memex_v1.guard.verdict.finding import ChangeOrigin, Extent, Finding, Role, interface_of
from memex_v1.guard.verdict.policy import judge
from memex_v1.repo.content import View
from memex_v1.repo.worktree import Worktree


class MergeContext(CheckContext):
    def __init__(
        self, worktree: Worktree, base: str, ours: View, theirs: View, among: Iterable[str]
    ) -> None:
        """Of the files that they changed, only those `among` these are compared."""
        self._base, self._theirs = View(base, "", {}), theirs
        self._their_paths = worktree.changed(self._base, theirs)
        seen_files = {}
        for path in filter(language_of, self._their_paths & set(among)):
            source = worktree.source(ours, path)
            whole = SeenRows(worktree.content.keep(source), source.rows)
            seen_files[path] = SeenFile(whole, whole)
        start = worktree.content.keep(ours)
        super().__init__(worktree, Snapshot("", start, start, "", seen_files))
        self._merged: dict[str, Source] = {}

    def now(self, path: str) -> Source:
        if path not in self._merged:
            self._merged[path] = self._with_theirs(path, self.worktree.source(self.start, path))
        return self._merged[path]

    def _with_theirs(self, path: str, ours: Source) -> Source:
        """Where the two sides conflict, git will say so, and ours stands."""
        if path not in self._their_paths:
            return ours
        base, theirs = (self.worktree.source(view, path) for view in (self._base, self._theirs))
        if ours.version == base.version:
            return theirs
        if not (ours and theirs) or UNREAD in (base.format, ours.format, theirs.format):
            return ours
        text = join(merge(base.lines, ours.lines, theirs.lines))
        return self.content.share(Source(ours.format, text))

    def after(self, path: str, before: Source, after: Source) -> Write:
        """A change of ours, made on top of theirs."""
        place, base = WorktreeFile(self.worktree, path), self._with_theirs(path, before)
        return Write(place, base, place, base).ending_in(self._with_theirs(path, after))

    def exists(self, path: str) -> bool:
        if path in self._their_paths:
            return bool(self.now(path))
        return self.worktree.holds(self.start, path)

    def entries(self, folder: str) -> Sequence[str]:
        sides = (self.worktree.entries(view, folder) for view in (self.start, self._theirs))
        prefix, changed = posixpath.join(folder, ""), self._their_paths
        names = {name for side in sides for name in side}
        return sorted(n for n in names if prefix + n not in changed or self.now(prefix + n))

    def mentioning(self, paths: Iterable[str], word: str) -> list[str]:
        return [path for path in paths if path in self.seen_files and word in self.now(path).text]

    @property
    def view(self) -> View:
        return self._theirs

    @property
    def changed_paths(self) -> Set[str]:
        return self.seen_files.keys()

    def may_have_seen(self, word: str) -> bool:
        return bool(self.stale_with(word))

    def stale_with(self, word: str) -> list[str]:
        return [p for p in self.seen_files if word in self.worktree.source(self.start, p).text]


def clashes(found: Iterable[Finding], origin: ChangeOrigin) -> Iterator[Finding]:
    """Those of a merge's findings that break a use which the edit itself makes, or must serve."""
    for finding in found:
        if finding.change.breaks and finding.role in (Role.USED, Role.CALLER):
            yield replace(
                finding,
                role=Role.UNMERGED,
                extent=Extent.USE,
                old=interface_of(finding.old),
                new=interface_of(finding.new),
                verdict=judge(Role.UNMERGED, Extent.USE, finding.change),
                origin=origin,
            )


class BrokenUse(NamedTuple):
    """A use that one side added, of an interface that the other side changed."""

    path: str
    line: int
    scope: str
    finding: Finding


def broken_uses(worktree: Worktree, base: str, users: View, changers: View) -> Iterator[BrokenUse]:
    """One half of a merge's trouble. The other half has the two views swapped.

    An agent is told of any change that can break a use, as it is still writing. Here the uses are
    written and a finding fails a build, so those that still fit are left out.
    """
    start = View(base, "", {})
    context = MergeContext(worktree, base, users, changers, worktree.changed(start, changers))
    origin = ChangeOrigin("", base, changers.commit, changers.branch)
    for path in filter(
        language_of, sorted(worktree.changed(start, users)) if context.changed_paths else ()
    ):
        before, after = (worktree.source(view, path) for view in (start, users))
        if not after or UNREAD in (before.format, after.format):
            continue
        whole = Grounding.of(context.after(path, before, after))
        for reference, found in check_each_use(context, [whole]):
            for finding in clashes([found], origin):
                for use in whole.misfits(Role.USED, reference, finding):
                    yield BrokenUse(path, _line_in(after, whole, use), use.scope, finding)


def _line_in(ours: Source, merged: Grounding, reference: Reference) -> int:
    hunks = diff(merged.write.after.lines, ours.lines)
    return map_rows(1 << reference.start, hunks).bit_length() or reference.start + 1
