"""A project's rows in bulk.

Neo4j has no snapshots. But acts and rows are numbered, and so is each change to a row, so
`reading` notes a project's number when it is first read, and passes over all that comes later.
"""

from __future__ import annotations

import json
import math
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

from memex_v1.knowledge.model.fact import MEMEX, FactKind
from memex_v1.knowledge.model.fact_events import EventType, FactEvent
from memex_v1.knowledge.storage.archive import AccessCount, ExportRow, IdleFilter
from memex_v1.knowledge.storage.config import StoreConfig
from memex_v1.knowledge.storage.neo4j.base import PROJECT
from memex_v1.knowledge.storage.neo4j.events import Neo4jEvents
from memex_v1.knowledge.storage.neo4j.graph_rows import (
    CYPHER,
    TIMES,
    Neo4jGraphRows,
    by_handle,
    by_prefix,
    handle,
    handled,
)
from memex_v1.knowledge.storage.neo4j.graph_writes import spelled
from memex_v1.knowledge.storage.neo4j.index_keys import key

_PAGE = 5_000  # rows
_FACTS = "MATCH (fact:MemexFact) WHERE fact.key STARTS WITH $scope"
_ERASE = f"""
    {PROJECT} SET project.facts = project.facts - size($keys)
    WITH project UNWIND $keys AS key MATCH (fact:MemexFact {{key: key}})
    WITH fact, [(fact)-[:ABOUT]->(place) | place] AS places
    CALL (fact) {{ MATCH (fact)-[:ON|EMBEDDED_AS]-(own) DETACH DELETE own }}
    DETACH DELETE fact
    WITH places UNWIND places AS place WITH DISTINCT place WHERE NOT (place)--() DELETE place
"""


class _Moment(NamedTuple):
    number: float
    all_meta: dict[str, Any]


class _Reading(threading.local):
    moments: dict[str, _Moment] | None = None  # by project


class Neo4jArchive(Neo4jEvents, Neo4jGraphRows):
    def __init__(self, login: StoreConfig) -> None:
        super().__init__(login)
        self._reading = _Reading()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Each project's acts, marks and rows are of one moment. Other reads see the present."""
        self._reading.moments = {}
        try:
            yield
        finally:
            self._reading.moments = None

    def _moment(self, project: str) -> _Moment | None:
        def moment() -> _Moment:
            return _Moment(self._settle(project), self._marks(project))

        if (moments := self._reading.moments) is None:
            return None
        if project not in moments:
            moments[project] = self._change(moment)
        return moments[project]

    def _upto(self, project: str) -> float:
        return moment.number if (moment := self._moment(project)) else math.inf

    def writing(self) -> AbstractContextManager[None]:
        """No other write comes between on the projects that it has begun to write to."""
        return self.connection.transaction()

    def events(self, project: str) -> list[FactEvent]:
        return self._acts(project, self._upto(project))

    def all_meta(self, project: str) -> dict[str, Any]:
        return moment.all_meta if (moment := self._moment(project)) else self._marks(project)

    def _marks(self, project: str) -> dict[str, Any]:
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

        def raise_() -> None:
            self._take(project, 0)
            facts = "UNWIND $rows AS new MATCH (fact:MemexFact {key: new[0]})"
            self.query(f"{facts} WHERE fact.kind IS NOT NULL SET {raised}", rows=rows)

        self._change(raise_)

    def has_graph(self, project: str) -> bool:
        return bool(self._revision(project))

    def rows(self, project: str, sort: str) -> Iterator[ExportRow]:
        upto, names = self._upto(project), [*CYPHER[sort].fields.split(), *TIMES]
        [[handles]] = self.query(
            f"{by_prefix(sort)} WHERE row.number <= $upto "
            f"WITH {handle(sort)} AS handle ORDER BY row.number RETURN collect(handle)",
            prefixes=[key(project)],
            upto=upto,
        )
        for start in range(0, len(handles), _PAGE):
            [[page]] = self.query(
                f"{by_handle(sort)} WITH * ORDER BY row.number "
                f"RETURN collect([row.retracted, row.completed, {CYPHER[sort].timed}])",
                **handled(handles[start : start + _PAGE]),
            )
            for retracted, completed, *values in page:
                row = dict(zip(names, values, strict=True))
                row |= {"recorded_to": None} if (retracted or 0) > upto else {}
                row |= {"finished": False} if (completed or 0) > upto else {}
                yield row | {"lines": json.loads(row["lines"])} if sort == "module" else row

    def add_rows(self, project: str, sort: str, rows: Iterable[ExportRow]) -> None:
        names = [*CYPHER[sort].fields.split(), *TIMES]
        sent = [[spelled(row[n]) if n == "lines" else row[n] for n in names] for row in rows]
        self.connection.atomically(lambda: self._insert(project, sort, sent))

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
            self._take(project, 0)
            erased = list(filter(set(ids).__contains__, self.idle(project, idle)))
            self.query(_ERASE, scope=key(project), keys=[key(project, id) for id in erased])
            return erased

        return self.connection.atomically(erase)
