"""The keys of a team server."""

from __future__ import annotations

import json
from typing import Any

from memex_v1.knowledge.storage.api_keys import ApiKey, KeyRole
from memex_v1.knowledge.storage.sqlite.base import SqliteBase, json_list

_COLUMNS = ", ".join(ApiKey._fields)


class SqliteApiKeys(SqliteBase):
    def add_key(self, key: ApiKey) -> bool:
        sql = f"INSERT OR IGNORE INTO keys ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?) RETURNING 1"
        with self.database.transaction(durable=True):
            return bool(self.query(sql, key.name, key.role, json_list(key.projects), *key[3:]))

    def key(self, digest: str) -> ApiKey | None:
        rows = self.query(f"SELECT {_COLUMNS} FROM keys WHERE digest = ?", digest)
        return next(map(_key, rows), None)

    def keys(self) -> list[ApiKey]:
        return list(map(_key, self.query(f"SELECT {_COLUMNS} FROM keys ORDER BY created, name")))

    def revoke_key(self, name: str, now: float) -> bool:
        sql = "UPDATE keys SET revoked = ? WHERE name = ? AND NOT revoked RETURNING 1"
        with self.database.transaction(durable=True):
            return bool(self.query(sql, now, name))


def _key(row: tuple[Any, ...]) -> ApiKey:
    name, role, projects, *rest = row
    return ApiKey(name, KeyRole(role), tuple(json.loads(projects)), *rest)
