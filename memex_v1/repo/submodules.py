"""Find a worktree's submodules, and read their commits by paths from the outer root.

A view has only the commit that each submodule is at, which costs no `git status` in it.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from memex_v1.repo.disk import Stamp, WorktreeDisk, stamp_of
from memex_v1.repo.git import Git, GitError
from memex_v1.repo.location import Location, locate
from memex_v1.util import limits
from memex_v1.util.text import decode

Commits = Mapping[str, str]  # of submodules, by their folders

_PATH = re.compile(r'^[ \t]*path[ \t]*=[ \t]*"?([^"\n]*[^"\s])', re.MULTILINE)


def split_at_submodule(folders: Iterable[str], path: str) -> tuple[str, str]:
    """Return the innermost submodule around a path, or "", and the path within that."""
    folder = max((f for f in folders if f"{path}/".startswith(f"{f}/")), key=len, default="")
    return folder, path.removeprefix(folder).lstrip("/")


class Submodules:
    def __init__(self, root: Path, disk: WorktreeDisk) -> None:
        self._root, self._disk = root, disk
        self._locations: dict[str, tuple[Stamp, Location]] = {}  # each view asks for them all
        self._gits: dict[Location, Git] = {}

    def listed(self) -> dict[str, Location | None]:
        """Return the submodules at any depth by folder, with None for one not checked out."""
        return dict(islice(self._below(""), limits.SUBMODULES_LISTED))

    def _below(self, prefix: str) -> Iterator[tuple[str, Location | None]]:
        data = self._disk.read(f"{prefix}.gitmodules")
        for path in _PATH.findall(decode(data) or "") if data else ():
            folder = prefix + path.rstrip("/")
            location = self._location(folder)
            yield folder, location
            if location:
                yield from self._below(f"{folder}/")

    def _location(self, folder: str) -> Location | None:
        """Return the worktree whose root is this very folder. A link or `..` leads to none."""
        root = f"{self._root}/{folder}"
        try:
            stamp = stamp_of(os.stat(f"{root}/.git"))
        except (OSError, ValueError):
            return None
        known = self._locations.get(folder)
        if known is None or known[0] != stamp:
            location = locate(Path(root))
            if location is None or location.root.as_posix() != f"{self._root.as_posix()}/{folder}":
                return None
            known = self._locations[folder] = stamp, location
        return known[1]

    def checked_out(self) -> dict[str, Location]:
        found = ((folder, location) for folder, location in self.listed().items() if location)
        return dict(islice(found, limits.SUBMODULES))

    def commits(self) -> dict[str, str]:
        """Return the commit that each submodule is at."""
        heads = ((f, self._git(at).resolve("HEAD")) for f, at in self.checked_out().items())
        return {folder: commit for folder, commit in heads if commit}

    def git(self, folder: str) -> Git | None:
        location = self._location(folder)
        return self._git(location) if location else None

    def _git(self, location: Location) -> Git:
        return self._gits.get(location) or self._gits.setdefault(location, Git(location))

    def run(self, folder: str, *arguments: str) -> list[str]:
        """Run a git command that lists paths in a submodule, and give them from the outer root."""
        with suppress(GitError):
            if git := self.git(folder):
                return [f"{folder}/{path}" for path in git.run(*arguments)]
        return []

    def changed(self, old: Commits, new: Commits) -> list[str]:
        """List the paths that differ. Of a submodule that only one side has, those are all."""
        paths: list[str] = []
        for folder in sorted({folder for folder, _ in old.items() ^ new.items()}):
            with suppress(GitError):  # the old commit has been pruned
                if git := self.git(folder):
                    inside = git.changed(old.get(folder, ""), new.get(folder, ""))
                    paths += (f"{folder}/{path}" for path in inside)
        return paths

    def blob(self, path: str, id: str) -> bytes | None:
        """Return a blob from the submodule around `path`."""
        folder, _ = split_at_submodule(self.checked_out(), path)
        git = self.git(folder) if folder else None
        return git.blob(id) if git else None

    def close(self) -> None:
        for git in list(self._gits.values()):
            git.close()
