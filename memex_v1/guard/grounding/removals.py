"""Predict which files' uncommitted work a call takes away, by writing, deleting or running git."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from pathspec import GitIgnoreSpec

from memex_v1.code.lines import added, pick
from memex_v1.code.source import MISSING, Source
from memex_v1.guard.events import DirtyKinds, GitCommand
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.grounding.effect import Removal, Way
from memex_v1.guard.history.write_log import WriteLog
from memex_v1.guard.verdict.finding import Role
from memex_v1.repo.content import unread_source
from memex_v1.repo.git import DirtyFile, GitError
from memex_v1.repo.ignored_files import ignored_work
from memex_v1.repo.refs import Commit
from memex_v1.repo.work_files import by_value, is_cache
from memex_v1.util import limits
from memex_v1.util.paths import is_below

_ROLES = {"discard": Role.DISCARDED, "stash": Role.STASHED, "commit": Role.COMMITTED}
_MAX_COMMITS = 10
_READ_BYTES = 2_000_000  # of files that no view has read, for one call


def moved_lines(writes: Iterable[Write]) -> set[str]:
    """Return the lines that these writes add to files, wherever they come from."""
    lines: set[str] = set()
    for write in writes:
        is_whole = write.origin != write.file
        lines.update(write.after.lines if is_whole else pick(write.after.lines, added(write.hunks)))
    return lines


class RemovalFinder:
    """Finds the removals of one call in one worktree."""

    def __init__(self, context: CheckContext, log: WriteLog) -> None:
        self._context, self._worktree, self._log = context, context.worktree, log
        self._room = _READ_BYTES
        self._added: set[str] = set()  # the files that the call has staged so far

    def of_writes(self, writes: Sequence[Write], is_command: bool) -> Iterator[Removal]:
        """Yield what writes take away. An editing tool quotes the lines that it replaces."""
        moved = {
            w.origin.path
            for w in writes
            if w.origin != w.file and w.origin.worktree is self._worktree
        }
        for write in writes:
            is_moved = write.path in moved and not (write.after or write.destroys)
            if not write.before or is_moved or not (is_command or write.destroys):
                continue
            base = self._committed(write.path)
            if base.version == write.before.version or not self._is_work(write.path):
                continue
            way = Way.OVERWRITE if write.destroys or not write.after else Way.EDIT
            if write.origin != write.file:
                way = Way.COPY
            is_ignored = bool(self._worktree.ignored([write.path]))
            work = write.before if write.after else self._on_disk(write.path)
            removal = Removal(Role.DISCARDED, write.path, base, work, write.after, way)
            yield removal._replace(is_ignored=is_ignored)

    def of_discard(self, path: str) -> Iterator[Removal]:
        """Yield the work in a file or folder that is deleted, or replaced by something unknown."""
        worktree, most = self._worktree, limits.REMOVED_FILES
        dirty = [each for each in self._context.view.files if is_below(each, path)]
        ignored = set(worktree.ignored_files.below(path, 2 * most))
        for each in by_value([*dirty, *sorted(ignored.difference(dirty))])[:most]:
            base = self._committed(each)
            if (base or not is_cache(each)) and (work := self._on_disk(each)):
                way, is_ignored = Way.OVERWRITE, each in ignored
                yield Removal(Role.DISCARDED, each, base, work, MISSING, way, is_ignored=is_ignored)
        if not path:
            yield from self._of_repository()

    def _of_repository(self) -> Iterator[Removal]:
        """Yield the committed files of a repository that goes whole, unless a remote has them."""
        worktree, view = self._worktree, self._context.view
        fetched = (
            id for name, id in worktree.refs.tips().items() if name.startswith("refs/remotes/")
        )
        is_inside = worktree.location.common_dir.is_relative_to(worktree.root)
        if is_inside and worktree.refs.between([view.commit], fetched):
            for path in by_value(worktree.git.changed("", view.commit))[: limits.VIEW_FILES]:
                work = self._on_disk(path)
                yield Removal(
                    Role.DISCARDED, path, MISSING, work, MISSING, Way.OVERWRITE, is_sure=False
                )

    def of_git(self, command: GitCommand) -> Iterator[Removal]:
        """Yield the work that a git command reaches. Git says what its pathspecs mean."""
        if command.effect == "commit" and command.reach == DirtyKinds.STAGED:
            yield from self._staged_by_others()
            return
        paths, kinds = list(command.paths), command.reach
        if command.revision_first and paths and self._is_revision(paths[0]):
            paths, kinds = paths[1:], kinds | DirtyKinds.STAGED
            if not paths and not command.else_all:
                return  # git refuses to change branches at the cost of uncommitted work
        named = set()
        if command.effect == "commit":  # a file that is named for a commit is meant to be in it
            named = {command.cwd.resolve() / posixpath.normpath(path) for path in paths}
        for file in self._dirty_files(command, paths, kinds):
            if command.effect == "commit":
                self._added.add(file.path)
            elif command.effect != "stash" and DirtyKinds.STAGED in kinds:
                yield from self._only_in_index(file)
            if command.effect != "unstage" and self._worktree.root / file.path not in named:
                blob = file.committed if DirtyKinds.STAGED in kinds else file.staged
                base, work = self._worktree.blob(file.path, blob), self._on_disk(file.path)
                removal = Removal(_ROLES[command.effect], file.path, base, work, base, Way.RESET)
                yield removal._replace(is_ignored=file.state == "!", is_sure=file.sure)

    def of_stash(self, stash: str) -> Iterator[Removal]:
        """Yield the work in a stash that is dropped, against what the disk has of it."""
        resolve, place = self._worktree.git.resolve, f"the stash {stash[:7]}"
        parent, untracked = resolve(f"{stash}^1"), resolve(f"{stash}^3")
        yield from self._between(parent, stash, place)
        yield from self._between("", untracked, place)

    def of_own_commits(self, commits: Iterable[Commit]) -> Iterator[Removal]:
        """Yield the same for the agent's commits, which may have swept up someone's older work."""
        resolve, first = self._worktree.git.resolve, self._context.start.files
        for id, *_ in islice(commits, _MAX_COMMITS):
            if not resolve(f"{id}^2"):  # what a merge brings is on another branch too
                for removal in self._between(resolve(f"{id}^1"), id, f"the commit {id[:7]}"):
                    yield removal._replace(is_sure=removal.path in first)

    def _between(self, parent: str, commit: str, place: str) -> Iterator[Removal]:
        worktree = self._worktree
        for path in by_value(worktree.git.changed(parent, commit))[: limits.VIEW_FILES]:
            if entry := worktree.git.entry(commit, path):
                base, work = worktree.committed(parent, path), worktree.blob(path, entry.id)
                left = self._context.now(path)
                yield Removal(Role.DISCARDED, path, base, work, left, Way.COPY, entry.id, place)

    def of_index(self, path: str, blob: str) -> Removal:
        """Return the removal of a staged version, against what the disk has of it."""
        work, left = self._worktree.blob(path, blob), self._context.now(path)
        base = self._committed(path)
        return Removal(Role.DISCARDED, path, base, work, left, Way.COPY, blob, "the index")

    def _only_in_index(self, file: DirtyFile) -> Iterator[Removal]:
        if file.staged != file.committed and file.state[1:] not in ("", "."):
            yield self.of_index(file.path, file.staged)

    def _staged_by_others(self) -> Iterator[Removal]:
        accepted = self._context.staged
        for path, blob in islice(self._worktree.refs.staged().items(), limits.REMOVED_FILES):
            if accepted is not None and accepted.get(path) != blob and path not in self._added:
                removal = self.of_index(path, blob)
                yield removal._replace(role=Role.COMMITTED, way=Way.RESET)

    def _is_revision(self, word: str) -> bool:
        """Whether `checkout` takes a word for a commit, as it does a fetched branch's name."""
        if word == "-" or self._worktree.git.resolve(word):
            return True
        fetched = (name.split("/", 3) for name in self._worktree.refs.tips())
        is_fetched = any(parts[1] == "remotes" and parts[3:] == [word] for parts in fetched)
        return is_fetched and not (self._worktree.root / word).exists()

    def _dirty_files(
        self, command: GitCommand, paths: Sequence[str], kinds: DirtyKinds
    ) -> list[DirtyFile]:
        git, most = self._worktree.git, limits.REMOVED_FILES
        try:
            listed = git.dirty(command.cwd, paths, ignored=DirtyKinds.IGNORED in kinds)
        except GitError:
            return []
        ignored = ignored_work(
            self._worktree.root, (f.path for f in listed if f.state == "!"), 2 * most
        )
        files = {file.path: file for file in listed if file.state != "!"}
        files |= {path: DirtyFile(path, "!") for path in ignored}
        spared = GitIgnoreSpec.from_lines(command.spared)
        reached = (
            p for p in files if self._kinds_of(files[p]) & kinds and not spared.match_file(p)
        )
        return [files[path] for path in by_value(reached)[:most]]

    def _kinds_of(self, file: DirtyFile) -> DirtyKinds:
        none = DirtyKinds(0)
        if file.state == "!":
            return DirtyKinds.IGNORED
        if file.state == "?":
            if is_cache(file.path):
                return none
            commit, folder = self._context.view.commit, posixpath.dirname(file.path)
            is_tracked = not folder or self._worktree.git.folder(commit, folder)
            return DirtyKinds.NEW_FILES if is_tracked else DirtyKinds.NEW_FOLDERS
        staged, unstaged = (letter != "." for letter in file.state)
        return (DirtyKinds.STAGED if staged else none) | (DirtyKinds.UNSTAGED if unstaged else none)

    def _committed(self, path: str) -> Source:
        return self._worktree.committed(self._context.view.commit, path)

    def _is_work(self, path: str) -> bool:
        worktree = self._worktree
        if worktree.ignored([path]):
            return any(worktree.ignored_files.below(path, limits.VIEW_FILES))
        if path not in self._context.view.files:
            return worktree.refs.is_skipped(path)
        return bool(self._committed(path)) or not is_cache(path)

    def _on_disk(self, path: str) -> Source:
        """Return a file's source, or only its stamp if it was never read and is much to read."""
        context, stamp = self._context, self._worktree.disk.stamp(path)
        if stamp is None or path in context.seen:
            return context.now(path)
        if path in context.view.files:
            return context.content.source(context.view.files[path])
        stamped = unread_source(stamp).version
        records = self._log.of_file(str(self._worktree.root), path)
        if (records and records[-1].after == stamped) or (not records and stamp[0] > self._room):
            return context.content.source(stamped)
        self._room -= stamp[0]
        return context.now(path)
