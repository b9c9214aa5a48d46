"""Compare two states of a worktree, to find what happened to its files while a call ran."""

import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from memex_v1.code.source import MISSING, Source
from memex_v1.guard.grounding.draft import WorktreeFile, Write
from memex_v1.guard.history.backups import Backups
from memex_v1.guard.history.pending_copies import copy_name
from memex_v1.repo.content import View, unread_source
from memex_v1.repo.work_files import FileState, by_value, is_cache
from memex_v1.repo.worktree import Worktree
from memex_v1.util import limits

_READ_BYTES = 500_000  # of ignored files, for one call; the others are known by their stamps
_SAMPLE_BYTES = 65_536
_CLOCK_SLACK = 2_000_000_000  # by which a file's time may be behind the clock


class WorktreeState(NamedTuple):
    """All of a worktree that a call can change, at one moment."""

    view: View
    files: Mapping[str, FileState]  # the uncommitted ones that are work, the most valuable first
    staged: Mapping[str, str]
    stashes: Sequence[str]
    time: float

    @classmethod
    def of(cls, worktree: Worktree, view: View) -> Self:
        refs = worktree.refs
        return cls(view, worktree.work_files(view), refs.staged(), refs.stashes(), time.time())

    def is_same(self, other: Self) -> bool:
        return (
            self._replace(view=other.view, time=other.time) == other
            and self.view.id == other.view.id
        )


class FileChanges:
    """The files that differ between two states."""

    def __init__(
        self, worktree: Worktree, before: WorktreeState, after: WorktreeState, backups: Backups
    ) -> None:
        self._worktree, self._before, self._after = worktree, before, after
        self._backups, self._room = backups, _READ_BYTES
        self._gone = {
            state.identity: p for p, state in before.files.items() if p not in after.files
        }

    def paths(self) -> Iterator[str]:
        """Yield the paths that may differ, the most valuable first."""
        before, after, worktree = self._before, self._after, self._worktree
        restamped = {path for path, _ in before.files.items() ^ after.files.items()}
        if len(restamped) >= limits.IGNORED_FILES // 2:  # there may be more than are followed
            restamped.update(worktree.ignored_files.below("", 2 * limits.REMOVED_FILES))
        for path in by_value(sorted({*worktree.changed(before.view, after.view), *restamped})):
            if not is_cache(path) or worktree.git.entry(after.view.commit, path):
                yield path

    def is_uncommitted(self, path: str) -> bool:
        states = self._before, self._after
        return any(path in state.view.files or path in state.files for state in states)

    def is_ignored(self, path: str) -> bool:
        return not any(
            self._worktree.holds(state.view, path) for state in (self._before, self._after)
        )

    def has_grown(self, path: str) -> bool:
        """Whether a file is longer, and still starts and goes on as its pending copy does."""
        was, now = self._before.files.get(path), self._after.files.get(path)
        if now and not was:  # the hook before the call was late. What is still large may be a log
            return path in self._before.view.files and now.size > limits.UNTRACKED_DATA_BYTES
        if not (was and now and was.inode == now.inode and was.size < now.size):
            return False
        root = self._worktree.root
        copy = self._backups.pending.file(copy_name(root, path, was))
        try:
            return _ends(copy, was.size) == _ends(root / path, was.size)
        except OSError:  # a file that is too large for a copy is most likely a log
            return True

    def write(self, path: str) -> Write | None:
        """Return the change to a file, without its hunks. A renamed file has its `origin`."""
        worktree, before = self._worktree, self._before
        file, was = WorktreeFile(worktree, path), before.files.get(path)
        state = self._after.files.get(path) or FileState.of(worktree.root / path)
        if (
            was
            and state
            and was.identity == state.identity
            and not worktree.holds(before.view, path)
        ):
            return None
        old, now = self.before(path), self._now(path, state)
        write = Write(file, old, file, old, now)
        if state and not old:
            if origin := self._gone.get(state.identity):
                write.origin = WorktreeFile(worktree, origin)
            elif (
                state.changed < before.time * 1e9 - _CLOCK_SLACK
                and path not in self._after.view.files
            ):
                return None  # it was there, among too many to list
        return write if old.version != now.version else None

    def before(self, path: str) -> Source:
        """Return a file as it was. The text of an ignored one comes from its pending copy."""
        worktree, view, state = self._worktree, self._before.view, self._before.files.get(path)
        if state is None or worktree.holds(view, path):
            return worktree.source(view, path)
        if self._may_read(state):
            data = self._backups.read_copy(copy_name(worktree.root, path, state))
            if data is not None:
                return worktree.content.load(path, data)
        return worktree.content.source(unread_source(state.stamp).version)

    def _now(self, path: str, state: FileState | None) -> Source:
        worktree, view = self._worktree, self._after.view
        if path in view.files:
            return worktree.source(view, path)
        if worktree.holds(view, path):
            return worktree.read(path)
        if state is None:
            return MISSING
        if self._may_read(state):
            return worktree.read(path)
        return worktree.content.source(unread_source(state.stamp).version)

    def _may_read(self, state: FileState) -> bool:
        if state.size > self._room // 2:
            return False
        self._room -= state.size
        return True


def _ends(file: Path, size: int) -> tuple[bytes, bytes]:
    """Read the start and the end of a file's first `size` bytes."""
    sample = min(size, _SAMPLE_BYTES)
    with file.open("rb") as stream:
        start = stream.read(sample)
        stream.seek(size - sample)
        return start, stream.read(sample)
