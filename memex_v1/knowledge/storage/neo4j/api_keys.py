"""The keys of a team server."""

from __future__ import annotations

from typing import Any

from memex_v1.knowledge.storage.api_keys import ApiKey, KeyRole
from memex_v1.knowledge.storage.neo4j.base import Neo4jBase

_KEY = "RETURN row.name, row.role, row.projects, row.key, row.created, row.revoked"


class Neo4jApiKeys(Neo4jBase):
    def add_key(self, key: ApiKey) -> bool:
        with self.connection.lock("keys", 30, "changing the keys"):
            added = self.write(
                """WITH $new AS new WHERE NOT EXISTS {
                    (row:MemexKey) WHERE row.key = new.digest OR (row.name = new.name
                    AND row.revoked = 0)
                }
                CREATE (:MemexKey {key: new.digest, name: new.name, role: new.role,
                    projects: new.projects, created: new.created, revoked: new.revoked})
                RETURN true""",
                new=key._asdict(),
            )
        return bool(added)

    def key(self, digest: str) -> ApiKey | None:
        """A cluster's other members may not yet know that it has been revoked."""
        rows = self.connection.on_leader(f"MATCH (row:MemexKey {{key: $key}}) {_KEY}", key=digest)
        return next(map(_key, rows), None)

    def keys(self) -> list[ApiKey]:
        query = f"MATCH (row:MemexKey) {_KEY} ORDER BY row.created, row.name"
        return list(map(_key, self.connection.on_leader(query)))

    def revoke_key(self, name: str, now: float) -> bool:
        query = "MATCH (row:MemexKey {name: $name, revoked: 0}) SET row.revoked = $now RETURN true"
        with self.connection.lock("keys", 30, "changing the keys"):
            return bool(self.write(query, name=name, now=now))


def _key(row: list[Any]) -> ApiKey:
    name, role, projects, digest, created, revoked = row
    return ApiKey(name, KeyRole(role), tuple(projects), digest, created, revoked)
