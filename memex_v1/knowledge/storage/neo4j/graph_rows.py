"""How each type of graph row is found and created in Cypher, and the writes that all types share.

Steps and commits are nodes, and the other types are relationships. A row here is a list of its
fields, in the order of `archive.ROW_TYPES`. A time that has not come yet is null.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from memex_v1.knowledge.model.rows import Relation
from memex_v1.knowledge.storage.archive import TIMES
from memex_v1.knowledge.storage.neo4j.base import PROJECT, Neo4jBase, new_revision
from memex_v1.knowledge.storage.neo4j.index_keys import key
from memex_v1.knowledge.storage.neo4j.places import MERGE_PLACES, PlaceBatch, typed
from memex_v1.util.json_types import Json

Handle = tuple[str, int]  # finds a row again: its owner's key, and its number

_OTHER = "refers_to"  # the type of an edge that only a later memex knows, with its `relation`
_RELATIONS = frozenset(Relation)
_TYPES = *Relation, _OTHER
EDGE = f"[row:{'|'.join(_TYPES).upper()}]"
_STAMP = ", ".join(
    ["number: $first + index", *(f"{time}: new[{at}]" for at, time in enumerate(TIMES, -4))]
)
_BATCH = 20_000  # rows in one statement


def under(variable: str) -> str:
    """Return Cypher that binds `variable` to the places whose key starts with `prefix`."""
    return (
        f"MATCH ({variable}:MemexPlace) USING INDEX SEEK {variable}:MemexPlace(key) "
        f"WHERE {variable}.key STARTS WITH prefix"
    )


class RowType(NamedTuple):
    source: str  # matches each `row` whose key has `prefix`: a project's, or for some a file's
    owner: str  # that key, of one `row`
    values: str  # a row's fields, but for its times
    encode: Callable[[str, PlaceBatch, Sequence[Any]], list[Any]]  # those fields as `new`
    creation: str  # creates a row from `new`

    @property
    def handle(self) -> str:
        return f"[{self.owner}, row.number]"

    @property
    def by_prefix(self) -> str:
        return f"UNWIND $prefixes AS prefix {self.source} WITH *"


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
        "MATCH (:MemexProject {key: prefix})-[:HAS_STEP]->(row)",
        "prefix",
        "row.commit, row.keeper, row.recipe, row.finished",
        lambda project, places, row: list(row),
        f"""CREATE (project)-[:HAS_STEP]->(:MemexStep {{project: $project, commit: new[0],
            keeper: new[1], recipe: new[2], finished: new[3], revision: $revision, {_STAMP}}})""",
    ),
    "commit": RowType(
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
        f"{under('a')} AND a.name = '' MATCH ()-[row:HAS_MODULE]->(a)",
        "a.key",
        "a.path, row.version, row.language, row.size, row.lines",
        _module,
        f"""WITH *, places[new[0]] AS a CREATE (project)-[:HAS_MODULE {{version: new[1],
            language: new[2], size: new[3], lines: new[4], {_STAMP}}}]->(a)""",
    ),
    "node": RowType(
        f"{under('a')} MATCH ()-[row:DEFINES]->(a)",
        "a.key",
        "a.path, a.name, row.kind, row.signature, row.version, row.terms",
        _node,
        f"""WITH *, places[new[0]] AS file, places[new[1]] AS a
        CREATE (file)-[:DEFINES {{kind: new[2], signature: new[3], version: new[4], terms: new[5],
            version_key: new[6], scope: $scope, {_STAMP}}}]->(a)""",
    ),
    "edge": RowType(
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
        """Return the graph's revision, if any. A new one may show before its rows, so wait."""
        found = self.query(f"{PROJECT} RETURN project.revision", scope=key(project))
        revision = (found[0][0] or "") if found else ""
        if revision and revision != self._complete_revisions.get(project):
            self._await_writes(project)
            self._complete_revisions[project] = revision
        return revision

    def _insert(self, project: str, row_type: str, rows: Sequence[Sequence[Any]]) -> None:
        for start in range(0, len(rows), _BATCH):
            batch, places = rows[start : start + _BATCH], PlaceBatch(project)
            sent = [[*CYPHER[row_type].encode(project, places, r[:-4]), *r[-4:]] for r in batch]
            self.query(
                f"""{PROJECT} SET project.revision = $revision,
                    project.definitions = project.definitions + $definitions
                WITH project {MERGE_PLACES}
                UNWIND range(0, size($rows) - 1) AS index WITH *, $rows[index] AS new
                {CYPHER[row_type].creation}""",
                first=self._lock_project(project, len(batch)),
                scope=key(project),
                project=project,
                revision=new_revision(),
                definitions=len(batch) if row_type == "node" else 0,
                places=places.rows(),
                rows=sent,
            )

    def _retract(self, project: str, row_type: str, rows: Sequence[Handle], now: float) -> None:
        self._update(project, row_type, rows, {"recorded_to": now}, "retracted")

    def _update(
        self, project: str, row_type: str, rows: Sequence[Handle], values: Json, stamp: str
    ) -> None:
        """Set values on rows. `stamp` gets a number, so a running export can skip the change."""
        if rows:
            self.query(
                f"{PROJECT} SET project.revision = $revision WITH project "
                f"{CYPHER[row_type].by_prefix} WHERE row.number IN $numbers SET row += $values",
                values=values | {stamp: self._lock_project(project)},
                scope=key(project),
                revision=new_revision(),
                **handle_values(rows),
            )


def handle_values(rows: Sequence[Handle]) -> dict[str, Any]:
    """Return the `$prefixes` and `$numbers` that select these rows."""
    return {"prefixes": list({key for key, _ in rows}), "numbers": [number for _, number in rows]}
