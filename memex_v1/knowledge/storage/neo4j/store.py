"""The store for a team: a Neo4j database. Nothing is sent until it is first used."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from memex_v1.knowledge.storage.neo4j import index_keys, schema
from memex_v1.knowledge.storage.neo4j.api_keys import Neo4jApiKeys
from memex_v1.knowledge.storage.neo4j.archive import Neo4jArchive
from memex_v1.knowledge.storage.neo4j.base import MERGE_PROJECT, PROJECT, SETTLE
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
_DELETED = 2_000  # nodes in one transaction


class Neo4jStore(Neo4jGraphReads, Neo4jVectors, Neo4jApiKeys, Neo4jArchive):
    def check(self) -> None:
        [[version]] = self.connection.on_leader(schema.VERSION)
        schema.admit(version, self.connection.name)

    @contextmanager
    def lock(self, project: str, purpose: LockPurpose) -> Iterator[None]:
        with self.connection.lock(index_keys.key(project, purpose), *_LOCKS[purpose]):
            # The last holder may have died in mid-commit, which then outlasts its lock.
            self.connection.on_leader(SETTLE, scope=index_keys.key(project), project=project)
            yield

    def projects(self) -> list[str]:
        return sorted(id for [id] in self.query("MATCH (project:MemexProject) RETURN project.id"))

    def purge(self, project: str) -> None:
        """In many transactions. The project is listed until the last, so it can be purged again."""
        self._drop_indexes(project)
        self._steps.pop(project, None)
        while self._change(partial(self._delete_some, project)):
            pass

    def _delete_some(self, project: str) -> bool:
        scope, number = index_keys.key(project), self._take(project)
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
        rows = [(index_keys.key(project, name), name, json.dumps(v)) for name, v in values.items()]

        def put() -> None:
            self._take(project, 0)
            self.query(
                "UNWIND $rows AS new MERGE (mark:MemexMark {key: new[0]}) "
                "SET mark.project = $project, mark.name = new[1], mark.value = new[2]",
                rows=rows,
                project=project,
            )

        if rows:
            self._change(put)

    def add_usage(self, project: str, usage: Usage) -> None:
        """Without the project's lock, so that no answer waits for an import."""
        self.connection.tally(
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
        rows = self.query(
            f"{_KEYED.format('Usage')} RETURN {columns}", scope=index_keys.key(project)
        )
        return sorted(map(Usage._make, rows))

    def close(self) -> None:
        self.connection.close()
