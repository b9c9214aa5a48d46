"""Before the merge: what other worktrees and the fetched upstream mean for an edit."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice

from memex_v1.code.changes import compare
from memex_v1.code.languages import language_of, related
from memex_v1.guard import callers, grounding
from memex_v1.guard.findings import Finding, Origin
from memex_v1.guard.grounding import Grounding
from memex_v1.guard.merge import Merge, clashes
from memex_v1.guard.scene import Scene
from memex_v1.repo.content import NO_VIEW, View
from memex_v1.repo.git import GitError
from memex_v1.repo.worktree import Worktree

_SEARCHED = 200  # changed files of one branch, where any of them may matter


def unmerged(
    scene: Scene, groundings: Sequence[Grounding], siblings: Sequence[Worktree]
) -> Iterator[Finding]:
    """To be asked after the edit's own check, which tells the files that it rests on."""
    groundings = [g for g in groundings if g.write.after.language or g.write.before.language]
    with suppress(GitError, OSError):
        if groundings:
            yield from _Question(scene, groundings).ask(siblings)


class _Question:
    def __init__(self, scene: Scene, groundings: Sequence[Grounding]) -> None:
        self.scene, self.groundings, self.git = scene, groundings, scene.worktree.git
        self.grounds: Mapping[str, str] = {
            path: scene.now(path).version
            for path in {*scene.consulted, *(g.write.path for g in groundings)}
            if language_of(path)
        }

    def ask(self, siblings: Sequence[Worktree]) -> Iterator[Finding]:
        upstreams = self.git.upstreams(self.scene.worktree.branch)
        if not upstreams and not siblings:
            return
        head, is_open = self.git.resolve("HEAD"), self._is_open()
        for commit, upstream in upstreams.items():
            base = self.git.merge_base(head, commit)
            changed = self.git.changed(base, commit) if base else frozenset()
            if changed and (is_open or not changed.isdisjoint(self.grounds)):
                yield from self._against(View(commit, upstream, {}), base, "", is_open)
        for other in siblings:
            # A view can cost a `git status`, so first see whether any of our files is touched.
            differing = other.tracker.outdated(self.grounds)
            if not differing and not is_open:
                continue
            base = self.git.merge_base(head, other.git.resolve("HEAD"))
            was = self.scene.worktree.committed
            if base and (
                is_open or any(other.version(p) != was(base, p).version for p in differing)
            ):
                yield from self._against(other.view(), base, str(other.root), is_open)

    def _is_open(self) -> bool:
        """Whether files that the check did not read can matter: they may use what it changes."""
        for write in (g.write for g in self.groundings):
            language = write.before.language or write.after.language
            names = [symbol.name for symbol in callers.touched_interfaces(write)]
            changes = compare(write.before, write.after, names) if names else {}
            if (language and language.by_name) or any(c.breaks for c in changes.values()):
                return True
        return False

    def _against(self, theirs: View, base: str, root: str, is_open: bool) -> Iterator[Finding]:
        worktree, ours = self.scene.worktree, self.scene.view
        if NO_VIEW in (ours, theirs):
            return
        writes = [g.write for g in self.groundings]
        changed = sorted(worktree.changed(View(base, "", {}), theirs)) if is_open else ()
        languages = {
            language for w in writes if (language := w.before.language or w.after.language)
        }
        kindred = (p for p in changed if any(related(p, language) for language in languages))
        merge = Merge(worktree, base, ours, theirs, [*self.grounds, *islice(kindred, _SEARCHED)])
        groundings = [
            Grounding.of(merge.after(g.write.path, g.write.base, g.write.after))
            if g.write.path in merge.moved
            else g
            for g in self.groundings
        ]
        found = chain(
            grounding.check_uses(merge, groundings),
            *(callers.newcomers(merge, g.write) for g in groundings),
        )
        branch = theirs.branch if theirs.branch != "(detached)" else ""
        yield from clashes(found, Origin(root, base, theirs.commit, branch or root))
