"""The guard's way to a project's facts. It only reads, needs no graph, and waits for nobody."""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from memex_v1.errors import MemexError
from memex_v1.knowledge.facts.anchoring import Code
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.sqlite import SqliteStore, failure, schema
from memex_v1.repo import identity
from memex_v1.repo.cache import Cache
from memex_v1.repo.database import Database
from memex_v1.repo.worktree import Worktree

_PATIENCE = 0.2  # seconds. A reader has to wait only while the file is being made or migrated.


class Lore:
    def __init__(self, home: Path) -> None:
        self._home, self._lock = home, threading.Lock()
        self._open: tuple[int, SqliteStore] | None = None
        self._ids: Cache[tuple[Path, int], str] = Cache(200)

    @property
    def exists(self) -> bool:
        return self._inode() != 0

    def outlook(self, code: Code, is_closed: Callable[[str], bool]) -> Outlook:
        worktree, inode = code.worktree, self._inode()
        with self._lock:
            if self._open is None or self._open[0] != inode:  # it came, went, or was replaced
                path = self._home / schema.FILE if inode else None
                self._open = inode, SqliteStore(Database(path, schema.MIGRATIONS, _PATIENCE))
            store = self._open[1]
        project = self._project(worktree) if inode else ""
        return Outlook(store, project, worktree.last_view, code, is_closed)

    @contextmanager
    def optional(self, warn: Callable[[str], None]) -> Iterator[None]:
        """Trouble with the facts must not cost the check, nor pass for the guard's own."""
        try:
            yield
        except (sqlite3.DatabaseError, MemexError) as error:
            cause = failure(self._home, error) if isinstance(error, sqlite3.Error) else error
            warn(f"edits are guarded, but without the project's facts. {cause}")

    def close(self) -> None:
        if self._open:
            self._open[1].close()

    def _inode(self) -> int:
        try:
            return (self._home / schema.FILE).stat().st_ino or 1
        except OSError:
            return 0

    def _project(self, worktree: Worktree) -> str:
        location = worktree.location
        if id := identity.pinned(location):
            return id
        key = location.common_dir, location.common_dir.stat().st_mtime_ns
        known = self._ids.get(key)
        if known is None:
            known = self._ids.add(key, identity.project_id(location, worktree.git))
        return known
