"""The SQLite store: its parts put together, with locks, metadata, usage counts and API keys."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from memex_v1.knowledge.storage.api_keys import ApiKey, KeyRole
from memex_v1.knowledge.storage.protocol import LockPurpose, Usage
from memex_v1.knowledge.storage.sqlite import schema, upgrade
from memex_v1.knowledge.storage.sqlite.archive import SqliteArchive
from memex_v1.knowledge.storage.sqlite.base import PROJECT, json_list
from memex_v1.knowledge.storage.sqlite.graph import SqliteGraph
from memex_v1.knowledge.storage.sqlite.vectors import SqliteVectors
from memex_v1.repo.database import DatabaseRestored, is_corruption
from memex_v1.util.digests import digest
from memex_v1.util.errors import MemexError

_KEY_COLUMNS = ", ".join(ApiKey._fields)
_BY_PROJECT = (
    "marks usage steps modules nodes edges commits touches acts facts anchors tags vectors"
)


class SqliteStore(SqliteGraph, SqliteVectors, SqliteArchive):
    @classmethod
    def open(cls, home: Path, timeout: float = schema.BUSY_TIMEOUT) -> SqliteStore:
        return cls(upgrade.opened(home / schema.FILE, timeout))

    def check(self) -> None:
        self.query("SELECT count(*) FROM projects")

    def lock(self, project: str, purpose: LockPurpose) -> AbstractContextManager[object]:
        from filelock import FileLock  # imported late: hooks never lock

        if self.database.is_in_memory:  # so no other process has it
            return nullcontext()
        name = f"{purpose}-{digest([project])}.lock"
        return FileLock(self.database.path.with_name(name), mode=0o600)

    def projects(self) -> list[str]:
        return [id for (id,) in self.query("SELECT id FROM projects ORDER BY id")]

    def purge(self, project: str) -> None:
        mine = f"project = {PROJECT}"
        self.query("PRAGMA secure_delete = ON")
        with self.database.transaction(durable=True):
            self.query(
                "INSERT INTO node_terms (node_terms, rowid, terms) "
                f"SELECT 'delete', key, terms FROM nodes WHERE {mine} AND terms != ''",
                project,
            )
            sql = f"DELETE FROM fact_terms WHERE rowid IN (SELECT key FROM facts WHERE {mine})"
            self.query(sql, project)
            for index in ("node_terms", "fact_terms"):  # or they would keep the words for a while
                self.query(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
            for table in _BY_PROJECT.split():
                self.query(f"DELETE FROM {table} WHERE {mine}", project)
            self.query("DELETE FROM projects WHERE id = ?", project)
        self.database.shrink()

    def get_meta(self, project: str, key: str) -> Any:
        sql = f"SELECT value FROM marks WHERE project = {PROJECT} AND key = ?"
        return next((json.loads(value) for (value,) in self.query(sql, project, key)), None)

    def put_meta(self, project: str, values: Mapping[str, Any]) -> None:
        rows = [(self._project_key(project), k, json.dumps(v)) for k, v in values.items()]
        with self.database.transaction():
            self.database.execute_many("REPLACE INTO marks VALUES (?, ?, ?)", rows)

    def add_usage(self, project: str, usage: Usage) -> None:
        self.query(
            "INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
            "calls = calls + excluded.calls, tokens = tokens + excluded.tokens, "
            "saved = saved + excluded.saved",
            self._project_key(project),
            *usage,
        )

    def usage(self, project: str) -> list[Usage]:
        sql = f"SELECT day, tool, client, calls, tokens, saved FROM usage WHERE project = {PROJECT}"
        return list(map(Usage._make, self.query(f"{sql} ORDER BY 1, 2, 3", project)))

    def add_key(self, key: ApiKey) -> bool:
        sql = f"INSERT OR IGNORE INTO keys ({_KEY_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?) RETURNING 1"
        with self.database.transaction(durable=True):
            return bool(self.query(sql, key.name, key.role, json_list(key.projects), *key[3:]))

    def key(self, digest: str) -> ApiKey | None:
        return next(iter(self._keys("WHERE digest = ?", digest)), None)

    def keys(self) -> list[ApiKey]:
        return self._keys("ORDER BY created, name")

    def _keys(self, clause: str, *values: str) -> list[ApiKey]:
        rows = self.query(f"SELECT {_KEY_COLUMNS} FROM keys {clause}", *values)
        return [
            ApiKey(name, KeyRole(role), tuple(json.loads(projects)), *rest)
            for name, role, projects, *rest in rows
        ]

    def revoke_key(self, name: str, now: float) -> bool:
        sql = "UPDATE keys SET revoked = ? WHERE name = ? AND NOT revoked RETURNING 1"
        with self.database.transaction(durable=True):
            return bool(self.query(sql, now, name))

    def close(self) -> None:
        self.database.close()


def explain_sqlite_error(home: Path, error: sqlite3.DatabaseError) -> MemexError:
    """Turn a SQLite failure into advice. Unlike guard.db, this file is never set aside unasked."""
    file = home / schema.FILE
    if isinstance(error, DatabaseRestored):
        return MemexError(f"{error} meanwhile, so nothing more was written. Try again.")
    if not is_corruption(error):
        return MemexError(f"{file} cannot be used ({error}). Check its folder's space and rights.")
    return MemexError(
        f"A database in {home} is damaged ({error}). Delete sketches-*.db* there, which is only a "
        f"cache. If this comes again, it is {file.name}: run `memex restore BACKUP --yes`, or save "
        "what is left with `sqlite3 FILE .recover`, or move it away to start afresh."
    )
