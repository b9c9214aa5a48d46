"""The facts' vectors in Neo4j: one per model, since the users of a database each choose their own.

A vector index cannot filter, so in a shared one other projects' facts would crowd a project's own
out. But each new index makes Neo4j plan all queries again. So only a large project has one, for
each width and over a label of its own, and a small one's vectors are compared one by one.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from memex_v1.knowledge.storage.neo4j.base import PROJECT
from memex_v1.knowledge.storage.neo4j.fact_filter import FILTERS, filter_values, selection
from memex_v1.knowledge.storage.neo4j.facts import Neo4jFacts
from memex_v1.knowledge.storage.neo4j.index_keys import key
from memex_v1.knowledge.storage.protocol import FactFilter

LARGE = 1_000  # facts

_WIDEST = 4_096  # that Neo4j indexes
_OVERFETCH, _FEWEST = 4, 100  # candidates per result, since the filter will drop some
_MOST = 10_000
_PUT = """
    UNWIND $rows AS new MATCH (fact:MemexFact {key: new[0]}) WHERE fact.kind IS NOT NULL
    CALL (fact) { MATCH (fact)-[:EMBEDDED_AS]->(old {model: $model}) DETACH DELETE old }
    CREATE (fact)-[:EMBEDDED_AS]->(row:MemexVector {model: $model, digest: new[1], width: $width})
    SET row:$($label)
    WITH row, new CALL db.create.setNodeVectorProperty(row, 'vector', new[2])
"""
# Neo4j's scores run from 0 to 1.
_INDEXED = f"""
    {PROJECT} WHERE size($vector) IN project.widths
    CALL db.index.vector.queryNodes($index, $room, $vector) YIELD node AS row, score
    WITH row, 2 * score - 1 AS cosine WHERE cosine >= $least
    MATCH (fact)-[:EMBEDDED_AS]->(row)
    RETURN fact.id, cosine, row.model = $model AND {FILTERS} ORDER BY cosine DESC, fact.number DESC
"""
_COMPARED = """
    MATCH (fact)-[:EMBEDDED_AS]->(row) WHERE row.model = $model AND row.width = size($vector)
    WITH fact, 2 * vector.similarity.cosine(row.vector, $vector) - 1 AS cosine
    WHERE cosine >= $least RETURN fact.id, cosine ORDER BY cosine DESC, fact.number DESC
    LIMIT $limit
"""


class Neo4jVectors(Neo4jFacts):
    def put_vectors(
        self, project: str, model: str, vectors: Mapping[str, tuple[str, Sequence[float]]]
    ) -> None:
        groups = defaultdict(list)  # by width
        for id, (digest, vector) in vectors.items():
            groups[len(vector)].append((key(project, id), digest, list(map(float, vector))))

        def put() -> None:
            self._lock_project(project, 0)
            for width, same in groups.items():
                self.query(_PUT, rows=same, model=model, width=width, label=_label(project, width))

        if groups:
            self._in_transaction(put)
            for width in self._unindexed(project, [w for w in groups if w <= _WIDEST]):
                self._add_index(project, width)

    def _unindexed(self, project: str, widths: list[int]) -> list[int]:
        query = f"""{PROJECT} WHERE project.facts >= $large UNWIND $widths AS width
            WITH * WHERE NOT width IN coalesce(project.widths, []) RETURN width"""
        rows = self.query(query, scope=key(project), large=LARGE, widths=widths)
        return [width for [width] in rows]

    def _widths(self, project: str) -> list[int]:
        """Return the vector widths that the project has an index for."""
        query = f"{PROJECT} UNWIND project.widths AS width RETURN DISTINCT width"
        return [width for [width] in self.query(query, scope=key(project))]

    def _add_index(self, project: str, width: int) -> None:
        self.connection.on_leader(
            f"CREATE VECTOR INDEX {_index(project, width)} IF NOT EXISTS "
            f"FOR (row:{_label(project, width)}) ON row.vector OPTIONS {{indexConfig: {{"
            "`vector.dimensions`: $width, `vector.similarity_function`: 'cosine', "
            "`vector.quantization.enabled`: false}}",
            width=width,
        )
        query = f"{PROJECT} SET project.widths = coalesce(project.widths, []) + $width"
        self.write(query, scope=key(project), width=width)

    def _drop_indexes(self, project: str) -> None:
        widths = self._widths(project)
        self.write(f"{PROJECT} REMOVE project.widths", scope=key(project))
        for width in widths:
            self.connection.on_leader(f"DROP INDEX {_index(project, width)} IF EXISTS")

    def embedded(self, project: str, model: str, ids: Collection[str]) -> dict[str, str]:
        rows = self.query(
            "UNWIND $keys AS key MATCH (fact:MemexFact {key: key})-[:EMBEDDED_AS]->(row) "
            "WHERE row.model = $model RETURN fact.id, row.digest",
            keys=[key(project, id) for id in ids],
            model=model,
        )
        return dict(map(tuple, rows))

    def nearest(
        self, project: str, model: str, vector: Sequence[float], least: float, where: FactFilter
    ) -> list[tuple[str, float]]:
        asked = {"model": model, "vector": list(map(float, vector)), "least": float(least)}
        room = max(_OVERFETCH * where.limit, _FEWEST)
        is_indexed = room <= _MOST and len(vector) in self._widths(project)
        if is_indexed and where.terms is None and where.ids is None:
            index, values = _index(project, len(vector)), filter_values(project, where)
            rows = self.query(_INDEXED, index=index, room=room, **asked, **values)
            matched = [(id, cosine) for id, cosine, is_match in rows if is_match]
            if len(matched) >= where.limit or len(rows) < room:
                return matched[: where.limit]
        # The filters are selective, so it is better to start from them.
        source, values = selection(project, where)
        rows = self.query(f"{source} {_COMPARED}", **asked, **values)
        return [(id, cosine) for id, cosine in rows]


def _label(project: str, width: int) -> str:
    return f"MemexVector_{key(project)}_{width}"


def _index(project: str, width: int) -> str:
    return f"memex_vectors_{key(project)}_{width}"
