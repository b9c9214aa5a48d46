"""The Neo4j store: its parts put together, with locks, metadata, usage counts and API keys."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from memex_v1.knowledge.storage.api_keys import ApiKey, KeyRole
from memex_v1.knowledge.storage.neo4j import index_keys, schema
from memex_v1.knowledge.storage.neo4j.archive import Neo4jArchive
from memex_v1.knowledge.storage.neo4j.base import AWAIT_WRITES, MERGE_PROJECT, PROJECT
from memex_v1.knowledge.storage.neo4j.graph_reads import Neo4jGraphReads
from memex_v1.knowledge.storage.neo4j.vectors import Neo4jVectors
from memex_v1.knowledge.storage.protocol import LockPurpose, Usage

# The seconds to wait for a lock, and what its holder is doing.
_LOCKS = {"facts": (30, "recording in this project"), "project": (300, "indexing this project")}
_KEYED = "MATCH (row:Memex{}) WHERE row.key STARTS WITH $scope"
# What a purge deletes, in an order that leaves nothing half there if it is cut short.
_OWNED = (
    f"{PROJECT}-[:HAS_STEP]->(row)",
    *map(_KEYED.format, ["Mark", "Fact", "Act", "Usage", "Commit", "Place"]),
)
_KEYS_LOCK = "keys", 30, "changing the keys"
_DELETED = 2_000  # nodes in one transaction


class Neo4jStore(Neo4jGraphReads, Neo4jVectors, Neo4jArchive):
    """It sends nothing to the server until it is first used."""

    def check(self) -> None:
        [[version]] = self.connection.on_leader(schema.VERSION)
        schema.check_version(version, self.connection.name)

    @contextmanager
    def lock(self, project: str, purpose: LockPurpose) -> Iterator[None]:
        with self.connection.lock(index_keys.key(project, purpose), *_LOCKS[purpose]):
            # The last holder may have died in mid-commit, which then outlasts its lock.
            self.connection.on_leader(AWAIT_WRITES, scope=index_keys.key(project), project=project)
            yield

    def projects(self) -> list[str]:
        return sorted(id for [id] in self.query("MATCH (project:MemexProject) RETURN project.id"))

    def purge(self, project: str) -> None:
        """Delete a project in many transactions. It stays listed until the last, for a retry."""
        self._drop_indexes(project)
        self._steps.pop(project, None)
        while self._in_transaction(partial(self._delete_some, project)):
            pass

    def _delete_some(self, project: str) -> bool:
        scope, number = index_keys.key(project), self._lock_project(project)
        for owned in _OWNED:
            if self.query(
                f"{owned} WITH row LIMIT $limit "
                "CALL (row) { MATCH (row)-[:EMBEDDED_AS]->(vector) DETACH DELETE vector } "
                "DETACH DELETE row RETURN count(*)",
                scope=scope,
                limit=_DELETED,
            )[0][0]:
                self.query(f"{PROJECT} REMOVE project.revision", scope=scope)
                return True
        self.query(
            f"{PROJECT} DELETE project WITH * MATCH (schema:MemexSchema) SET schema.purged = "
            "CASE WHEN schema.purged > $number THEN schema.purged ELSE $number END",
            scope=scope,
            number=number,
        )
        return False

    def get_meta(self, project: str, key: str) -> Any:
        query = "MATCH (mark:MemexMark {key: $key}) RETURN mark.value"
        rows = self.query(query, key=index_keys.key(project, key))
        return json.loads(rows[0][0]) if rows else None

    def put_meta(self, project: str, values: Mapping[str, Any]) -> None:
        if rows := [(index_keys.key(project, k), k, json.dumps(v)) for k, v in values.items()]:
            self._write_locked(
                project,
                "UNWIND $rows AS new MERGE (mark:MemexMark {key: new[0]}) "
                "SET mark.project = $project, mark.name = new[1], mark.value = new[2]",
                rows,
            )

    def add_usage(self, project: str, usage: Usage) -> None:
        """Record usage without the project's lock, so that no answer waits for an import."""
        self.connection.count_write(
            f"""{MERGE_PROJECT} MERGE (row:MemexUsage {{key: $key}})
            ON CREATE SET row.day = $day, row.tool = $tool, row.client = $client,
                row.calls = 0, row.tokens = 0, row.saved = 0
            SET row.project = $project WITH row
            SET row.calls = row.calls + $calls, row.tokens = row.tokens + $tokens,
                row.saved = row.saved + $saved""",
            scope=index_keys.key(project),
            project=project,
            key=index_keys.key(project, *usage[:3]),
            **usage._asdict(),
        )

    def usage(self, project: str) -> list[Usage]:
        columns = ", ".join(f"row.{name}" for name in Usage._fields)
        query = f"{_KEYED.format('Usage')} RETURN {columns}"
        return sorted(map(Usage._make, self.query(query, scope=index_keys.key(project))))

    def add_key(self, key: ApiKey) -> bool:
        query = """WITH $new AS new WHERE NOT EXISTS {
            (row:MemexKey) WHERE row.key = new.digest OR (row.name = new.name AND row.revoked = 0)
        }
        CREATE (:MemexKey {key: new.digest, name: new.name, role: new.role,
            projects: new.projects, created: new.created, revoked: new.revoked}) RETURN true"""
        with self.connection.lock(*_KEYS_LOCK):
            return bool(self.write(query, new=key._asdict()))

    def key(self, digest: str) -> ApiKey | None:
        return next(iter(self._keys("MATCH (row:MemexKey {key: $key})", key=digest)), None)

    def keys(self) -> list[ApiKey]:
        return self._keys("MATCH (row:MemexKey)")

    def _keys(self, match: str, **values: str) -> list[ApiKey]:
        """Ask the leader: a cluster's other members may not yet know of a revocation."""
        columns = "row.name, row.role, row.projects, row.key, row.created, row.revoked"
        query = f"{match} RETURN {columns} ORDER BY row.created, row.name"
        rows = self.connection.on_leader(query, **values)
        return [ApiKey(name, KeyRole(role), tuple(ids), *rest) for name, role, ids, *rest in rows]

    def revoke_key(self, name: str, now: float) -> bool:
        query = "MATCH (row:MemexKey {name: $name, revoked: 0}) SET row.revoked = $now RETURN true"
        with self.connection.lock(*_KEYS_LOCK):
            return bool(self.write(query, name=name, now=now))

    def close(self) -> None:
        self.connection.close()
