"""Report which paths of a worktree were touched since the last flush.

Linux queues an inotify event before the write that caused it returns, so emptying the queue is an
exact flush: no thread, no waiting, and no marker file in the worktree. Other systems deliver
events late, which is no use here, and get no watcher: they ask `git status`.
"""

from __future__ import annotations

import os
import posixpath
import sys
from collections.abc import Iterable
from pathlib import Path

from memex_v1.repo.git import Git, GitError
from memex_v1.util.paths import folders_above

if sys.platform == "linux":
    from inotify_simple import INotify, flags

    _EVENTS = flags.MODIFY | flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
    _WATCH = _EVENTS | flags.DELETE_SELF | flags.MOVE_SELF | flags.ONLYDIR | flags.DONT_FOLLOW
    _LOST = flags.Q_OVERFLOW | flags.MOVE_SELF | flags.UNMOUNT

_MOST_FOLDERS = 40_000  # watches are a resource that the user's editors need too


class Watcher:
    """Watches every folder that is not ignored, and any other that it is given."""

    def __init__(self, root: Path, git: Git) -> None:
        self._root, self._git = root, git
        self._inotify = INotify(nonblocking=True)
        self._folders: dict[int, str] = {}
        self._watched: set[str] = set()
        try:
            tracked = {path.rpartition("/")[0] for path in git.run("ls-files", "-z")}
            for folder in sorted(tracked.union([""], *map(folders_above, tracked))):
                self.watch(folder)
            untracked = git.run("ls-files", "-z", "--others", "--directory", "--exclude-standard")
            self._watch_new(path[:-1] for path in untracked if path.endswith("/"))
        except BaseException:
            self.close()
            raise

    @classmethod
    def start(cls, root: Path, git: Git) -> Watcher | None:
        try:
            return cls(root, git) if sys.platform == "linux" else None
        except (OSError, GitError):
            return None

    def covers(self, path: str) -> bool:
        return path.rpartition("/")[0] in self._watched

    def flush(self) -> set[str] | None:
        """Return the files touched since the last flush, or None if events were lost for good.

        A new folder that is ignored is among them, with a "/" at the end.
        """
        touched, created = set(), []
        for event in self._inotify.read(timeout=0):
            folder = self._folders.get(event.wd)
            if event.mask & _LOST or event.name == ".gitignore":
                return None
            if event.mask & flags.DELETE_SELF and folder is not None:
                self._watched.discard(self._folders.pop(event.wd))
            if folder is None or event.name in ("", ".git"):
                continue
            path = posixpath.join(folder, event.name)
            if not event.mask & flags.ISDIR:
                touched.add(path)
            elif event.mask & (flags.CREATE | flags.MOVED_TO):
                created.append(path)
        try:
            return touched | self._watch_new(created) if "" in self._watched else None
        except (OSError, GitError):
            return None

    def _watch_new(self, folders: Iterable[str]) -> set[str]:
        """Watch folders and all below them, and return the files that they hold already."""
        files, level = set[str](), list(folders)
        while level := [f for f in level if not os.path.lexists(self._root / f / ".git")]:
            ignored = self._git.ignored(level)
            files.update(f"{folder}/" for folder in ignored)
            wanted, level = sorted(set(level) - ignored), []
            for folder in filter(self.watch, wanted):
                with os.scandir(self._root / folder) as entries:
                    for entry in entries:
                        if entry.is_dir(follow_symlinks=False):
                            level.append(f"{folder}/{entry.name}")
                        else:
                            files.add(f"{folder}/{entry.name}")
        return files

    def watch(self, folder: str) -> bool:
        """Watch one folder. Return False if it is not there."""
        if len(self._folders) >= _MOST_FOLDERS:
            raise OSError("too many folders to watch")
        try:
            self._folders[self._inotify.add_watch(f"{self._root}/{folder}", _WATCH)] = folder
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return False
        self._watched.add(folder)
        return True

    def close(self) -> None:
        self._inotify.close()
