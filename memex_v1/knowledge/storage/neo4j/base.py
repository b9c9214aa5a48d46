"""What the parts of the Neo4j store share: a project's node, whose lock puts its writes in order.

Neo4j keeps no order of its own. So the node has a counter, and each act and row takes a `number`
from it under that lock, which lasts until the commit.

A node is locked by setting a property to what it is. Neo4j would lock it for `SET n.x = n.x + 1`
too, but then reports deadlocks among those who merely wait.

To a reader without that lock, a commit shows bit by bit and in no order. So what is remembered of
a read, as a cursor or in a cache, must be known to be whole.
"""

from __future__ import annotations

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
# It waits for the project's write in progress, and changes nothing.
SETTLE = f"{PROJECT} SET project.id = $project RETURN project.number"
# One that comes back after a purge counts on from there, so that cursors into it stay good.
MERGE_PROJECT = """
    OPTIONAL MATCH (schema:MemexSchema {key: 'memex'})
    MERGE (project:MemexProject {key: $scope}) ON CREATE SET project.id = $project,
        project.number = coalesce(schema.purged, 0), project.facts = 0, project.definitions = 0
"""
_COMMON = 10  # of those that have a term
_SEARCHES = {
    "facts": "queryNodes('memex_fact_terms', query) YIELD score",
    "definitions": "queryRelationships('memex_definition_terms', query) YIELD score",
}


class Neo4jBase:
    def __init__(self, login: StoreConfig) -> None:
        self.connection = Neo4jConnection(login)
        self.query, self.write = self.connection.query, self.connection.write
        self._common: Cache[tuple[str, str, str, int], int] = Cache(20_000)
        self._totals: dict[tuple[str, str], int] = {}  # as last read
        self._settled: dict[str, str] = {}  # each graph's last revision that is known to be whole
        self._hunches = PrefetchHints()

    def _change(self, work: Callable[[], T]) -> T:
        """One transaction. `work` begins with `_take`, and does no harm if it is done twice."""
        return self.connection.atomically(work, is_idempotent=True)

    def _take(self, project: str, count: int = 1) -> int:
        """Lock the project, and return the first of so many numbers."""
        [[last, version]] = self.query(
            f"{MERGE_PROJECT} SET project.id = $project WITH project, schema "
            "SET project.number = project.number + $count "
            "RETURN project.number, coalesce(schema.version, 0)",
            scope=key(project),
            project=project,
            count=count,
        )
        schema.admit(version, self.connection.name)
        return int(last) - count + 1

    def _settle(self, project: str) -> int:
        """Wait for its write in progress, and return the number up to which all shows."""
        found = self._change(lambda: self.query(SETTLE, scope=key(project), project=project))
        return int(found[0][0]) if found else 0

    def _following(self, project: str, query: str, after: int, limit: int) -> list[list[Any]]:
        """Rows in the order of the numbers that they begin with, and none passed over."""
        rows = self.query(query, scope=key(project), after=after, limit=limit)
        if not rows or rows[-1][0] == after + len(rows):
            return rows
        whole = self._settle(project)  # a gap may be part of a commit that does not show yet
        rows = self.query(query, scope=key(project), after=after, limit=limit)
        return [row for row in rows if row[0] <= whole]

    def _frequencies(
        self, project: str, among: Literal["facts", "definitions"], terms: Collection[str]
    ) -> tuple[dict[str, int], int]:
        """A common term is the dearest to count, and is counted again only as the project grows."""
        era = round(math.log(self._totals.get((project, among), 0) + 1, 1.25))
        counts = {term: self._common.get((project, among, term, era)) or 0 for term in terms}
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
            if count >= _COMMON and era:
                self._common.add((project, among, term, era), count)
        return counts, total


def new_revision() -> str:
    """What a cache goes by. A number could come again, after a rollback or a restored backup."""
    return secrets.token_hex(8)
