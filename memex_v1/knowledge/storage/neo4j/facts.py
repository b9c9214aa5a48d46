"""Queries for facts in Neo4j."""

from collections.abc import Collection
from functools import partial
from typing import Any

from memex_v1.knowledge.model.fact import Fact
from memex_v1.knowledge.storage.config import StoreConfig
from memex_v1.knowledge.storage.neo4j.events import Neo4jEvents
from memex_v1.knowledge.storage.neo4j.fact_filter import ranking, selection
from memex_v1.knowledge.storage.neo4j.index_keys import key
from memex_v1.knowledge.storage.protocol import Facet, FactFilter
from memex_v1.knowledge.storage.shared import FactCache

_FOLDED_BYTES = 50_000_000


class Neo4jFacts(Neo4jEvents):
    def __init__(self, config: StoreConfig) -> None:
        super().__init__(config)
        self._folded = FactCache(_FOLDED_BYTES)

    def facts(self, project: str, where: FactFilter) -> list[Fact]:
        rows = self._select(project, where)
        facts = self._folded.facts(rows, where.known, partial(self._histories, project))
        self._prefetch.add(project, (a.places[0] for fact in facts for a in fact.anchors))
        return facts

    def ids(self, project: str, where: FactFilter) -> list[str]:
        return [id for id, *_ in self._select(project, where)]

    def _select(self, project: str, where: FactFilter) -> list[list[Any]]:
        source, values = ranking(project, where)
        if not values["starts"]:
            return []
        columns = "fact.id, fact.revision, fact.acts, fact.accesses, fact.accessed"
        [[rows]] = self.query(f"{source} RETURN collect([{columns}])", **values)
        return list(rows)

    def count(self, project: str, where: FactFilter) -> int:
        source, values = selection(project, where)
        return int(self.query(f"{source} RETURN count(*)", **values)[0][0])

    def tally(self, project: str, where: FactFilter, facet: Facet) -> dict[str, int]:
        source, values = selection(project, where)
        rows = self.query(
            f"{source} UNWIND [] + fact[$facet] AS value RETURN value, count(*)",
            facet="tags" if facet == "tag" else facet,
            **values,
        )
        rows.sort(key=lambda row: (-row[1], row[0]))
        return {str(value): count for value, count in rows if value != ""}

    def frequencies(self, project: str, terms: Collection[str]) -> tuple[dict[str, int], int]:
        return self._frequencies(project, "facts", terms)

    def changed(self, project: str, cursor: int, limit: int) -> list[tuple[str, int]]:
        query = (
            "MATCH (fact:MemexFact {scope: $scope}) USING INDEX fact:MemexFact(scope, last_act) "
            "WHERE fact.last_act > $after WITH fact ORDER BY fact.scope, fact.last_act "
            "LIMIT $limit RETURN fact.last_act, fact.id"
        )
        return [(id, last) for last, id in self._page_after(project, query, cursor, limit)]

    def touch(self, project: str, ids: Collection[str], now: float) -> None:
        self.connection.count_write(
            """UNWIND $keys AS key MATCH (fact:MemexFact {key: key}) WHERE fact.kind IS NOT NULL
            SET fact.project = $project WITH fact
            SET fact.accesses = coalesce(fact.accesses, 0) + 1, fact.accessed = $now,
                fact.clock = CASE WHEN fact.clock > $now THEN fact.clock ELSE $now END""",
            keys=sorted({key(project, id) for id in ids}),  # in one order, against deadlocks
            project=project,
            now=float(now),
        )
