"""The keys of a team server."""

from __future__ import annotations

import json
from typing import Any

from memex_v1.knowledge.sqlite.tables import Tables, packed
from memex_v1.knowledge.team.keys import Key, Role

_COLUMNS = ", ".join(Key._fields)


class KeyTable(Tables):
    def add_key(self, key: Key) -> bool:
        sql = f"INSERT OR IGNORE INTO keys ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?) RETURNING 1"
        with self.database.transaction(durable=True):
            return bool(self.query(sql, key.name, key.role, packed(key.projects), *key[3:]))

    def key(self, digest: str) -> Key | None:
        rows = self.query(f"SELECT {_COLUMNS} FROM keys WHERE digest = ?", digest)
        return next(map(_key, rows), None)

    def keys(self) -> list[Key]:
        return list(map(_key, self.query(f"SELECT {_COLUMNS} FROM keys ORDER BY created, name")))

    def revoke_key(self, name: str, now: float) -> bool:
        sql = "UPDATE keys SET revoked = ? WHERE name = ? AND NOT revoked RETURNING 1"
        with self.database.transaction(durable=True):
            return bool(self.query(sql, now, name))


def _key(row: tuple[Any, ...]) -> Key:
    name, role, projects, *rest = row
    return Key(name, Role(role), tuple(json.loads(projects)), *rest)
