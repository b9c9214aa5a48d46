"""Finish an upgrade of Neo4j: take the values out of what an earlier memex stored.

A project's `unscrubbed` is the number of its last such row, and stays until all are done. Each
statement can be repeated, so the work may be cut short, or done by two processes at once.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from memex_v1.knowledge.model.fact_events import fold
from memex_v1.knowledge.storage.neo4j.places import MERGE_PLACES, PlaceBatch
from memex_v1.knowledge.storage.scrubbing import scrubbed_fields, scrubbed_row
from memex_v1.knowledge.storage.shared import compact_json, event_from_row
from memex_v1.knowledge.text.terms import terms

_Run = Callable[..., list[list[Any]]]

_PAGE = 2_000  # rows
_PLACES = "MATCH (a:MemexPlace) WHERE a.key STARTS WITH $scope"
_RELATIONSHIP = "MATCH (from)-[row]->(to) WHERE elementId(row) = id"
_NODE = "MATCH (row) WHERE elementId(row) = id"


class _Rows(NamedTuple):
    all: str  # matches each `row` of a project
    one: str  # matches the `row` that has an `id`
    fields: str


_GRAPH = {
    "commit": _Rows(
        "MATCH (row:MemexCommit) WHERE row.key STARTS WITH $scope", _NODE, "row {.subject}"
    ),
    "module": _Rows(
        f"{_PLACES} MATCH ()-[row:HAS_MODULE]->(a)", _RELATIONSHIP, "row {.lines, path: to.path}"
    ),
    "node": _Rows(
        f"{_PLACES} MATCH ()-[row:DEFINES]->(a)",
        _RELATIONSHIP,
        "row {.kind, .signature, .terms, path: to.path, name: to.name}",
    ),
    "edge": _Rows(
        f"{_PLACES} MATCH (a)-[row]->() WHERE type(row) <> 'DEFINES'",
        _RELATIONSHIP,
        "{path: from.path, name: from.name, to_path: to.path, to_name: to.name}",
    ),
}
_STATEMENTS = _Rows(
    "MATCH (row:MemexAct {verb: 'state'}) WHERE row.key STARTS WITH $scope",
    _NODE,
    "[(row)-[:ON]->(fact) | [row.fields, elementId(fact)]][0]",
)
_REPOINT = f"""
    {MERGE_PLACES} WITH places[0] AS place, $id AS id {_RELATIONSHIP} AND to <> place
    CREATE (from)-[new:REQUIRES]->(place) SET new = properties(row) DELETE row
"""
_EVENTS = """
    MATCH (fact)<-[:ON]-(act) WHERE elementId(fact) = $fact
    RETURN act.id, act.fact, act.verb, act.time, act.author,
        CASE elementId(act) WHEN $id THEN $fields ELSE act.fields END
"""
_RESTATE = """
    MATCH (act)-[:ON]->(fact) WHERE elementId(act) = $id
    SET act.fields = $fields, fact += $properties, fact.revision = randomUUID()
    WITH fact MATCH (fact)-[:EMBEDDED_AS]->(vector) DETACH DELETE vector
"""


def finish(run: _Run) -> None:
    waiting = "MATCH (p:MemexProject) WHERE p.unscrubbed >= 0 RETURN p.id, p.key, p.unscrubbed"
    for project, scope, last in run(waiting):
        for row_type, rows in _GRAPH.items():
            for page in _pages(run, rows, scope, last):
                _scrub_rows(run, project, row_type, page)
        for page in _pages(run, _STATEMENTS, scope, last):
            for id, (fields, fact) in page:
                _scrub_statement(run, id, json.loads(fields), fact)
        run(f"{_PLACES} AND NOT (a)--() DELETE a", scope=scope)
        run(
            "MATCH (p:MemexProject {key: $scope}) REMOVE p.unscrubbed "
            "WITH p WHERE p.revision IS NOT NULL SET p.revision = randomUUID()",
            scope=scope,
        )


def _pages(run: _Run, rows: _Rows, scope: str, last: int) -> Iterator[list[list[Any]]]:
    """Yield the ids and fields of the rows up to a number. A later row may reuse a deleted id."""
    old = "WITH * WHERE row.number <= $last"
    [[ids]] = run(f"{rows.all} {old} RETURN collect(elementId(row))", scope=scope, last=last)
    for start in range(0, len(ids), _PAGE):
        query = f"UNWIND $ids AS id {rows.one} {old} RETURN id, {rows.fields}"
        yield run(query, ids=ids[start : start + _PAGE], last=last)


def _scrub_rows(run: _Run, project: str, row_type: str, page: list[list[Any]]) -> None:
    changes, gone = [], []
    for id, row in page:
        if row_type == "module":
            row["lines"] = json.loads(row["lines"])
        scrubbed = scrubbed_row(row_type, row)
        if scrubbed is None:
            gone.append(id)
        elif scrubbed != row and row_type == "edge":
            places = PlaceBatch(project)
            places.number("", scrubbed["to_name"])
            run(_REPOINT, id=id, project=project, places=places.rows())
        elif scrubbed != row:
            new = {key: value for key, value in scrubbed.items() if value != row[key]}
            changes.append([id, {"lines": compact_json(new["lines"])} if "lines" in new else new])
    one = _GRAPH[row_type].one
    if changes:
        run(f"UNWIND $rows AS new WITH new, new[0] AS id {one} SET row += new[1]", rows=changes)
    if gone:
        run(f"UNWIND $ids AS id {one} DELETE row", ids=gone)


def _scrub_statement(run: _Run, id: str, fields: dict[str, Any], fact_id: str) -> None:
    if (scrubbed := scrubbed_fields(fields)) == fields:
        return
    stored = json.dumps(scrubbed)
    if fact := fold(map(event_from_row, run(_EVENTS, fact=fact_id, id=id, fields=stored))):
        words = " ".join(terms(fact.searched))
        properties = {"text": fact.text, "rationale": fact.rationale, "terms": words}
        run(_RESTATE, id=id, fields=stored, properties=properties)
