"""Acts, and the nodes of the facts that they add up to.

The acts are the truth, and a fact's properties and relationships are written again from them. A
fact that an act or a link names before its statement has come is a node without a `kind`.
"""

from __future__ import annotations

import json
import math
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from memex_v1.knowledge.model.fact import MEMEX, Fact, FactKind, recording_order
from memex_v1.knowledge.model.fact_events import FactEvent, fold
from memex_v1.knowledge.model.note import LinkType
from memex_v1.knowledge.storage.neo4j.base import PROJECT, Neo4jBase, new_revision
from memex_v1.knowledge.storage.neo4j.index_keys import key, path_key
from memex_v1.knowledge.storage.neo4j.places import MERGE_PLACES, PlaceBatch, typed
from memex_v1.knowledge.text.terms import terms

_BATCH = 1_000  # acts in one statement
_PAGE = 10_000
_ACT = "act.id, act.fact, act.verb, act.time, act.author, act.fields"
_IN_ORDER = "MATCH (act:MemexAct {scope: $scope}) USING INDEX act:MemexAct(scope, number)"
_MERGE_FACT = (
    "MERGE ({0}:MemexFact {{key: {1}[0]}}) ON CREATE SET {0}.id = {1}[1], {0}.project = $project"
)
_HISTORIES = f"""
    UNWIND $facts AS key MATCH (:MemexFact {{key: key}})<-[:ON]-(act) RETURN [{_ACT}]
"""
_KNOWN = "UNWIND $acts AS key MATCH (act:MemexAct {key: key}) RETURN key"
_APPEND = f"""
    {PROJECT} SET project.facts = project.facts + $stated
    WITH project CALL () {{
        UNWIND $acts AS new {_MERGE_FACT.format("fact", "new")}
        CREATE (act:MemexAct {{project: $project, scope: $scope}})-[:ON]->(fact) SET act += new[2]
    }}
    {MERGE_PLACES}
    UNWIND $facts AS new MATCH (fact:MemexFact {{key: new.key}})
    SET fact += new.properties, fact.number = coalesce(fact.number, new.number),
        fact.clock = CASE WHEN fact.accessed > new.clock THEN fact.accessed ELSE new.clock END
    WITH fact, new, places
    CALL (fact) {{ MATCH (fact)-[old:ABOUT|{"|".join(LinkType).upper()}]->() DELETE old }}
    CALL (fact, new, places) {{
        UNWIND new.about AS about WITH fact, about, places[about[0]] AS place
        CREATE (fact)-[:ABOUT {{path_key: about[1]}}]->(place)
    }}
    CALL (fact, new) {{
        UNWIND new.links AS link {_MERGE_FACT.format("other", "link")}
        WITH fact, other, link[2] AS type {typed(LinkType, "(fact)-[:TYPE]->(other)")}
    }}
"""


class Neo4jEvents(Neo4jBase):
    def append(self, project: str, acts: Sequence[FactEvent]) -> None:
        def append() -> None:
            for start in range(0, len(acts), _BATCH):
                self._append(project, acts[start : start + _BATCH])

        if acts:
            self._change(append)

    def _append(self, project: str, acts: Sequence[FactEvent]) -> None:
        first = self._take(project, len(acts))
        [[known, past]] = self.query(
            f"RETURN COLLECT {{ {_KNOWN} }}, COLLECT {{ {_HISTORIES} }}",
            acts=[key(project, act.id) for act in acts],
            facts=list({key(project, act.fact) for act in acts}),
        )
        seen, new = set(known), {}
        for number, act in enumerate(acts, first):
            if (own := key(project, act.id)) not in seen:
                seen.add(own)
                new[number] = act
        if new:
            self.query(_APPEND, **_appended(project, new, _by_fact(map(_act, past))))

    def _histories(self, project: str, ids: Collection[str]) -> dict[str, list[FactEvent]]:
        keys = [key(project, id) for id in ids]
        [[acts]] = self.query(f"RETURN COLLECT {{ {_HISTORIES} }}", facts=keys)
        return _by_fact(map(_act, acts))

    def _acts(self, project: str, upto: float = math.inf) -> list[FactEvent]:
        acts: list[FactEvent] = []
        after = 0
        while page := [
            each for each in self.events_after(project, after, _PAGE) if each[0] <= upto
        ]:
            acts += [act for _, act in page]
            after = page[-1][0]
        return acts

    def events_after(self, project: str, after: int, limit: int) -> list[tuple[int, FactEvent]]:
        query = (
            f"{_IN_ORDER} WHERE act.number > $after WITH act ORDER BY act.scope, act.number "
            f"LIMIT $limit RETURN act.number, {_ACT}"
        )
        rows = self._following(project, query, after, limit)
        return [(number, _act(row)) for number, *row in rows]

    def activity(self, project: str, limit: int) -> list[FactEvent]:
        rows = self.query(
            f"{_IN_ORDER} WHERE act.number > 0 WITH act ORDER BY act.scope DESC, act.number DESC "
            "WITH act WHERE act.author <> $memex AND [(act)-[:ON]->(fact) | fact.vouched][0] "
            f"RETURN {_ACT} LIMIT $limit",
            scope=key(project),
            memex=MEMEX,
            limit=limit,
        )
        return list(map(_act, rows))


