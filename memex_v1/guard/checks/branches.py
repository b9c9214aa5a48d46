"""Find what other worktrees and the fetched upstream will mean for an edit, once they are merged.

Most branches have nothing to do with most edits, so each is asked the cheap questions first.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, takewhile

from memex_v1.code.changes import compare
from memex_v1.code.languages import language_of, related
from memex_v1.code.outline import Kind
from memex_v1.code.source import Source
from memex_v1.guard.checks.completeness import has_grown
from memex_v1.guard.checks.merge import MergeContext, as_unmerged
from memex_v1.guard.checks.new_callers import touched_interfaces, unseen_callers
from memex_v1.guard.checks.series import taken_elsewhere
from memex_v1.guard.checks.uses import changed_uses
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.verdict.finding import ChangeOrigin, CodeFinding
from memex_v1.repo.content import NO_VIEW, View
from memex_v1.repo.git import GitError
from memex_v1.repo.worktree import Worktree
from memex_v1.util.cache import Cache

_TIMEOUT = 0.5  # seconds, for work that is not cached yet; a later edit goes on with it
_MAX_FILES = 200  # changed files of one branch, where any of them may matter

_breaking: Cache[tuple[str, str], bool] = Cache(1_000)  # by the two versions of a file


def unmerged_changes(
    context: CheckContext, groundings: Sequence[Grounding], siblings: Sequence[Worktree]
) -> Iterator[CodeFinding]:
    """Yield the findings on other branches. It goes by the files that the edit's own check read."""
    with suppress(GitError, OSError):
        yield from taken_elsewhere(context, groundings, siblings)
        upstreams = context.worktree.git.upstreams(context.worktree.branch)
        code = [g for g in groundings if language_of(g.write.path)]
        if code and (upstreams or siblings):
            check = _BranchCheck(context, code)
            for commit, name in upstreams.items():
                yield from check.against(View(commit, name, {}))
            yield from check.against_worktrees(siblings)


class _BranchCheck:
    def __init__(self, context: CheckContext, groundings: Sequence[Grounding]) -> None:
        self.context, self.groundings, self.worktree = context, groundings, context.worktree
        self.deadline = time.monotonic() + _TIMEOUT
        self.head = self.worktree.git.resolve("HEAD")
        writes = [g.write for g in groundings]
        self.languages = set(filter(None, (w.before.language or w.after.language for w in writes)))
        # Files that the check did not read can matter too: they may define a name that needs no
        # import, or use one that the edit breaks.
        self.by_name = any(language.by_name for language in self.languages)
        self._consulted: dict[str, str] | None = None
        self._broken: set[str] | None = None

    @property
    def consulted(self) -> dict[str, str]:
        """The versions of the files that the edit's own check reads, if it is not skipped."""
        if self._consulted is None:
            context = self.context
            if not context.has_resolved:
                list(changed_uses(context, self.groundings))
            paths = {*context.consulted, *(g.write.path for g in self.groundings)}
            self._consulted = {
                path: context.now(path).version for path in filter(language_of, paths)
            }
        return self._consulted

    @property
    def broken(self) -> set[str]:
        if self._broken is None:
            self._broken = {name for g in self.groundings for name in _names_broken_by(g.write)}
        return self._broken

    def against_worktrees(self, siblings: Sequence[Worktree]) -> Iterator[CodeFinding]:
        deadline = self.deadline - 2 * self.worktree.status_seconds
        for other in siblings:
            if not (self.by_name or self.broken or self._changed_a_consulted_file(other)):
                continue
            is_ready = other.tracker.is_watching and other.last_view is not NO_VIEW
            if is_ready or time.monotonic() < deadline:  # advice must not cost the verdict its time
                yield from self.against(other.view(), str(other.root))

    def _changed_a_consulted_file(self, other: Worktree) -> bool:
        """Answer without a view of the other worktree, which can cost a `git status`."""
        differing = other.tracker.outdated(self.consulted)
        base = differing and self.worktree.git.merge_base(self.head, other.git.resolve("HEAD"))
        return bool(base) and any(
            other.version(path) != self.worktree.committed(str(base), path).version
            for path in differing
        )

    def against(self, theirs: View, root: str = "") -> Iterator[CodeFinding]:
        worktree, source = self.worktree, self.worktree.source
        base = View(worktree.git.merge_base(self.head, theirs.commit), "", {})
        changed = worktree.changed(base, theirs) if base.commit else frozenset()
        if not any(map(language_of, changed)):
            return
        relevant = (p for p in changed if any(related(p, language) for language in self.languages))
        searched = list(islice(relevant, _MAX_FILES)) if self.by_name or self.broken else []
        consulted = [path for path in self.consulted if path in changed]
        suspects = [*consulted, *self._mentioning_uses(base, searched)]
        in_time = takewhile(lambda _: time.monotonic() < self.deadline, suspects)
        changers = [p for p in in_time if _may_break(source(base, p), source(theirs, p))]
        users = [p for p in searched if any(n in source(theirs, p).text for n in self.broken)]
        if not (changers or users) or self.context.view is NO_VIEW:
            return
        among = [*consulted, *changers, *users]
        merge = MergeContext(worktree, base.commit, self.context.view, theirs, among)
        groundings = [
            merge.rebased(g.write.path, g.write.base, g.write.after)
            if g.write.path in changed
            else g
            for g in self.groundings
        ]
        branch = theirs.branch if theirs.branch != "(detached)" else root
        origin = ChangeOrigin(root, base.commit, theirs.commit, branch)
        if changers:
            yield from as_unmerged(merge.clashes(groundings), origin)
        if users:
            for grounding in groundings:
                yield from as_unmerged(unseen_callers(merge, grounding.write), origin)

    def _mentioning_uses(self, base: View, paths: Sequence[str]) -> list[str]:
        if not self.by_name:
            return []
        names = {reference.chain[-1] for g in self.groundings for _, reference in g.references}
        return [p for p in paths if any(n in self.worktree.source(base, p).text for n in names)]


def _names_broken_by(write: Write) -> Iterator[str]:
    """Yield the names that a write breaks, and their classes', by which constructors are called."""
    if touched := [symbol.name for symbol in touched_interfaces(write)]:
        for name, change in compare(write.before, write.after, touched).items():
            if change.breaks:
                yield from name.split(".")[-2:]


def _may_break(old: Source, new: Source) -> bool:
    """Whether an interface broke, an import changed, or a class or another set got a member."""
    known = _breaking.get((old.version, new.version))
    if known is None:
        before, after = old.outline.symbols, new.outline.symbols
        changes = compare(old, new, before).items()
        known = any(c.breaks or before[name].kind is Kind.IMPORT for name, c in changes) or any(
            symbol.parent in before for name, symbol in after.items() if name not in before
        )
        known = known or has_grown(old, new)
    return _breaking.add((old.version, new.version), known)
