"""Queries of the graph in Neo4j, and their cache.

Answers are cached under a revision. A step's revision never changes, so it needs no round trip. For
any other version of the graph, the project's revision is read first; each write renews it.
"""

import json
import math
from collections.abc import Callable, Collection, Set
from typing import Any, TypeVar

from memex_v1.knowledge.model.rows import (
    CommitRow,
    Edge,
    FileEdge,
    GraphVersion,
    HistoryStep,
    ModuleRow,
    Node,
    Place,
)
from memex_v1.knowledge.storage.config import StoreConfig
from memex_v1.knowledge.storage.neo4j.base import PROJECT
from memex_v1.knowledge.storage.neo4j.graph_rows import CYPHER, EDGE, under
from memex_v1.knowledge.storage.neo4j.graph_writes import Neo4jGraphWrites
from memex_v1.knowledge.storage.neo4j.index_keys import any_of, key, leaf_key
from memex_v1.util.cache import Cache

T = TypeVar("T")
_Make = Callable[[Any], T]

_CACHED = 300_000  # rows, of some 400 bytes
_STEPS = 30  # the last of a history, which are those that checkouts are at
_AT = """
    row.valid_from <= $valid AND (row.valid_to IS NULL OR row.valid_to > $valid) AND
    row.recorded_from <= $known AND (row.recorded_to IS NULL OR row.recorded_to > $known)
"""
_NODES = {
    "path": CYPHER["node"].by_prefix,
    "leaf": "UNWIND $prefixes AS key MATCH (a:MemexPlace {leaf_key: key}) "
    "USING INDEX a:MemexPlace(leaf_key) MATCH ()-[row:DEFINES]->(a) WITH *",
    "version": "UNWIND $prefixes AS key MATCH ()-[row:DEFINES {version_key: key}]->(a) "
    "USING INDEX row:DEFINES(version_key) WITH *",
}
_OWNING = {"module": "HAS_MODULE", "node": "DEFINES"}
_NODE, _EDGE = CYPHER["node"].values, CYPHER["edge"].values
_COMMIT = "row.id, row.valid_from, row.author, row.subject, row.paths"


