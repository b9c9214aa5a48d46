"""Which worktree a path is in, and whether the guard may look there."""

from __future__ import annotations

import json
import os
import sqlite3
import threading
from contextlib import suppress
from pathlib import Path

from memex_v1.guard.events import Call
from memex_v1.guard.grounding.draft import WorktreeFile
from memex_v1.repo.config import ProjectConfig, read_config
from memex_v1.repo.content import ContentStore
from memex_v1.repo.database import Database, bad_rows_as_corruption
from memex_v1.repo.disk import real_path
from memex_v1.repo.location import Location, enclosing, locate
from memex_v1.repo.mode import Mode, get_mode
from memex_v1.repo.worktree import Worktree
from memex_v1.util import limits

_OPEN = 40  # worktrees; each has a watcher and two git processes


class OpenWorktrees:
    """The open worktrees, and the list of all in which a session has run."""

    def __init__(self, database: Database, content: ContentStore) -> None:
        self._database, self._content = database, content
        self._lock = threading.Lock()
        self._open: dict[tuple[Location, int], Worktree] = {}
        self._linked: dict[Path, tuple[list[str], list[Location]]] = {}
        with bad_rows_as_corruption():
            rows = database.query("SELECT root FROM worktrees")
            self._known = {json.loads(root) for (root,) in rows}

    def open(self, location: Location) -> Worktree:
        key = location, os.stat(location.git_dir).st_ino  # a new clone may take an old one's place
        with self._lock:
            worktree = self._open.pop(key, None) or Worktree(location, self._content)
            self._open[key] = worktree
            oldest = self._open.pop(next(iter(self._open))) if len(self._open) > _OPEN else None
        if oldest:
            oldest.close()
        return worktree

    def linked(self, location: Location, afresh: bool) -> list[Location]:
        """All of a repository's worktrees. To find them takes longer than most checks do."""
        try:
            names = os.listdir(f"{location.common_dir}/worktrees")
        except OSError:
            return []
        known = self._linked.get(location.common_dir)
        if afresh or known is None or known[0] != names:
            known = self._linked[location.common_dir] = names, location.worktrees()
        return known[1]

    def keep_views(self) -> list[str]:
        with self._lock:
            return [self._content.keep(worktree.last_view) for worktree in self._open.values()]

    def is_known(self, location: Location) -> bool:
        return str(location.root) in self._known

    def note(self, location: Location) -> None:
        if not self.is_known(location):
            self._known.add(str(location.root))
            with suppress(sqlite3.OperationalError):  # a full disk is reported as agents are saved
                sql = "INSERT OR IGNORE INTO worktrees VALUES (?)"
                self._database.query(sql, json.dumps(str(location.root)))

    def close(self) -> None:
        with self._lock:
            while self._open:
                self._open.popitem()[1].close()


class PathResolver:
    """The answers for one event. Modes and settings are read afresh for each."""

    def __init__(self, worktrees: OpenWorktrees, cwd: Path) -> None:
        self._worktrees = worktrees
        self._folders: dict[Path, Worktree | None] = {}
        self._places: dict[Path, WorktreeFile | None] = {}
        self._modes: dict[Location, Mode] = {}
        self._configs: dict[Worktree, ProjectConfig] = {}
        self.origin = locate(cwd)
        if self.origin:
            worktrees.note(self.origin)
        self.home = self._open(self.origin)

    def mode(self, location: Location) -> Mode:
        if location not in self._modes:
            self._modes[location] = get_mode(location)
        return self._modes[location]

    def config(self, worktree: Worktree) -> ProjectConfig:
        if worktree not in self._configs:
            self._configs[worktree] = read_config(worktree.disk)
        return self._configs[worktree]

    def at(self, root: str) -> Worktree | None:
        worktree = self._around(Path(root))
        return worktree if worktree and str(worktree.root) == root else None

    def around(self, folder: Path) -> Worktree | None:
        try:
            return self._around(real_path(folder))
        except ValueError:
            return None

    def reached_by(self, call: Call) -> list[Worktree]:
        """Where a call may write what could not be parsed."""
        found = (self.home, *map(self.around, call.folders)) if call.opaque else ()
        return list(dict.fromkeys(filter(None, found)))

    def siblings(self, worktree: Worktree, afresh: bool = False) -> list[Worktree]:
        """The repository's other worktrees, or those of them in which git last did something."""
        linked = self._worktrees.linked(worktree.location, afresh)
        others = [other for other in linked if other != worktree.location]
        if len(others) > limits.BRANCHES:
            others.sort(key=lambda other: -other.git_dir.stat().st_mtime)
        return list(filter(None, map(self._open, others[: limits.BRANCHES])))

    def find(self, path: Path) -> WorktreeFile | None:
        if path not in self._places:
            self._places[path] = self._find(path)
        return self._places[path]

    def _find(self, path: Path) -> WorktreeFile | None:
        try:
            real = real_path(path)
        except ValueError:  # no file can have this name
            return None
        worktree = self._around(real.parent)
        if worktree is None:
            return None
        relative = real.relative_to(worktree.root).as_posix()
        if ".git" in relative.split("/") or self.config(worktree).exclude.match_file(relative):
            return None
        return WorktreeFile(worktree, relative)

    def _around(self, folder: Path) -> Worktree | None:
        if folder not in self._folders:
            self._folders[folder] = self._open(enclosing(str(folder)))
        return self._folders[folder]

    def _open(self, location: Location | None) -> Worktree | None:
        """An agent's reach is its own repository, those inside it, and others that use memex."""
        origin = self.origin
        if location is None or self.mode(location) is Mode.OFF:
            return None
        is_near = origin is not None and (
            location.common_dir == origin.common_dir or location.root.is_relative_to(origin.root)
        )
        if origin and is_near and location.common_dir != origin.common_dir:
            self._modes[location] = min(
                self.mode(location), self.mode(origin), key=list(Mode).index
            )
        if self._modes[location] is Mode.OFF or not (is_near or self._worktrees.is_known(location)):
            return None
        return self._worktrees.open(location)
