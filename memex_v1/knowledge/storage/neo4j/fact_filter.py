"""Translate a `FactFilter` into Cypher.

Neo4j plans each new text of a query, which takes longer than to run it. So the filters are one
text, and only the index to start from varies.
"""

from typing import Any

from memex_v1.knowledge.model.fact import FactKind
from memex_v1.knowledge.storage.neo4j.index_keys import any_of, key, path_key
from memex_v1.knowledge.storage.protocol import FactFilter

FILTERS = """
    fact.kind IN $kinds AND (fact.live OR $ended) AND (fact.vouched OR NOT $trusted)
    AND ($ids IS NULL OR fact.key IN $ids)
    AND ($origins IS NULL OR fact.origin IN $origins)
    AND ($severity IS NULL OR fact.severity = $severity)
    AND ($paths IS NULL OR any(path IN fact.paths WHERE path IN $paths))
    AND ($under IS NULL OR any(path IN fact.paths WHERE path STARTS WITH $under))
    AND ($topic IS NULL OR fact.topic_key = $topic)
    AND ($area IS NULL OR fact.area = $area)
    AND ($tag IS NULL OR $tag IN fact.tags)
    AND ($digest IS NULL OR fact.digest_key = $digest)
    AND fact.importance >= $importance
    AND $after <= fact.valid_from <= $until AND fact.recorded_from <= $known
"""
_BY_TERMS = """
    UNWIND $starts AS query CALL db.index.fulltext.queryNodes('memex_fact_terms', query)
    YIELD node AS fact, score WITH fact, sum(score) AS score
"""
_BY_ANCHOR = """
    UNWIND $starts AS start MATCH (fact)-[about:ABOUT]->() USING INDEX about:ABOUT(path_key)
    WHERE about.path_key {} start WITH DISTINCT fact
"""
_BY = (
    "UNWIND $starts AS start MATCH (fact:MemexFact {{{0}: start}}) USING INDEX fact:MemexFact({0})"
)
_OF_KIND = """
    MATCH (fact:MemexFact {scope: $scope, kind: kind})
    USING INDEX fact:MemexFact(scope, kind, clock) WHERE fact.clock IS NOT NULL
"""
_BY_KIND = f"UNWIND $starts AS kind {_OF_KIND}"
# The index has each kind in order, so only as many have to be read as are wanted.
_FRESHEST = f"""
    UNWIND $starts AS kind CALL (kind) {{
        {_OF_KIND} WITH fact ORDER BY fact.scope DESC, fact.kind DESC, fact.clock DESC,
        fact.number DESC SKIP 0 WHERE {FILTERS} RETURN fact LIMIT $limit
    }}
"""


def ranking(project: str, where: FactFilter) -> tuple[str, dict[str, Any]]:
    """Return a query that binds each `fact` in order, up to the limit, and its parameters."""
    source, values = selection(project, where)
    order = "fact.valid_from" if where.latest else "fact.clock"
    if source.startswith(_BY_KIND) and not where.latest:
        source = _FRESHEST
    order = order if where.terms is None else "score"
    return f"{source} WITH fact ORDER BY {order} DESC, fact.number DESC LIMIT $limit", values


def selection(project: str, where: FactFilter) -> tuple[str, dict[str, Any]]:
    """Return a query that binds each `fact`, and its `score` for terms, and its parameters."""
    values = filter_values(project, where)
    source, starts = _start(project, where, values)
    # Filters that the planner can see would tempt it to another index.
    return f"{source} WITH * SKIP 0 WHERE {FILTERS}", values | {"starts": starts}


def _start(project: str, where: FactFilter, values: dict[str, Any]) -> tuple[str, list[str]]:
    if where.terms is not None:
        return _BY_TERMS, any_of(project, where.terms)
    if where.ids is not None:
        return _BY.format("key"), values["ids"]
    for name in ("digest", "topic"):
        if values[name]:
            return _BY.format(f"{name}_key"), [values[name]]
    if where.paths is not None:
        return _BY_ANCHOR.format("="), [path_key(project, path) for path in where.paths]
    if where.under is not None:
        return _BY_ANCHOR.format("STARTS WITH"), [path_key(project, where.under)]
    return _BY_KIND, values["kinds"]


def filter_values(project: str, where: FactFilter) -> dict[str, Any]:
    """Return the parameters of FILTERS, which leave out the terms."""
    topic, area, tag = (w and w.casefold() for w in (where.topic, where.area, where.tag))
    plain = "ended", "trusted", "severity", "under", "importance", "limit"
    return {
        **{name: getattr(where, name) for name in plain},
        **{name: float(getattr(where, name)) for name in ("after", "until", "known")},
        "scope": key(project),
        "kinds": [where.kind] if where.kind else list(FactKind),
        "ids": None if where.ids is None else [key(project, id) for id in set(where.ids)],
        "origins": None if where.origins is None else list(where.origins),
        "paths": None if where.paths is None else list(where.paths),
        "topic": None if topic is None else key(project, topic),
        "digest": None if where.digest is None else key(project, where.digest),
        "area": area,
        "tag": tag,
    }
