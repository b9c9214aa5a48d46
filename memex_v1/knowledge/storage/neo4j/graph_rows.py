"""The graph's rows in Cypher. Steps and commits are nodes, and the other sorts are relationships.

A row here is a list of its sort's `fields` and then its four times. One that has not come is null.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from memex_v1.knowledge.model.rows import Relation
from memex_v1.knowledge.storage.neo4j.base import PROJECT, Neo4jBase, new_revision
from memex_v1.knowledge.storage.neo4j.index_keys import key
from memex_v1.knowledge.storage.neo4j.places import MERGE_PLACES, PlaceBatch, typed

Handle = tuple[str, int]  # by which a row is found again: its owner's key, and its number

TIMES = "valid_from", "valid_to", "recorded_from", "recorded_to"
_OTHER = "refers_to"  # the type of an edge that only a later memex knows, with its `relation`
_RELATIONS = frozenset(Relation)
_TYPES = *Relation, _OTHER
EDGE = f"[row:{'|'.join(_TYPES).upper()}]"
_STAMP = ", ".join(
    ["number: $first + index", *(f"{time}: new[{at}]" for at, time in enumerate(TIMES, -4))]
)
_BATCH = 20_000  # rows in one statement


def under(variable: str) -> str:
    """The places whose key has `prefix`."""
    return (
        f"MATCH ({variable}:MemexPlace) USING INDEX SEEK {variable}:MemexPlace(key) "
        f"WHERE {variable}.key STARTS WITH prefix"
    )


class RowType(NamedTuple):
    fields: str
    source: str  # finds all with a key that has `prefix`: a project's, or for some sorts a file's
    owner: str  # that key, of one `row`
    values: str
    sent: Callable[[str, PlaceBatch, Sequence[Any]], list[Any]]  # a row as `new`, but for its times
    creation: str

    @property
    def timed(self) -> str:
        return f"{self.values}, {', '.join(f'row.{time}' for time in TIMES)}"


def _module(project: str, places: PlaceBatch, row: Sequence[Any]) -> list[Any]:
    return [places.number(row[0]), *row[1:]]


def _node(project: str, places: PlaceBatch, row: Sequence[Any]) -> list[Any]:
    path, name, _, _, version, _ = row
    ends = places.number(path), places.number(path, name)
    return [*ends, *row[2:], key(project, version)]


def _edge(project: str, places: PlaceBatch, row: Sequence[Any]) -> list[Any]:
    type = [row[0], None] if row[0] in _RELATIONS else [_OTHER, row[0]]
    return [places.number(row[1], row[2]), places.number(row[3], row[4]), *type]


def _commit(project: str, places: PlaceBatch, row: Sequence[Any]) -> list[Any]:
    return [*row, key(project, row[0]), list(map(places.number, dict.fromkeys(row[3])))]


CYPHER = {
    "step": RowType(
        "commit keeper recipe finished",
        "MATCH (:MemexProject {key: prefix})-[:HAS_STEP]->(row)",
        "prefix",
        "row.commit, row.keeper, row.recipe, row.finished",
        lambda project, places, row: list(row),
        f"""CREATE (project)-[:HAS_STEP]->(:MemexStep {{project: $project, commit: new[0],
            keeper: new[1], recipe: new[2], finished: new[3], revision: $revision, {_STAMP}}})""",
    ),
    "commit": RowType(
        "id author subject paths",
        "MATCH (row:MemexCommit) USING INDEX SEEK row:MemexCommit(key) "
        "WHERE row.key STARTS WITH prefix",
        "row.key",
        "row.id, row.author, row.subject, row.paths",
        _commit,
        f"""CREATE (row:MemexCommit {{project: $project, scope: $scope, id: new[0], author: new[1],
            subject: new[2], paths: new[3], key: new[4], {_STAMP}}})
        FOREACH (file IN [number IN new[5] | places[number]] | CREATE (row)-[:TOUCHED]->(file))""",
    ),
    "module": RowType(
        "path version language size lines",
        f"{under('a')} AND a.name = '' MATCH ()-[row:HAS_MODULE]->(a)",
        "a.key",
        "a.path, row.version, row.language, row.size, row.lines",
        _module,
        f"""WITH *, places[new[0]] AS a CREATE (project)-[:HAS_MODULE {{version: new[1],
            language: new[2], size: new[3], lines: new[4], {_STAMP}}}]->(a)""",
    ),
    "node": RowType(
        "path name kind signature version terms",
        f"{under('a')} MATCH ()-[row:DEFINES]->(a)",
        "a.key",
        "a.path, a.name, row.kind, row.signature, row.version, row.terms",
        _node,
        f"""WITH *, places[new[0]] AS file, places[new[1]] AS a
        CREATE (file)-[:DEFINES {{kind: new[2], signature: new[3], version: new[4], terms: new[5],
            version_key: new[6], scope: $scope, {_STAMP}}}]->(a)""",
    ),
    "edge": RowType(
        "relation path name to_path to_name",
        f"{under('a')} MATCH (a)-{EDGE}->(b)",
        "a.key",
        "coalesce(row.relation, toLower(type(row))), a.path, a.name, b.path, b.name",
        _edge,
        "WITH *, places[new[0]] AS a, places[new[1]] AS b, new[2] AS type "
        + typed(_TYPES, f"(a)-[:TYPE {{relation: new[3], {_STAMP}}}]->(b)"),
    ),
}


class Neo4jGraphRows(Neo4jBase):
    def _revision(self, project: str) -> str:
        """That of its graph, if it has one. A new one may show before its rows do."""
        found = self.query(f"{PROJECT} RETURN project.revision", scope=key(project))
        revision = (found[0][0] or "") if found else ""
        if revision and revision != self._settled.get(project):
            self._settle(project)
            self._settled[project] = revision
        return revision

    def _insert(self, project: str, sort: str, rows: Sequence[Sequence[Any]]) -> None:
        for start in range(0, len(rows), _BATCH):
            batch, places = rows[start : start + _BATCH], PlaceBatch(project)
            sent = [[*CYPHER[sort].sent(project, places, row[:-4]), *row[-4:]] for row in batch]
            self.query(
                f"""{PROJECT} SET project.revision = $revision,
                    project.definitions = project.definitions + $definitions
                WITH project {MERGE_PLACES}
                UNWIND range(0, size($rows) - 1) AS index WITH *, $rows[index] AS new
                {CYPHER[sort].creation}""",
                first=self._take(project, len(batch)),
                scope=key(project),
                project=project,
                revision=new_revision(),
                definitions=len(batch) * (sort == "node"),
                places=places.rows(),
                rows=sent,
            )

    def _retract(self, project: str, sort: str, rows: Sequence[Handle], now: float) -> None:
        self._amend(project, sort, rows, {"recorded_to": now}, "retracted")

    def _amend(
        self, project: str, sort: str, rows: Sequence[Handle], values: dict[str, Any], stamp: str
    ) -> None:
        """The property `stamp` gets a number, by which an export that is under way can tell."""
        if rows:
            self.query(
                f"{PROJECT} SET project.revision = $revision "
                f"WITH project {by_handle(sort)} SET row += $values",
                values=values | {stamp: self._take(project)},
                scope=key(project),
                revision=new_revision(),
                **handled(rows),
            )


def handle(sort: str) -> str:
    return f"[{CYPHER[sort].owner}, row.number]"


def by_handle(sort: str) -> str:
    return f"{by_prefix(sort)} WHERE row.number IN $numbers"


def handled(rows: Sequence[Handle]) -> dict[str, Any]:
    """The values for that."""
    return {"prefixes": list({key for key, _ in rows}), "numbers": [number for _, number in rows]}


def by_prefix(sort: str) -> str:
    return f"UNWIND $prefixes AS prefix {CYPHER[sort].source} WITH *"
