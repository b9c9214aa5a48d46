"""The base of the Neo4j store's parts: the project node, whose lock puts writes in order.

Neo4j keeps no order of its own. So the node has a counter, and each event and row takes a `number`
from it under that lock, which lasts until the commit.

A node is locked by setting a property to its current value. Neo4j would lock it for `SET n.x = n.x
+ 1` too, but then reports deadlocks among transactions that merely wait.

A reader without that lock sees a commit appear bit by bit and in no order. So whatever is kept from
a read, as a cursor or in a cache, must be known to be complete.
"""

import math
import secrets
from collections.abc import Callable, Collection
from typing import Any, Literal, TypeVar

from memex_v1.knowledge.storage.config import StoreConfig
from memex_v1.knowledge.storage.neo4j import schema
from memex_v1.knowledge.storage.neo4j.connection import Neo4jConnection
from memex_v1.knowledge.storage.neo4j.index_keys import any_of, key
from memex_v1.knowledge.storage.neo4j.prefetch import PrefetchHints
from memex_v1.util.cache import Cache

T = TypeVar("T")

PROJECT = "MATCH (project:MemexProject {key: $scope})"
# Waits for the project's write in progress, and changes nothing.
AWAIT_WRITES = f"{PROJECT} SET project.id = $project RETURN project.number"
# A project that comes back after a purge counts on from there, so that old cursors stay valid.
MERGE_PROJECT = """
    OPTIONAL MATCH (schema:MemexSchema {key: 'memex'})
    MERGE (project:MemexProject {key: $scope}) ON CREATE SET project.id = $project,
        project.number = coalesce(schema.purged, 0), project.facts = 0, project.definitions = 0
"""
_FREQUENT = 10  # facts or definitions that have a term
_SEARCHES = {
    "facts": "queryNodes('memex_fact_terms', query) YIELD score",
    "definitions": "queryRelationships('memex_definition_terms', query) YIELD score",
}


class Neo4jBase:
    def __init__(self, config: StoreConfig) -> None:
        self.connection = Neo4jConnection(config)
        self.query, self.write = self.connection.query, self.connection.write
        self._frequent_terms: Cache[tuple[str, str, int, str], int] = Cache(20_000)
        self._totals: dict[tuple[str, str], int] = {}  # as last read
        self._complete_revisions: dict[str, str] = {}  # by project, the last that was seen complete
        self._prefetch = PrefetchHints()

    def _in_transaction(self, work: Callable[[], T]) -> T:
        """Run `work`, which must be idempotent and begin by locking the project."""
        return self.connection.atomically(work, is_idempotent=True)

    def _write_locked(self, project: str, query: str, rows: list[Any]) -> None:
        """Run one idempotent statement over `$rows`, under the project's lock."""

        def write() -> None:
            self._lock_project(project, 0)
            self.query(query, project=project, rows=rows)

        self._in_transaction(write)

    def _lock_project(self, project: str, count: int = 1) -> int:
        """Lock the project, reserve `count` numbers, and return the first."""
        [[last, version]] = self.query(
            f"{MERGE_PROJECT} SET project.id = $project WITH project, schema "
            "SET project.number = project.number + $count "
            "RETURN project.number, coalesce(schema.version, 0)",
            scope=key(project),
            project=project,
            count=count,
        )
        schema.check_version(version, self.connection.name)
        return int(last) - count + 1

    def _await_writes(self, project: str) -> int:
        """Wait for the write in progress, and return the number up to which all is visible."""
        found = self._in_transaction(
            lambda: self.query(AWAIT_WRITES, scope=key(project), project=project)
        )
        return int(found[0][0]) if found else 0

    def _page_after(self, project: str, query: str, after: int, limit: int) -> list[list[Any]]:
        """Return the rows after a number, their first column, without skipping any."""
        rows = self.query(query, scope=key(project), after=after, limit=limit)
        if not rows or rows[-1][0] == after + len(rows):
            return rows
        whole = self._await_writes(project)  # a gap may be part of a commit that does not show yet
        rows = self.query(query, scope=key(project), after=after, limit=limit)
        return [row for row in rows if row[0] <= whole]

    def _frequencies(
        self, project: str, among: Literal["facts", "definitions"], terms: Collection[str]
    ) -> tuple[dict[str, int], int]:
        """A frequent term costs most to count, so it is recounted only as the project grows."""
        size_class = round(math.log(self._totals.get((project, among), 0) + 1, 1.25))
        scope = project, among, size_class
        counts = {term: self._frequent_terms.get((*scope, term)) or 0 for term in terms}
        asked = [term for term in counts if not counts[term]]
        found = self.query(
            f"""{PROJECT} RETURN project[$among], COLLECT {{
                UNWIND $terms AS queries RETURN COUNT {{
                    UNWIND queries AS query CALL db.index.fulltext.{_SEARCHES[among]} RETURN score
                }}
            }}""",
            scope=key(project),
            among=among,
            terms=[any_of(project, [term]) for term in asked],
        )
        [[total, counted]] = found or [[0, [0] * len(asked)]]
        self._totals[project, among] = total
        for term, count in zip(asked, counted, strict=True):
            counts[term] = count
            if count >= _FREQUENT and size_class:
                self._frequent_terms.add((*scope, term), count)
        return counts, total


def new_revision() -> str:
    """Make a token for caches to key on. A counter could repeat after a rollback or a restore."""
    return secrets.token_hex(8)
