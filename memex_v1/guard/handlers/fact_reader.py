"""Read a project's facts for a hook, from the local file alone and with no need of the graph."""

import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path

from memex_v1.knowledge.query.anchoring import ProjectCode
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.sqlite import schema
from memex_v1.knowledge.storage.sqlite.store import SqliteStore, explain_sqlite_error
from memex_v1.knowledge.team import sync_status
from memex_v1.repo import identity
from memex_v1.repo.database import Database
from memex_v1.repo.worktree import Worktree
from memex_v1.util.cache import Cache
from memex_v1.util.errors import MemexError

_BUSY_TIMEOUT = 0.2  # seconds. A reader waits only while the file is being made or migrated.


class FactReader:
    def __init__(self, home: Path) -> None:
        self._home, self._lock = home, threading.Lock()
        self._store: SqliteStore | None = None
        self._ids: Cache[tuple[Path, int], str] = Cache(200)

    @property
    def exists(self) -> bool:
        return (self._home / schema.FILE).exists()

    def view(self, code: ProjectCode, is_hidden: Callable[[str], bool]) -> ProjectView:
        return ProjectView(*self._open(code.worktree), code.worktree.last_view, code, is_hidden)

    def team_warning(self, worktree: Worktree) -> str:
        return sync_status.warning(*self._open(worktree)) if self.exists else ""

    def _open(self, worktree: Worktree) -> tuple[SqliteStore, str]:
        """Return the store and the project's id. With no file, an empty store stands in."""
        path = self._home / schema.FILE if self.exists else None
        with self._lock:
            store = self._store
            is_stand_in = store and path and store.database.path != path  # and the file has come
            if store is None or store.database.is_replaced or is_stand_in:
                store = self._store = SqliteStore(Database(path, schema.MIGRATIONS, _BUSY_TIMEOUT))
        return store, self._project(worktree) if path else ""

    def explain(self, error: Exception) -> str:
        """Tell the person why the facts could not be read."""
        if isinstance(error, sqlite3.DatabaseError):
            error = explain_sqlite_error(self._home, error)
        if isinstance(error, MemexError):
            return str(error)
        return f"Please report this {type(error).__name__}."

    def close(self) -> None:
        if self._store:
            self._store.close()

    def _project(self, worktree: Worktree) -> str:
        location = worktree.location
        if id := identity.pinned_id(location):
            return id
        key = location.common_dir, location.common_dir.stat().st_mtime_ns
        known = self._ids.get(key)
        if known is None:
            known = self._ids.add(key, identity.project_id(location, worktree.git))
        return known
