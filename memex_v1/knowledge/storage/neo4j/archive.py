"""Bulk reads, writes and deletions in Neo4j, for export, import and prune.

Neo4j has no snapshots. But events and rows are numbered, and so is each change to a row. So
`reading` notes a project's number when it is first read, and skips all that comes later.
"""

import json
import math
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

from memex_v1.knowledge.model.fact import MEMEX, FactKind
from memex_v1.knowledge.model.fact_events import EventType, FactEvent
from memex_v1.knowledge.storage.archive import ROW_TYPES, TIMES, AccessCount, ExportRow, IdleFilter
from memex_v1.knowledge.storage.config import StoreConfig
from memex_v1.knowledge.storage.neo4j.base import PROJECT
from memex_v1.knowledge.storage.neo4j.events import Neo4jEvents
from memex_v1.knowledge.storage.neo4j.graph_rows import CYPHER, Neo4jGraphRows, handle_values
from memex_v1.knowledge.storage.neo4j.index_keys import key
from memex_v1.knowledge.storage.shared import compact_json

_PAGE, _EVENTS = 5_000, 10_000  # graph rows and events that are read at a time
_FACTS = "MATCH (fact:MemexFact) WHERE fact.key STARTS WITH $scope"
_ERASE = f"""
    {PROJECT} SET project.facts = project.facts - size($keys)
    WITH project UNWIND $keys AS key MATCH (fact:MemexFact {{key: key}})
    WITH fact, [(fact)-[:ABOUT]->(place) | place] AS places
    CALL (fact) {{ MATCH (fact)-[:ON|EMBEDDED_AS]-(own) DETACH DELETE own }}
    DETACH DELETE fact
    WITH places UNWIND places AS place WITH DISTINCT place WHERE NOT (place)--() DELETE place
"""


class _ReadPoint(NamedTuple):
    number: float
    meta: dict[str, Any]


class _Reading(threading.local):
    points: dict[str, _ReadPoint] | None = None  # by project


class Neo4jArchive(Neo4jEvents, Neo4jGraphRows):
    def __init__(self, config: StoreConfig) -> None:
        super().__init__(config)
        self._reading = _Reading()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Read events, metadata and graph rows as of one moment. Other reads see the present."""
        self._reading.points = {}
        try:
            yield
        finally:
            self._reading.points = None

    def _read_point(self, project: str) -> _ReadPoint | None:
        if (points := self._reading.points) is None:
            return None
        if project not in points:
            points[project] = self._in_transaction(
                lambda: _ReadPoint(self._await_writes(project), self._read_meta(project))
            )
        return points[project]

    def _upto(self, project: str) -> float:
        return point.number if (point := self._read_point(project)) else math.inf

    def writing(self) -> AbstractContextManager[None]:
        """Write in one transaction, which locks only the projects that it has written to."""
        return self.connection.transaction()

    def events(self, project: str) -> list[FactEvent]:
        events: list[FactEvent] = []
        after, upto = 0, self._upto(project)
        while page := [row for row in self.events_after(project, after, _EVENTS) if row[0] <= upto]:
            events += [event for _, event in page]
            after = page[-1][0]
        return events

    def all_meta(self, project: str) -> dict[str, Any]:
        return point.meta if (point := self._read_point(project)) else self._read_meta(project)

    def _read_meta(self, project: str) -> dict[str, Any]:
        query = "MATCH (mark:MemexMark) WHERE mark.key STARTS WITH $scope"
        rows = self.query(f"{query} RETURN mark.name, mark.value", scope=key(project))
        return {name: json.loads(value) for name, value in rows}

    def accesses(self, project: str) -> list[AccessCount]:
        query = f"{_FACTS} AND fact.accesses > 0 RETURN fact.id, fact.accesses, fact.accessed"
        return list(map(AccessCount._make, self.query(query, scope=key(project))))

    def raise_accesses(self, project: str, accesses: Iterable[AccessCount]) -> None:
        rows = [(key(project, id), times, float(last)) for id, times, last in accesses]
        raised = ", ".join(
            f"fact.{name} = CASE WHEN fact.{name} > new[{at}] THEN fact.{name} ELSE new[{at}] END"
            for name, at in (("accesses", 1), ("accessed", 2), ("clock", 2))
        )
        facts = "UNWIND $rows AS new MATCH (fact:MemexFact {key: new[0]})"
        self._write_locked(project, f"{facts} WHERE fact.kind IS NOT NULL SET {raised}", rows)

    def has_graph(self, project: str) -> bool:
        return bool(self._revision(project))

    def rows(self, project: str, row_type: str) -> Iterator[ExportRow]:
        upto, cypher = self._upto(project), CYPHER[row_type]
        times = ", ".join(f"row.{time}" for time in TIMES)
        [[handles]] = self.query(
            f"{cypher.by_prefix} WHERE row.number <= $upto "
            f"WITH {cypher.handle} AS handle ORDER BY row.number RETURN collect(handle)",
            prefixes=[key(project)],
            upto=upto,
        )
        for start in range(0, len(handles), _PAGE):
            [[page]] = self.query(
                f"{cypher.by_prefix} WHERE row.number IN $numbers WITH * ORDER BY row.number "
                f"RETURN collect([row.retracted, row.completed, {cypher.values}, {times}])",
                **handle_values(handles[start : start + _PAGE]),
            )
            for retracted, completed, *values in page:
                row = dict(zip(ROW_TYPES[row_type], values, strict=True))
                if (retracted or 0) > upto:
                    row["recorded_to"] = None
                if (completed or 0) > upto:
                    row["finished"] = False
                yield row | {"lines": json.loads(row["lines"])} if row_type == "module" else row

    def add_rows(self, project: str, row_type: str, rows: Iterable[ExportRow]) -> None:
        names = ROW_TYPES[row_type]
        sent = [[compact_json(row[n]) if n == "lines" else row[n] for n in names] for row in rows]
        self.connection.atomically(lambda: self._insert(project, row_type, sent))

    def idle(self, project: str, idle: IdleFilter) -> list[str]:
        rows = self.query(
            """MATCH (fact:MemexFact {scope: $scope, kind: $note})
            WHERE fact.clock < $since AND fact.importance <= $importance AND NOT EXISTS {
                (fact)<-[:ON]-(act) WHERE act.time >= $since AND act.author <> $memex
                AND act.verb <> $end
            }
            RETURN fact.id ORDER BY fact.clock, fact.number""",
            **idle._asdict(),
            scope=key(project),
            note=FactKind.NOTE,
            memex=MEMEX,
            end=EventType.END,
        )
        return [id for [id] in rows]

    def erase(self, project: str, ids: Collection[str], idle: IdleFilter) -> list[str]:
        def erase() -> list[str]:
            self._lock_project(project, 0)
            erased = list(filter(set(ids).__contains__, self.idle(project, idle)))
            self.query(_ERASE, scope=key(project), keys=[key(project, id) for id in erased])
            return erased

        return self.connection.atomically(erase)
