"""Read a worktree's files, and nothing else: no link out of it, no pipe, no device."""

import os
import stat
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from memex_v1.util import limits
from memex_v1.util.cache import Cache

Stamp = tuple[int, int, int, int]

_SETTLED_NS = 2_000_000_000  # a younger timestamp may be shared with a write that is yet to come
# A file may have become a pipe or a link since it was looked at.
_FLAGS = os.O_RDONLY | sum(getattr(os, f"O_{x}", 0) for x in ("NONBLOCK", "NOFOLLOW", "BINARY"))


def real_path(path: Path) -> Path:
    """Resolve links, and on macOS, which ignores case, spell the path as the disk does."""
    real = os.path.realpath(path)
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError), open(os.open(real, _FLAGS), "rb") as file:
            real = os.fsdecode(fcntl.fcntl(file, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return Path(real)


def is_settled(stamp: Stamp) -> bool:
    """Whether a stamp is so old that any later change is sure to give another."""
    return max(stamp[-2:]) < time.time_ns() - _SETTLED_NS


def stamp_of(found: os.stat_result) -> Stamp:
    return found.st_size, found.st_ino, found.st_mtime_ns, found.st_ctime_ns


class WorktreeDisk:
    def __init__(self, root: Path) -> None:
        self._prefix = os.path.join(root, "")
        self._listings: Cache[tuple[str, Stamp], list[str]] = Cache(10_000, lambda n: len(n) + 5)

    def _full_path(self, path: str) -> str | None:
        """Return the full path, or None if it leads outside. Only one with a link is resolved."""
        full = self._prefix.rstrip(os.sep)
        for part in path.split("/"):
            full = f"{full}{os.sep}{part}"
            if part == ".." or sys.platform == "win32" or os.path.islink(full):
                real = os.path.realpath(self._prefix + path)
                return real if os.path.join(real, "").startswith(self._prefix) else None
        return full

    def stamp(self, path: str) -> Stamp | None:
        """Return the size, inode and times of a regular file, or None for anything else."""
        try:
            found = os.stat(self._prefix + path)
        except (OSError, ValueError):
            return None
        return stamp_of(found) if stat.S_ISREG(found.st_mode) else None

    def is_link(self, path: str) -> bool:
        return os.path.islink(self._prefix + path)

    def read(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if it is missing, too large, unreadable or outside."""
        stamp = self.stamp(path)
        full = self._full_path(path) if stamp and stamp[0] <= limits.FILE_BYTES else None
        if full is None:
            return None
        try:
            with open(os.open(full, _FLAGS), "rb", buffering=0) as file:
                return file.readall()
        except OSError:
            return None

    def entries(self, folder: str) -> Sequence[str]:
        try:
            full = self._full_path(folder)
            if full is None:
                return ()
            stamp = stamp_of(os.stat(full))
            if (names := self._listings.get((full, stamp))) is None:
                names = sorted(os.listdir(full))
                if is_settled(stamp) and sys.platform != "win32":  # FAT keeps no time for folders
                    self._listings.add((full, stamp), names)
            return names
        except (OSError, ValueError):
            return ()