def _act(row: Sequence[Any]) -> FactEvent:
    return FactEvent._make([*row[:-1], json.loads(row[-1])])


def _by_fact(acts: Iterable[FactEvent]) -> dict[str, list[FactEvent]]:
    histories: dict[str, list[FactEvent]] = {}
    for act in acts:
        histories.setdefault(act.fact, []).append(act)
    return histories


def _appended(
    project: str, new: dict[int, FactEvent], past: dict[str, list[FactEvent]]
) -> dict[str, Any]:
    last_acts = {act.fact: number for number, act in new.items()}
    places, facts, stated = PlaceBatch(project), [], 0
    histories = {id: [*past.get(id, ()), *acts] for id, acts in _by_fact(new.values()).items()}
    folded = sorted(filter(None, map(fold, histories.values())), key=recording_order)
    for number, fact in enumerate(folded, min(new)):
        tally = {"acts": len(histories[fact.id]), "last_act": last_acts[fact.id]}
        facts.append(_indexed(project, fact, places, number, tally))
        stated += not fold(past.get(fact.id, ()))
    return {
        "project": project,
        "scope": key(project),
        "acts": [_sent(project, number, act) for number, act in new.items()],
        "facts": facts,
        "places": places.rows(),
        "stated": stated,
    }


def _sent(project: str, number: int, act: FactEvent) -> list[object]:
    stored = {"key": key(project, act.id), "number": number, "fields": json.dumps(act.fields)}
    return [key(project, act.fact), act.fact, act._asdict() | stored | {"time": float(act.time)}]


def _indexed(
    project: str, fact: Fact, places: PlaceBatch, number: int, tally: dict[str, int]
) -> dict[str, Any]:
    links = {(link.other, link.link_type) for link in fact.links if not link.inward}
    links |= {(fact.supersedes, LinkType.SUPERSEDES)} if fact.supersedes else set()
    return {
        "key": key(project, fact.id),
        "number": number,
        "clock": float(fact.confirmed),
        "properties": _properties(project, fact) | tally,
        "about": [[places.number(*place), path_key(project, place.path)] for place in fact.places],
        "links": [
            [key(project, id), id, link_type]
            for id, link_type in links
            if link_type in tuple(LinkType)
        ],
    }


def _properties(project: str, fact: Fact) -> dict[str, object]:
    note, ending, is_note = fact.note, fact.ending, fact.kind is FactKind.NOTE
    plain = "kind", "origin", "text", "rationale", "author", "severity", "topic", "source", "mark"
    return {
        **{name: getattr(fact, name) for name in plain},
        "summary": note.summary,
        "importance": note.importance,
        "type": note.type if is_note else "",
        "area": note.area.casefold(),
        "tags": list(dict.fromkeys(map(str.casefold, note.tags))),
        "paths": list(dict.fromkeys(place.path for place in fact.places)),
        "vouched": fact.is_trusted,
        "live": not ending,
        "ended": ending and ending.how,
        "valid_from": float(fact.since.time),
        "valid_to": ending and float(ending.at.time),
        "recorded_from": float(fact.recorded),
        "terms": " ".join(terms(fact.searched)),
        "scope": key(project),
        "topic_key": key(project, fact.topic.casefold()),
        "digest_key": key(project, fact.digest if is_note else ""),
        "revision": new_revision(),
    }
