"""Before the merge: what other worktrees and the fetched upstream mean for an edit.

Most branches have nothing to do with most edits, so each is asked the cheap questions first.
"""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, takewhile

from memex_v1.code.changes import compare
from memex_v1.code.languages import language_of, related
from memex_v1.code.outline import Kind
from memex_v1.code.source import Source
from memex_v1.guard.checks import new_callers
from memex_v1.guard.checks.edit import check_uses
from memex_v1.guard.checks.merge import MergeContext, clashes
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.verdict.finding import ChangeOrigin, Finding
from memex_v1.repo.content import NO_VIEW, View
from memex_v1.repo.git import GitError
from memex_v1.repo.worktree import Worktree
from memex_v1.util.cache import Cache

_PATIENCE = 0.5  # seconds, for work that is not cached yet; a later edit goes on with it
_SEARCHED = 200  # changed files of one branch, where any of them may matter

_breaking: Cache[tuple[str, str], bool] = Cache(1_000)  # by the two versions of a file


def unmerged(
    context: CheckContext, groundings: Sequence[Grounding], siblings: Sequence[Worktree]
) -> Iterator[Finding]:
    """To be asked after the edit's own check, which tells the files that it rests on."""
    with suppress(GitError, OSError):
        upstreams = context.worktree.git.upstreams(context.worktree.branch)
        code = [g for g in groundings if language_of(g.write.path)]
        if code and (upstreams or siblings):
            question = _Question(context, code)
            for commit, name in upstreams.items():
                yield from question.about(View(commit, name, {}))
            yield from question.about_worktrees(siblings)


class _Question:
    def __init__(self, context: CheckContext, groundings: Sequence[Grounding]) -> None:
        self.context, self.groundings, self.worktree = context, groundings, context.worktree
        self.until = time.monotonic() + _PATIENCE
        self.head = self.worktree.git.resolve("HEAD")
        writes = [g.write for g in groundings]
        paths = filter(language_of, {*context.consulted, *(write.path for write in writes)})
        self.grounds = {path: context.now(path).version for path in paths}
        self.languages = {
            language for w in writes if (language := w.before.language or w.after.language)
        }
        # Files that the check did not read can matter too: they may define a name that needs no
        # import, or use one that the edit breaks.
        self.by_name = any(language.by_name for language in self.languages)
        self.broken = {name for write in writes for name in _names_broken_by(write)}

    def about_worktrees(self, siblings: Sequence[Worktree]) -> Iterator[Finding]:
        until = self.until - 2 * self.worktree.status_seconds
        for other in siblings:
            if not (self.by_name or self.broken or self._touches_grounds(other)):
                continue
            is_ready = other.tracker.is_watching and other.last_view is not NO_VIEW
            if is_ready or time.monotonic() < until:  # advice must not cost the verdict its time
                yield from self.about(other.view(), str(other.root))

    def _touches_grounds(self, other: Worktree) -> bool:
        """Asked without a view, which can cost a `git status`."""
        differing = other.tracker.outdated(self.grounds)
        base = differing and self.worktree.git.merge_base(self.head, other.git.resolve("HEAD"))
        return bool(base) and any(
            other.version(path) != self.worktree.committed(str(base), path).version
            for path in differing
        )

    def about(self, theirs: View, root: str = "") -> Iterator[Finding]:
        worktree, source = self.worktree, self.worktree.source
        base = View(worktree.git.merge_base(self.head, theirs.commit), "", {})
        changed = worktree.changed(base, theirs) if base.commit else frozenset()
        kindred = (p for p in changed if any(related(p, language) for language in self.languages))
        searched = list(islice(kindred, _SEARCHED)) if self.by_name or self.broken else []
        grounds = [path for path in self.grounds if path in changed]
        suspects = [*grounds, *self._mentioning_uses(base, searched)]
        in_time = takewhile(lambda _: time.monotonic() < self.until, suspects)
        changers = [p for p in in_time if _may_break(source(base, p), source(theirs, p))]
        users = [p for p in searched if any(n in source(theirs, p).text for n in self.broken)]
        if not (changers or users) or self.context.view is NO_VIEW:
            return
        merge = MergeContext(
            worktree, base.commit, self.context.view, theirs, [*grounds, *changers, *users]
        )
        groundings = [
            Grounding.of(merge.after(g.write.path, g.write.base, g.write.after))
            if g.write.path in changed
            else g
            for g in self.groundings
        ]
        branch = theirs.branch if theirs.branch != "(detached)" else root
        origin = ChangeOrigin(root, base.commit, theirs.commit, branch)
        yield from clashes(check_uses(merge, groundings) if changers else (), origin)
        for each in groundings if users else ():
            yield from clashes(new_callers.unseen_callers(merge, each.write), origin)

    def _mentioning_uses(self, base: View, paths: Sequence[str]) -> list[str]:
        if not self.by_name:
            return []
        names = {reference.chain[-1] for g in self.groundings for _, reference in g.references}
        return [p for p in paths if any(n in self.worktree.source(base, p).text for n in names)]


def _names_broken_by(write: Write) -> Iterator[str]:
    """With their classes, since a constructor is used under the name of its class."""
    touched = [symbol.name for symbol in new_callers.touched_interfaces(write)]
    for name, change in compare(write.before, write.after, touched).items() if touched else ():
        if change.breaks:
            yield from name.split(".")[-2:]


def _may_break(old: Source, new: Source) -> bool:
    """A changed import may lead elsewhere, and a new member may be a first constructor."""
    known = _breaking.get((old.version, new.version))
    if known is None:
        before, after = old.outline.symbols, new.outline.symbols
        changes = compare(old, new, before).items()
        known = any(c.breaks or before[name].kind is Kind.IMPORT for name, c in changes) or any(
            symbol.parent in before for name, symbol in after.items() if name not in before
        )
    return _breaking.add((old.version, new.version), known)
