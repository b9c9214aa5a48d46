"""What happened to a worktree's branch, index and stash while a call ran."""

import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from memex_v1.code.source import Source
from memex_v1.guard.grounding.effect import Removal, Way
from memex_v1.guard.grounding.observation import WorktreeState
from memex_v1.guard.grounding.removals import RemovalFinder
from memex_v1.guard.grounding.rewrites import dropped_commits
from memex_v1.guard.handlers.hook import Hook
from memex_v1.guard.history.write_log import WriteKind, WriteRecord
from memex_v1.guard.session.running_call import RunningCall
from memex_v1.guard.verdict.finding import Role
from memex_v1.repo.refs import Commit
from memex_v1.repo.worktree import Worktree

_MAX_UNSTAGED = 200  # files whose staged versions are looked into
_MAX_SEARCHED = 10  # new commits, in which lines that left the disk are looked for


class ObservedGit:
    def __init__(
        self, hook: Hook, worktree: Worktree, running: RunningCall, after: WorktreeState
    ) -> None:
        self._hook, self._worktree, self._running = hook, worktree, running
        self._observed = running.observed[worktree]
        self._before, self._after = self._observed.state, after
        self._old, self._new = self._before.view.commit, after.view.commit
        self._context = hook.context(worktree)

    @cached_property
    def _made(self) -> list[Commit]:
        if not self._running.may_use_git or (
            self._old == self._new and not self._running.moves_tree
        ):
            return []
        return self._worktree.refs.made_since(self._old, self._before.time)

    @property
    def has_moved_tree(self) -> bool:
        """Whether git has changed the files, be it for the call or for someone else meanwhile."""
        is_elsewhere = self._old != self._new and self._new not in {c.id for c in self._made}
        return self._running.moves_tree or is_elsewhere or self._has_merged

    @cached_property
    def _has_merged(self) -> bool:
        """Whether the call has joined other commits to the branch, or begun to, by any program."""
        refs, running = self._worktree.refs, self._running
        if running.moves_tree and (refs.is_merging() or refs.is_rebasing()):
            return True
        is_pull = running.moves_tree and self._before.view.branch == self._after.view.branch
        if self._old == self._new or not (is_pull or self._new in {c.id for c in self._made}):
            return False
        if running.moves_tree and refs.fork_point(self._old) != self._old:
            return True
        return not set(self._made).issuperset(refs.between([self._new], [self._old]))

    @cached_property
    def dropped(self) -> list[Commit]:
        """The commits of this session that were at HEAD, and are now on no branch."""
        if self._old == self._new or not self._running.may_use_git or not self._left:
            return []
        others = self._worktree.refs.tips().values()
        return dropped_commits(self._context, self._old, [self._new], others)

    @cached_property
    def _left(self) -> list[Commit]:
        """The commits of this session that HEAD had and no longer has."""
        first = [self._context.start.commit, *(self._context.first_tips or ())]
        return self._worktree.refs.between([self._old], [self._new, *first])

    def removals(self) -> Iterator[Removal]:
        """Yield the work that only a dropped stash or commit had, or a replaced staged file."""
        if self._running.may_use_git:
            for removal in self._removals(RemovalFinder(self._context, self._hook.write_log)):
                if removal.blob not in self._observed.checked:
                    yield removal._replace(role=Role.LOST)

    def _removals(self, finder: RemovalFinder) -> Iterator[Removal]:
        before, after, worktree = self._before, self._after, self._worktree
        for stash in before.stashes:
            if stash not in after.stashes:
                yield from finder.of_stash(stash)
        replaced = (item for item in before.staged.items() if after.staged.get(item[0]) != item[1])
        for path, blob in islice(replaced, _MAX_UNSTAGED):
            saved = (
                worktree.git.entry(c, path) for c in (*self._commits, *self._new_stash_indexes)
            )
            if blob and blob not in (entry.id for entry in saved if entry):
                removal = finder.of_index(path, blob)
                if removal.work.version != worktree.source(before.view, path).version:
                    is_superseded = path in after.staged or self._old != self._new
                    yield removal._replace(is_sure=not is_superseded)
        own = filter(self._hook.ownership(worktree).made, self.dropped)
        yield from finder.of_own_commits([*own, *self._made_and_dropped])

    @cached_property
    def _made_and_dropped(self) -> list[Commit]:
        """The commits that the call made and that are on no branch, as after a reset."""
        others = [commit.id for commit in self._made if commit.id != self._new]
        if not others:
            return []
        refs = self._worktree.refs
        unreached = refs.between(others, [self._new, *refs.tips().values()])
        return [commit for commit in unreached if commit.id in others]

    @cached_property
    def _new_stash_indexes(self) -> list[str]:
        new = [stash for stash in self._after.stashes if stash not in self._before.stashes]
        return [self._worktree.git.resolve(f"{stash}^2") for stash in new]

    @cached_property
    def _new_stashes(self) -> list[str]:
        """The commits that hold the files of the stashes that were made."""
        new = [stash for stash in self._after.stashes if stash not in self._before.stashes]
        return [*new, *filter(None, (self._worktree.git.resolve(f"{stash}^3") for stash in new))]

    def without_saved(self, removals: Iterable[Removal]) -> Iterator[Removal]:
        """Drop the removals that went into a commit, and mark those that went into the stash."""
        for removal in removals:
            if removal.work.version in (each.version for each in self._committed(removal.path)):
                continue
            stashed = (self._worktree.committed(stash, removal.path) for stash in self._new_stashes)
            if removal.work.version in (each.version for each in stashed):
                removal = removal._replace(role=Role.STASHED, way=Way.RESET)
            yield removal

    def saved_lines(self, removals: Sequence[Removal]) -> set[str]:
        """Return the lines that new commits have of these files."""
        return {line for r in removals for each in self._committed(r.path) for line in each.lines}

    @property
    def _commits(self) -> list[str]:
        """The commits that the call went to, or made and left on a branch."""
        made = [c.id for c in self._made[:_MAX_SEARCHED] if c not in self._made_and_dropped]
        return [*made, self._new] if self._old != self._new else made

    def _committed(self, path: str) -> Iterator[Source]:
        return (self._worktree.committed(commit, path) for commit in self._commits)

    def _is_own(self, commit: Commit) -> bool:
        """Whether the call made a commit that appeared while it ran. A script's comes at once."""
        if self._running.runs_git:
            return True
        claims = self._hook.write_log.of_file(str(self._worktree.location.common_dir), commit.id)
        return not claims and not self._running.is_late(int(commit.date))

    def record(self) -> None:
        """Record the call's commits, what it staged and its change of branch as the agent's."""
        hook, before, after = self._hook, self._before, self._after
        if not self._running.may_use_git:
            return
        snapshot, content = hook.agent.snapshot(self._worktree), self._worktree.content
        if self._made:
            made = hook.ownership(self._worktree).made
            rebased = {
                commit.identity for commit in self._left if not made(commit)
            }  # and not its own
            repository = str(self._worktree.location.common_dir)
            for commit in self._made:
                if commit.identity not in rebased and self._is_own(commit):
                    fields = hook.agent.id, repository, commit.id, "", "", WriteKind.COMMIT
                    hook.write_log.add(WriteRecord(time.time(), *fields))
        if snapshot.staged and before.staged != after.staged:
            accepted = content.table(snapshot.staged)
            snapshot.staged = content.keep_table(
                {
                    path: blob
                    for path, blob in after.staged.items()
                    if before.staged.get(path) != blob or accepted.get(path) == blob
                }
            )
        if self._has_merged:
            hook.agent.awaits_news = True
            snapshot.breaks.merge_start = snapshot.breaks.merge_start or content.keep(before.view)
        if snapshot.branch == before.view.branch:
            snapshot.branch = after.view.branch
