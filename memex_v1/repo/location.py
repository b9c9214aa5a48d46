"""Find the worktree that holds a path, from the file system alone."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path


@dataclass(frozen=True)
class Location:
    root: Path
    git_dir: Path  # this worktree's own
    common_dir: Path  # shared by the main checkout and its linked worktrees

    @property
    def main(self) -> Location:
        """The main checkout; this worktree if the repository is bare or a submodule."""
        if self.git_dir != self.common_dir and self.common_dir.name == ".git":
            return Location(self.common_dir.parent, self.common_dir, self.common_dir)
        return self

    def worktrees(self) -> list[Location]:
        """List every worktree of the repository that is still on the disk, the main one first."""
        if not os.path.isdir(f"{self.common_dir}/worktrees"):
            return [self.main]
        pointers = sorted(map(str, self.common_dir.glob("worktrees/*/gitdir")))
        linked = (_at(os.path.dirname(target)) for p in pointers if (target := _follow(p)))
        return list(dict.fromkeys([self.main, *filter(None, linked)]))


def locate(path: Path) -> Location | None:
    """Find the innermost worktree around `path`, which need not exist. Symlinks are followed."""
    try:
        return enclosing(os.path.realpath(path))
    except ValueError:  # no folder can have this name
        return None


def enclosing(folder: str) -> Location | None:
    """Do as `locate` for a path without links. Every hook calls it, and strings are faster."""
    while (found := _at(folder)) is None and folder != (parent := os.path.dirname(folder)):
        folder = parent
    return found


def first_line(file: str) -> str:
    """Read one of git's one-line files, or return "" if there is none."""
    try:
        if os.path.isfile(file):
            with open(file, "rb", buffering=0) as stream:
                return os.fsdecode(stream.read(4096).partition(b"\n")[0]).rstrip("\r")
    except OSError:
        pass
    return ""


def _at(root: str) -> Location | None:
    marker = os.path.join(root, ".git")
    if not os.path.exists(marker):
        return None
    git_dir = marker if os.path.isdir(marker) else _follow(marker, prefix="gitdir: ")
    if not git_dir or not os.path.isfile(f"{git_dir}/HEAD"):
        return None
    return _location(root, git_dir, _follow(f"{git_dir}/commondir") or git_dir)


@lru_cache(maxsize=256)
def _location(*folders: str) -> Location:
    """Reuse locations, because a `Path` computes its text and its hash only once."""
    return Location(*map(Path, folders))


def _follow(pointer: str, prefix: str = "") -> str:
    """Return the real path that one of git's one-line files holds, or ""."""
    line = first_line(pointer).removeprefix(prefix)
    if not line or "\0" in line:
        return ""
    return os.path.realpath(os.path.join(os.path.dirname(pointer), line))
