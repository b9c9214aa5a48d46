"""The facts' events in Neo4j, and the fact nodes that are folded from them.

A fact's properties and relationships are rewritten from its events (`MemexAct` nodes). A fact that
an event or a link names before its statement has arrived is a node without a `kind`.
"""

import json
from collections.abc import Collection, Sequence
from typing import Any

from memex_v1.knowledge.model.fact import MEMEX, Fact, FactKind, recording_order
from memex_v1.knowledge.model.fact_events import FactEvent, fold
from memex_v1.knowledge.model.note import LinkType
from memex_v1.knowledge.storage.neo4j.base import PROJECT, Neo4jBase, new_revision
from memex_v1.knowledge.storage.neo4j.index_keys import key, path_key
from memex_v1.knowledge.storage.neo4j.places import MERGE_PLACES, PlaceBatch, typed
from memex_v1.knowledge.storage.shared import EventsByFact, by_fact, event_from_row, fact_columns
from memex_v1.knowledge.text.terms import terms

_BATCH = 1_000  # events in one statement
_EVENT = "act.id, act.fact, act.verb, act.time, act.author, act.fields"
_IN_ORDER = "MATCH (act:MemexAct {scope: $scope}) USING INDEX act:MemexAct(scope, number)"
_MERGE_FACT = (
    "MERGE ({0}:MemexFact {{key: {1}[0]}}) ON CREATE SET {0}.id = {1}[1], {0}.project = $project"
)
_HISTORIES = f"""
    UNWIND $facts AS key MATCH (:MemexFact {{key: key}})<-[:ON]-(act) RETURN [{_EVENT}]
"""
_KNOWN = "UNWIND $events AS key MATCH (act:MemexAct {key: key}) RETURN key"
_APPEND = f"""
    {PROJECT} SET project.facts = project.facts + $stated
    WITH project CALL () {{
        UNWIND $events AS new {_MERGE_FACT.format("fact", "new")}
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
    def append(self, project: str, events: Sequence[FactEvent]) -> None:
        def append() -> None:
            for start in range(0, len(events), _BATCH):
                self._append(project, events[start : start + _BATCH])

        if events:
            self._in_transaction(append)

    def _append(self, project: str, events: Sequence[FactEvent]) -> None:
        first = self._lock_project(project, len(events))
        [[known, past]] = self.query(
            f"RETURN COLLECT {{ {_KNOWN} }}, COLLECT {{ {_HISTORIES} }}",
            events=[key(project, event.id) for event in events],
            facts=list({key(project, event.fact) for event in events}),
        )
        seen, new = set(known), {}
        for number, event in enumerate(events, first):
            if (own := key(project, event.id)) not in seen:
                seen.add(own)
                new[number] = event
        if new:
            self.query(_APPEND, **_append_values(project, new, by_fact(map(event_from_row, past))))

    def _histories(self, project: str, ids: Collection[str]) -> EventsByFact:
        keys = [key(project, id) for id in ids]
        [[events]] = self.query(f"RETURN COLLECT {{ {_HISTORIES} }}", facts=keys)
        return by_fact(map(event_from_row, events))

    def events_after(self, project: str, after: int, limit: int) -> list[tuple[int, FactEvent]]:
        query = (
            f"{_IN_ORDER} WHERE act.number > $after WITH act ORDER BY act.scope, act.number "
            f"LIMIT $limit RETURN act.number, {_EVENT}"
        )
        rows = self._page_after(project, query, after, limit)
        return [(number, event_from_row(row)) for number, *row in rows]

    def activity(self, project: str, limit: int) -> list[FactEvent]:
        rows = self.query(
            f"{_IN_ORDER} WHERE act.number > 0 WITH act ORDER BY act.scope DESC, act.number DESC "
            "WITH act WHERE act.author <> $memex AND [(act)-[:ON]->(fact) | fact.vouched][0] "
            f"RETURN {_EVENT} LIMIT $limit",
            scope=key(project),
            memex=MEMEX,
            limit=limit,
        )
        return list(map(event_from_row, rows))


def _append_values(project: str, new: dict[int, FactEvent], past: EventsByFact) -> dict[str, Any]:
    last_events = {event.fact: number for number, event in new.items()}
    places, facts, stated = PlaceBatch(project), [], 0
    histories = {id: [*past.get(id, ()), *events] for id, events in by_fact(new.values()).items()}
    folded = sorted(filter(None, map(fold, histories.values())), key=recording_order)
    for number, fact in enumerate(folded, min(new)):
        counts = {"acts": len(histories[fact.id]), "last_act": last_events[fact.id]}
        facts.append(_fact_values(project, fact, places, number, counts))
        stated += not fold(past.get(fact.id, ()))
    return {
        "project": project,
        "scope": key(project),
        "events": [_event_values(project, number, event) for number, event in new.items()],
        "facts": facts,
        "places": places.rows(),
        "stated": stated,
    }


def _event_values(project: str, number: int, event: FactEvent) -> list[object]:
    stored = {"key": key(project, event.id), "number": number, "fields": json.dumps(event.fields)}
    properties = event._asdict() | stored | {"time": float(event.time)}
    return [key(project, event.fact), event.fact, properties]


def _fact_values(
    project: str, fact: Fact, places: PlaceBatch, number: int, counts: dict[str, int]
) -> dict[str, Any]:
    links = {(link.other, link.link_type) for link in fact.links if not link.inward}
    if fact.supersedes:
        links.add((fact.supersedes, LinkType.SUPERSEDES))
    return {
        "key": key(project, fact.id),
        "number": number,
        "clock": float(fact.confirmed),
        "properties": _properties(project, fact) | counts,
        "about": [[places.number(*place), path_key(project, place.path)] for place in fact.places],
        "links": [[key(project, id), id, type] for id, type in links if type in tuple(LinkType)],
    }


def _properties(project: str, fact: Fact) -> dict[str, object]:
    plain, ending = ("text", "rationale", "author", "topic", "source"), fact.ending
    return fact_columns(fact) | {
        **{name: getattr(fact, name) for name in plain},
        "summary": fact.note.summary,
        "tags": list(dict.fromkeys(map(str.casefold, fact.note.tags))),
        "paths": list(dict.fromkeys(place.path for place in fact.places)),
        "ended": ending and ending.how,
        "valid_from": float(fact.since.time),
        "valid_to": ending and float(ending.at.time),
        "recorded_from": float(fact.recorded),
        "terms": " ".join(terms(fact.searched)),
        "scope": key(project),
        "topic_key": key(project, fact.topic.casefold()),
        "digest_key": key(project, fact.digest if fact.kind is FactKind.NOTE else ""),
        "revision": new_revision(),
    }
