"""Find the worktree that holds a path, from the file system alone."""

from __future__ import annotations

import os
from dataclasses import dataclass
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
        """Every worktree of the repository that is still on the disk, the main one first."""
        pointers = sorted(self.common_dir.glob("worktrees/*/gitdir"))
        linked = (_at(target.parent) for p in pointers if (target := _follow(p)))
        return list(dict.fromkeys([self.main, *filter(None, linked)]))


def locate(path: Path) -> Location | None:
    """The innermost worktree around `path`, which need not exist. Symlinks are followed."""
    try:
        real = Path(os.path.realpath(path))
    except ValueError:  # no folder can have this name
        return None
    return next(filter(None, map(_at, (real, *real.parents))), None)


def _at(root: Path) -> Location | None:
    marker = root / ".git"
    git_dir = marker if os.path.isdir(marker) else _follow(marker, prefix="gitdir: ")
    if git_dir is None or not os.path.isfile(git_dir / "HEAD"):
        return None
    return Location(root, git_dir, _follow(git_dir / "commondir") or git_dir)


def _follow(pointer: Path, prefix: str = "") -> Path | None:
    """The path that one of git's one-line files holds."""
    if not os.path.isfile(pointer):
        return None
    try:
        with pointer.open("rb") as file:
            line = os.fsdecode(file.readline(4096)).rstrip("\r\n")
        return Path(os.path.realpath(pointer.parent / line.removeprefix(prefix)))
    except (OSError, ValueError):
        return None
