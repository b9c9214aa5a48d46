"""Tell which worktree a path is in, and whether the guard may look there."""

import json
import os
import posixpath
import sqlite3
from contextlib import closing, suppress
from glob import escape
from pathlib import Path

from memex_v1.guard import schema
from memex_v1.guard.events import Call
from memex_v1.guard.grounding.draft import WorktreeFile
from memex_v1.guard.grounding.targets import Pattern, Targets
from memex_v1.repo.config import ProjectConfig, read_config
from memex_v1.repo.content import ContentStore
from memex_v1.repo.database import Database, bad_rows_as_corruption
from memex_v1.repo.disk import real_path
from memex_v1.repo.location import Location, enclosing, locate
from memex_v1.repo.mode import Mode, get_mode
from memex_v1.repo.pool import WorktreePool
from memex_v1.repo.worktree import Worktree
from memex_v1.util import limits
from memex_v1.util.errors import MemexError

_MAX_OPEN = 40


def known_roots(home: Path) -> list[Path]:
    """List the worktrees in which a session has run, or none if guard.db cannot be read."""
    file = home / schema.FILE
    if not file.exists():
        return []
    try:
        with closing(Database(file, schema.MIGRATIONS)) as database:
            return [Path(root) for root in _stored_roots(database)]
    except (sqlite3.DatabaseError, MemexError):
        return []


def _stored_roots(database: Database) -> set[str]:
    with bad_rows_as_corruption():
        return {json.loads(root) for (root,) in database.query("SELECT root FROM worktrees")}


class OpenWorktrees:
    """The daemon's open worktrees, and the list of all in which a session has run."""

    def __init__(self, database: Database, content: ContentStore) -> None:
        self._database, self._content = database, content
        self._pool: WorktreePool[Worktree] = WorktreePool(_MAX_OPEN)
        self._linked: dict[Path, tuple[list[str], list[Location]]] = {}
        self._known = _stored_roots(database)

    def open(self, location: Location) -> Worktree:
        return self._pool.get(location, lambda known: known or Worktree(location, self._content))

    def linked(self, location: Location, refresh: bool) -> list[Location]:
        """Return all of a repository's worktrees, from a cache: a search outlasts most checks."""
        try:
            names = os.listdir(f"{location.common_dir}/worktrees")
        except OSError:
            return []
        known = self._linked.get(location.common_dir)
        if refresh or known is None or known[0] != names:
            known = self._linked[location.common_dir] = names, location.worktrees()
        return known[1]

    def keep_views(self) -> list[str]:
        return [self._content.keep(worktree.last_view) for worktree in self._pool.values()]

    def is_known(self, location: Location) -> bool:
        return str(location.root) in self._known

    def remember(self, location: Location) -> None:
        if not self.is_known(location):
            self._known.add(str(location.root))
            with suppress(sqlite3.OperationalError):  # a full disk is reported as agents are saved
                sql = "INSERT OR IGNORE INTO worktrees VALUES (?)"
                self._database.query(sql, json.dumps(str(location.root)))

    def close(self) -> None:
        self._pool.close()


class PathResolver:
    """Resolves the paths of one hook. Modes and settings are read afresh for each."""

    def __init__(self, worktrees: OpenWorktrees, cwd: Path) -> None:
        self._worktrees = worktrees
        self._folders: dict[Path, Worktree | None] = {}
        self._files: dict[Path, WorktreeFile | None] = {}
        self._modes: dict[Location, Mode] = {}
        self._configs: dict[Worktree, ProjectConfig] = {}
        self.origin = locate(cwd)
        if self.origin:
            worktrees.remember(self.origin)
        self.home = self._open(self.origin)  # the worktree that the agent works in

    def mode(self, location: Location) -> Mode:
        if location not in self._modes:
            self._modes[location] = get_mode(location)
        return self._modes[location]

    def is_live(self, worktree: Worktree) -> bool:
        """Whether verdicts take effect there. In shadow mode they are only logged."""
        return self.mode(worktree.location) is Mode.LIVE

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
        """Return the worktrees in which an opaque call runs."""
        found = list(filter(None, (self.home, *map(self.around, call.folders))))
        if call.in_submodules:
            found += [inner for worktree in found for inner in self.submodules(worktree)]
        return list(dict.fromkeys(found))

    def submodules(self, worktree: Worktree) -> list[Worktree]:
        """Return the submodules that are checked out in a worktree, at any depth."""
        return list(filter(None, map(self._open, worktree.submodules.checked_out().values())))

    def targets(self, call: Call) -> dict[Worktree, Targets]:
        """Return what a call says that it writes, in each worktree's own terms."""
        found: dict[Worktree, Targets] = {}
        for target in call.targets:
            if file := self.find(target.path):
                targets = found.setdefault(file.worktree, Targets([], []))
                if target.glob:
                    glob = posixpath.join(escape(file.path), target.glob)
                    targets.patterns.append(Pattern(glob, target.needle, target.by_tool))
                elif target.by_tool:
                    targets.patterns.append(Pattern(escape(file.path), by_tool=True))
                elif not target.needle or file.worktree.mentioning([file.path], target.needle):
                    targets.named.append(file.path)
        return found

    def siblings(self, worktree: Worktree, refresh: bool = False) -> list[Worktree]:
        """Return the repository's other worktrees, or those in which git last did something."""
        linked = self._worktrees.linked(worktree.location, refresh)
        others = [other for other in linked if other != worktree.location]
        if len(others) > limits.BRANCHES:
            others.sort(key=lambda other: -other.git_dir.stat().st_mtime)
        return list(filter(None, map(self._open, others[: limits.BRANCHES])))

    def find(self, path: Path) -> WorktreeFile | None:
        """Return the file or folder at an absolute path, unless the guard does not cover it."""
        if path not in self._files:
            self._files[path] = self._find(path)
        return self._files[path]

    def _find(self, path: Path) -> WorktreeFile | None:
        try:
            real = real_path(path)
        except ValueError:  # no file can have this name
            return None
        worktree = self._around(real if os.path.isdir(real) else real.parent)
        if worktree is None:
            return None
        relative = "/".join(real.relative_to(worktree.root).parts)
        if ".git" in relative.split("/") or self.config(worktree).exclude.match_file(relative):
            return None
        return WorktreeFile(worktree, relative)

    def _around(self, folder: Path) -> Worktree | None:
        if folder not in self._folders:
            self._folders[folder] = self._open(enclosing(str(folder)))
        return self._folders[folder]

    def _open(self, location: Location | None) -> Worktree | None:
        """Open a worktree of the agent's repository, of one inside it, or of one with memex."""
        origin = self.origin
        if location is None or self.mode(location) is Mode.OFF:
            return None
        if origin and location.common_dir == origin.common_dir:
            return self._worktrees.open(location)
        if origin and location.root.is_relative_to(origin.root):
            mode = min(self.mode(location), self.mode(origin), key=list(Mode).index)
            self._modes[location] = mode
            return None if mode is Mode.OFF else self._worktrees.open(location)
        return self._worktrees.open(location) if self._worktrees.is_known(location) else None
