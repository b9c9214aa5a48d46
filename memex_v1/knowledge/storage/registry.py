"""This machine's checkouts and its user's settings: in knowledge.db, but never exported."""

import json
import secrets
from pathlib import Path
from typing import Any, NamedTuple

from memex_v1.repo.database import Database


class Checkout(NamedTuple):
    root: Path  # of the main worktree
    project: str
    followed: bool  # the daemon's worker keeps its graph current


class Registry:
    def __init__(self, database: Database) -> None:
        self._query = database.query

    def checkouts(self) -> list[Checkout]:
        rows = self._query("SELECT root, project, followed FROM checkouts ORDER BY project, root")
        return [Checkout(Path(json.loads(root)), id, bool(followed)) for root, id, followed in rows]

    def find(self, root: Path) -> Checkout | None:
        rows = self._query("SELECT project, followed FROM checkouts WHERE root = ?", _key(root))
        return next((Checkout(root, id, bool(followed)) for id, followed in rows), None)

    def put(self, checkout: Checkout) -> None:
        if checkout != self.find(checkout.root):
            root, project, followed = checkout
            self._query("REPLACE INTO checkouts VALUES (?, ?, ?)", _key(root), project, followed)

    def forget(self, project: str) -> None:
        for table in ("checkouts", "settings"):
            self._query(f"DELETE FROM {table} WHERE project = ?", project)

    def machine_id(self) -> str:
        """Return this machine's random id, which is made on first use."""
        token = json.dumps(secrets.token_hex(8))
        self._query("INSERT OR IGNORE INTO settings VALUES ('', 'machine', ?)", token)
        return str(self.setting("", "machine"))

    def setting(self, project: str, key: str) -> Any:
        rows = self._query("SELECT value FROM settings WHERE project = ? AND key = ?", project, key)
        return next((json.loads(value) for (value,) in rows), None)

    def set(self, project: str, key: str, value: Any) -> None:
        self._query("REPLACE INTO settings VALUES (?, ?, ?)", project, key, json.dumps(value))


def _key(root: Path) -> str:
    return json.dumps(str(root))  # SQLite refuses a name that is not valid Unicode
