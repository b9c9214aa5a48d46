"""Find the file that took a new file's place in a series: its number, or its parent in a chain."""

import posixpath
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

from memex_v1.code import quoting, series
from memex_v1.code.changes import Change
from memex_v1.code.source import MISSING, Source
from memex_v1.guard.checks.ownership import Ownership
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.history.write_log import WRITTEN
from memex_v1.guard.verdict.finding import ChangeOrigin, CodeFinding, Extent, Region, Role
from memex_v1.knowledge.model.paths import is_prose
from memex_v1.repo.content import NO_VIEW, View
from memex_v1.repo.worktree import Worktree

_MAX_READ = 200  # files of one folder, the last by name


class Side(NamedTuple):
    """The files among which others may have added to a series."""

    entries: Callable[[str], Sequence[str]]
    read: Callable[[str], Source]
    origin: ChangeOrigin

    @classmethod
    def of(cls, worktree: Worktree, view: View, origin: ChangeOrigin) -> Self:
        return cls(partial(worktree.entries, view), partial(worktree.source, view), origin)


def series_writes(groundings: Sequence[Grounding]) -> list[Write]:
    """Return the writes that create a file with a number or a parent."""
    created = (g.write for g in groundings if g.write.after and not g.write.before)
    return [w for w in created if _numbered_part(w.path) or _parents(w.path, w.after)]


def taken_here(
    context: CheckContext, ownership: Ownership, groundings: Sequence[Grounding]
) -> Iterator[CodeFinding]:
    """Yield the files that took the place of a new one in this worktree, during the session."""
    writes, worktree = series_writes(groundings), context.worktree
    if not writes or NO_VIEW.id in (context.start.id, context.view.id):
        return
    origin = ChangeOrigin(str(worktree.root), context.start.commit, context.view.commit)
    side = Side(context.entries, context.peek, origin)
    for finding in _unseen(context, groundings, context.start, side):
        is_own = ownership.writes(finding.path, WRITTEN, alone=True)
        if not is_own and not worktree.ignored([finding.path]):
            yield finding


def taken_elsewhere(
    context: CheckContext, groundings: Sequence[Grounding], siblings: Sequence[Worktree]
) -> Iterator[CodeFinding]:
    """Yield the files that took the place of a new one in another worktree, or upstream."""
    if not series_writes(groundings):
        return
    worktree, git = context.worktree, context.worktree.git
    head, found = git.resolve("HEAD"), set()
    tips = [
        (other.git.resolve("HEAD"), other.branch or str(other.root), other) for other in siblings
    ]
    upstreams = [(commit, name, None) for commit, name in git.upstreams(worktree.branch).items()]
    for commit, branch, other in (*tips, *upstreams):
        base = View(git.merge_base(head, commit), "", {})
        origin = ChangeOrigin(str(other.root) if other else "", base.commit, commit, branch)
        side = Side.of(worktree, View(commit, branch, {}), origin)
        if other:
            side = Side(other.disk.entries, other.read, origin)
        for finding in _unseen(context, groundings, base, side) if base.commit else ():
            if finding.path not in found and not context.exists(finding.path):
                found.add(finding.path)
                yield finding


def _unseen(
    context: CheckContext, groundings: Sequence[Grounding], base: View, side: Side
) -> Iterator[CodeFinding]:
    """Yield the files that a side has added since `base` in a new file's place, and not shown."""
    written = {g.write.path for g in groundings}
    for write in series_writes(groundings):
        for finding in taken(context.worktree, write.path, write.after, base, side):
            seen = context.seen.get(finding.path)
            if finding.path not in written and not (seen and seen.latest.rows):
                last = _last(context.worktree, finding.path, base, side)
                ending = f"{finding.remark}; the series now ends with {quoting.name(last)}"
                yield finding if finding.path.startswith(last) else replace(finding, remark=ending)


def _last(worktree: Worktree, path: str, base: View, side: Side) -> str:
    """Return the last step of a file's series: the end of its chain, or else the highest number."""
    if _parents(path, side.read(path)) or not (part := _numbered_part(path)):
        folder = posixpath.dirname(path)
        added = _alike(path, set(side.entries(folder)).difference(worktree.entries(base, folder)))
        children = {parent: each for each in added for parent in _parents(each, side.read(each))}
        for _ in added:  # a chain that loops ends too
            ids = series.ids_of(posixpath.basename(path), side.read(path).text)
            path = next((children.pop(id) for id in ids if id in children), path)
        return path
    folder, name = posixpath.split(part)
    return posixpath.join(folder, series.highest(name, side.entries(folder)))


def taken(
    worktree: Worktree, path: str, source: Source, base: View, side: Side
) -> Iterator[CodeFinding]:
    """Yield the files that a side has added since `base`, with the number or parent of `path`."""
    found = dict(_with_number(worktree, path, base, side))
    for other, remark in dict(_with_parent(worktree, path, source, base, side)).items():
        found[other] = f"{found[other]} and {remark}" if other in found else remark
    for other, remark in found.items():
        old, new = Region(other, MISSING, 0), Region(other, side.read(other), 0)
        yield CodeFinding(
            Role.TAKEN, old, new, Change.INTERFACE, Extent.USE, remark=remark, origin=side.origin
        )


def _numbered_part(path: str) -> str:
    """Return the path of a numbered file, or else of the numbered folder that it is in."""
    folder = posixpath.dirname(path)
    parts = () if folder.endswith(".d") else (path, folder)  # in `conf.d`, numbers are priorities
    return next((part for part in parts if series.numbered(posixpath.basename(part))), "")


def _parents(path: str, source: Source) -> dict[str, bool]:
    """Return the parents that a file may name. Pages and tasks share theirs, and are no chain."""
    is_migration = "migrat" in posixpath.dirname(path).lower() and not is_prose(path)
    named = series.parents(source.text)
    return {parent: is_sure for parent, is_sure in named.items() if is_sure or is_migration}


def _with_number(
    worktree: Worktree, path: str, base: View, side: Side
) -> Iterator[tuple[str, str]]:
    if not (part := _numbered_part(path)):
        return
    folder, name = posixpath.split(part)
    for other, number in series.with_same_number(
        name, worktree.entries(base, folder), side.entries(folder)
    ):
        other = posixpath.join(folder, other)
        inside = side.entries(other) if part != path else ()
        yield posixpath.join(other, *inside[:1]), f"took the number {number}"


def _with_parent(
    worktree: Worktree, path: str, source: Source, base: View, side: Side
) -> Iterator[tuple[str, str]]:
    folder, name = posixpath.split(path)
    if not (named := _parents(path, source)):
        return
    known, there = worktree.entries(base, folder), side.entries(folder)
    parents = series.among(named, [*known, *there])
    for other in _alike(path, set(there).difference(known, [name])) if parents else ():
        text = side.read(other).text
        if not named.keys().isdisjoint(series.ids_of(posixpath.basename(other), text)):
            continue  # the new file follows it, or merges it
        for parent in sorted(parents & series.parents(text).keys()):
            earlier = (worktree.source(base, each).text for each in _alike(path, known))
            if not any(parent in each and parent in series.parents(each) for each in earlier):
                yield other, f"already follows {quoting.name(parent)}"


def _alike(path: str, names: Collection[str]) -> list[str]:
    """Return the paths of those of `names` that have the folder and the extension of `path`."""
    folder, extension = posixpath.dirname(path), posixpath.splitext(path)[1]
    alike = sorted(name for name in names if posixpath.splitext(name)[1] == extension)
    return [posixpath.join(folder, name) for name in alike[-_MAX_READ:]]
