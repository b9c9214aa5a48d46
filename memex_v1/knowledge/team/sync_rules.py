"""Decide which events are shared: what people and agents said, and never a file's text.

What memex does by itself, it does on each machine anew: mining, following renames, marking, linking
and archiving. A mined fact has the same id everywhere, so an event on it still finds it.
"""

import re
from collections.abc import Collection, Sequence

from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import ID_PATTERN, MEMEX, Fact, FactKind
from memex_v1.knowledge.model.fact_events import EventType, FactEvent
from memex_v1.knowledge.storage.protocol import FactFilter, Store

_SECTION_END = re.compile(rf"^\(from ({ID_PATTERN})\)$", re.MULTILINE)


def shareable(store: Store, project: str, events: Sequence[FactEvent]) -> list[FactEvent]:
    """Select the events to share. A commit's fact goes along with one: not all have the commit."""
    said = [each for each in events if each.author != MEMEX and not each.fields.get("inherited")]
    stated = _as_stated(store, project, said)
    going: dict[str, FactEvent] = {}
    for event in said:
        fact = stated.get(event.fact)
        if fact is None:
            going[event.id] = event
        elif fact.kind is FactKind.NOTE:
            if not fact.note.is_about_session:
                is_article = fact.note.is_composed
                going[event.id] = _unquoted(store, project, event) if is_article else event
        elif not (fact.origin.is_mined and event.verb == EventType.STATE):
            if fact.origin.is_commit:
                going.setdefault(fact.id, fact_events.statement(fact))
            going[event.id] = event
    return list(going.values())


def own_shareable(store: Store, project: str, events: Sequence[FactEvent]) -> list[FactEvent]:
    """Select as `shareable` does, but not what came from a server, which would credit it to us."""
    return shareable(store, project, [event for event in events if "key" not in event.fields])


def _as_stated(store: Store, project: str, events: Sequence[FactEvent]) -> dict[str, Fact]:
    """Return the facts as first stated, so that either all of a note's events go or none does."""
    statements = (event for event in events if event.verb == EventType.STATE)
    stated = {fact.id: fact for event in statements if (fact := fact_events.fold([event]))}
    for fact in _facts(store, project, {event.fact for event in events} - stated.keys()):
        then = FactFilter(ids=[fact.id], ended=True, known=fact.recorded)
        matters = fact.kind is FactKind.NOTE or fact.origin.is_commit
        stated[fact.id] = next(iter(store.facts(project, then)), fact) if matters else fact
    return stated


def _unquoted(store: Store, project: str, event: FactEvent) -> FactEvent:
    """Cut from an article its quotes of sources that may hold private text, leaving their ids."""
    revised = event.fields.get("to")
    text = (revised or event.fields).get("text", "")
    ids = set(_SECTION_END.findall(text))
    sources = _facts(store, project, ids)  # but for those that have been pruned
    private = ids - {f.id for f in sources if not (f.origin.is_file or f.note.is_composed)}
    if not private:
        return event
    title, gap, body = text.partition("\n\n")
    *pieces, rest = _SECTION_END.split(body)
    sections: list[str] = []
    for quoted, id in zip(pieces[::2], pieces[1::2], strict=True):
        if id in private:
            quoted = "\n\n" if sections else ""
        sections.append(f"{quoted}(from {id})")
    changed = {"text": "".join([title, gap, *sections, rest])}
    fields = {"to": revised | changed} if revised else changed
    return event._replace(fields={**event.fields, **fields})


def _facts(store: Store, project: str, ids: Collection[str]) -> list[Fact]:
    return store.facts(project, FactFilter(ids=ids, ended=True, limit=len(ids))) if ids else []