class Neo4jGraphReads(Neo4jGraphWrites):
    def __init__(self, config: StoreConfig) -> None:
        super().__init__(config)
        self._answers: Cache[tuple[object, ...], list[Any]] = Cache(_CACHED, lambda a: len(a) + 3)
        self._steps: dict[str, dict[GraphVersion, str]] = {}  # by project, their revisions

    def _cached(
        self, at: GraphVersion, make: _Make[T], query: str, revision: str = "", **values: Any
    ) -> list[T]:
        """Run a query that binds `found` for each row. One record for all rows is quicker."""
        revision = revision or self._steps.get(at.project, {}).get(at) or self._revision(at.project)
        if not revision:
            return []
        asked = revision, at, query, *values.values()
        if (answer := self._answers.get(asked)) is None:
            times = {"scope": key(at.project), "valid": at.valid, "known": at.known}
            [[found]] = self.query(f"{query} RETURN collect(found)", **times, **values)
            answer = self._answers.add(asked, list(map(make, found)))
        return list(answer)

    def steps(self, project: str, known: float = math.inf) -> list[HistoryStep]:
        found = self._cached(
            GraphVersion(project, math.inf, known),
            lambda row: (HistoryStep._make(row[1:]), row[0]),
            f"{PROJECT}-[:HAS_STEP]->(row) WHERE row.finished AND {_AT} WITH [row.revision, "
            "row.commit, row.valid_from, row.recorded_from, row.keeper, row.recipe] AS found "
            "ORDER BY row.valid_from, row.number",
        )
        if known == math.inf:
            last = found[-_STEPS:]
            self._steps[project] = {GraphVersion(project, s.time, s.recorded): r for s, r in last}
        return [step for step, _ in found]

    def tip(self, project: str) -> HistoryStep | None:
        return next(reversed(self.steps(project)), None)

    def modules(self, at: GraphVersion, paths: Collection[str] | None = None) -> list[ModuleRow]:
        if paths is None:
            return self._cached(
                at,
                lambda row: ModuleRow._make((*row, {})),
                f"{PROJECT}-[row:HAS_MODULE]->(a) WHERE {_AT} "
                "WITH [a.path, row.version, row.language, row.size] AS found",
            )
        rows = self._look_up(at, "module", set(map(Place, paths)))
        return [ModuleRow._make((*row[:-1], json.loads(row[-1]))) for row in rows]

    def nodes(
        self, at: GraphVersion, field: str, values: Collection[str], limit: int
    ) -> list[Node]:
        keyed = leaf_key if field == "leaf" else key
        keys = tuple({keyed(at.project, value) for value in values})
        query = f"{_NODES[field]} WHERE {_AT} WITH [{_NODE}] AS found LIMIT $limit"
        nodes = self._cached(at, Node._make, query, prefixes=keys, limit=limit)
        self._prefetch.add(at.project, (node.place for node in nodes if field != "path"))
        return nodes

    def node(self, at: GraphVersion, path: str, name: str) -> Node | None:
        return next(map(Node._make, self._look_up(at, "node", {Place(path, name)})), None)

    def _look_up(self, at: GraphVersion, row_type: str, places: Set[Place]) -> list[Any]:
        """Return the rows of these places. A round trip also fetches the likely next ones."""
        of_a_step = self._steps.get(at.project, {}).get(at)
        if not (revision := of_a_step or self._revision(at.project)):
            return []
        asked = revision, at, row_type
        found = {place: self._answers.get((*asked, place)) for place in places}
        if lacking := {place for place, rows in found.items() if rows is None}:
            likely = self._prefetch.take(at.project, row_type) if of_a_step else ()
            lacking.update(place for place in likely if self._answers.get((*asked, place)) is None)
            match = f"MATCH ()-[row:{_OWNING[row_type]}]->(a:MemexPlace {{key: key}}) WHERE {_AT}"
            own = f"COLLECT {{ {match} RETURN [{CYPHER[row_type].values}] }}"
            query = f"UNWIND $keys AS key RETURN collect({own})"
            keys = [key(at.project, *place) for place in lacking]
            [[fetched]] = self.query(query, keys=keys, valid=at.valid, known=at.known)
            for place, rows in zip(lacking, fetched, strict=True):
                found[place] = self._answers.add((*asked, place), rows)
        return [row for place in places for row in found[place] or ()]

    def matching(self, at: GraphVersion, terms: Collection[str], limit: int) -> list[Node]:
        # The index gives the best first, so that only the rows that are wanted have to be read.
        nodes = self._cached(
            at,
            Node._make,
            "UNWIND $queries AS query "
            "CALL db.index.fulltext.queryRelationships('memex_definition_terms', query) "
            f"YIELD relationship AS row WHERE {_AT} WITH DISTINCT row LIMIT $limit "
            f"WITH row, endNode(row) AS a WITH [{_NODE}] AS found",
            queries=tuple(any_of(at.project, terms)),
            limit=limit,
        )
        self._prefetch.add(at.project, (node.place for node in nodes))
        return nodes

    def rarity(self, project: str, terms: Collection[str]) -> dict[str, float]:
        counts, total = self._frequencies(project, "definitions", terms)
        return {term: math.log1p((total + 1) / (count + 1)) for term, count in counts.items()}

    def edges_from(self, at: GraphVersion, path: str, name: str | None = None) -> list[Edge]:
        return self._edges(at, "a", path, name)

    def edges_to(self, at: GraphVersion, path: str, name: str | None = None) -> list[Edge]:
        return self._edges(at, "b", path, name)

    def edges_of(self, at: GraphVersion, paths: Collection[str]) -> list[Edge]:
        query = f"{CYPHER['edge'].by_prefix} WHERE {_AT} WITH [{_EDGE}] AS found"
        prefixes = tuple({key(at.project, path) for path in paths})
        return self._cached(at, Edge._make, query, prefixes=prefixes)

    def _edges(self, at: GraphVersion, end: str, path: str, name: str | None) -> list[Edge]:
        """For a symbol, fetch both directions: a caller that wants one mostly wants the other."""
        ways = (
            f"WITH $prefix AS prefix {under(own)} MATCH (a)-{EDGE}->(b) WHERE {_AT} "
            f"RETURN ['{own}', {_EDGE}] AS found"
            for own in (end if name is None else "ab")
        )
        found = self._cached(
            at,
            lambda row: (row[0], Edge._make(row[1:])),
            f"CALL () {{ {' UNION ALL '.join(ways)} }}",
            prefix=key(at.project, path) if name is None else key(at.project, path, name),
        )
        edges = [edge for own, edge in found if own == end]
        self._prefetch.add(at.project, (e.target if end == "a" else e.source for e in edges))
        return edges

    def file_edges(self, at: GraphVersion) -> list[FileEdge]:
        return self._cached(
            at,
            FileEdge._make,
            f"""WITH $scope AS prefix {CYPHER["edge"].source} WHERE {_AT}
            WITH a.path AS path, b.path AS to_path, toInteger(row:IMPORTS) AS is_import
            WHERE NOT to_path IN ['', path]
            WITH path, to_path, max(is_import) AS imports, sum(1 - is_import) AS calls
            WITH [path, to_path, imports, calls] AS found""",
        )

    def commits(self, at: GraphVersion, path: str | None, limit: int) -> list[CommitRow]:
        source = (
            "MATCH (:MemexPlace {key: $file})<-[:TOUCHED]-(row)"
            if path
            else "MATCH (row:MemexCommit {scope: $scope}) "
            "USING INDEX row:MemexCommit(scope, valid_from) WHERE row.valid_from <= $valid "
            "WITH row SKIP 0"
        )
        if not (revision := self._revision(at.project)):  # a step does not settle the commits
            return []
        return self._cached(
            at,
            CommitRow._make,
            f"{source} WHERE {_AT} WITH row ORDER BY row.valid_from DESC, row.number DESC "
            f"LIMIT $limit WITH [{_COMMIT}] AS found",
            revision,
            file=key(at.project, path or "", ""),
            limit=limit,
        )
