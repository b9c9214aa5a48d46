"""Which acts leave the store that has them: what people and agents said, and no file's text.

What memex does by itself, it does on each machine anew: mining, following renames, marking,
linking and archiving. A mined fact has the same id everywhere, so an act on it still finds it.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import ID_PATTERN, MEMEX, Fact, FactKind
from memex_v1.knowledge.model.fact_events import EventType, FactEvent
from memex_v1.knowledge.storage.protocol import FactFilter, Store

_SECTION_END = re.compile(rf"^\(from ({ID_PATTERN})\)$", re.MULTILINE)


def shareable(store: Store, project: str, acts: Sequence[FactEvent]) -> list[FactEvent]:
    """What a commit states goes along once someone acts on it: not everyone has that commit."""
    said = [act for act in acts if act.author != MEMEX and not act.fields.get("inherited")]
    stated = _as_stated(store, project, said)
    going: dict[str, FactEvent] = {}
    for act in said:
        fact = stated.get(act.fact)
        if fact is None:
            going[act.id] = act
        elif fact.kind is FactKind.NOTE:
            if not fact.note.is_about_session:
                going[act.id] = _unquoted(store, project, act) if fact.note.is_composed else act
        elif not (fact.origin.is_mined and act.verb == EventType.STATE):
            if fact.origin.is_commit:
                going.setdefault(fact.id, fact_events.statement(fact))
            going[act.id] = act
    return list(going.values())


def own_shareable(store: Store, project: str, acts: Sequence[FactEvent]) -> list[FactEvent]:
    """Those that did not come from a server, which would put this machine's name on them."""
    return shareable(store, project, [act for act in acts if "key" not in act.fields])


def _as_stated(store: Store, project: str, acts: Sequence[FactEvent]) -> dict[str, Fact]:
    """A note goes by the tags that it began with, so that all of its acts travel or none does."""
    stated = {
        a.fact: fact for a in acts if a.verb == EventType.STATE and (fact := fact_events.fold([a]))
    }
    for fact in _facts(store, project, {act.fact for act in acts} - stated.keys()):
        then = FactFilter(ids=[fact.id], ended=True, known=fact.recorded)
        matters = fact.kind is FactKind.NOTE or fact.origin.is_commit
        stated[fact.id] = next(iter(store.facts(project, then)), fact) if matters else fact
    return stated


def _unquoted(store: Store, project: str, act: FactEvent) -> FactEvent:
    """An article quotes its sources. Of one that may hold what stays here, only the id goes."""
    revised = act.fields.get("to")
    text = (revised or act.fields).get("text", "")
    ids = set(_SECTION_END.findall(text))
    sources = _facts(store, project, ids)  # but for those that have been pruned
    private = ids - {f.id for f in sources if not (f.origin.is_file or f.note.is_composed)}
    if not private:
        return act
    title, gap, body = text.partition("\n\n")
    *pieces, rest = _SECTION_END.split(body)
    sections = (
        "\n\n" * bool(at) + f"(from {id})" if id in private else f"{quoted}(from {id})"
        for at, (quoted, id) in enumerate(zip(pieces[::2], pieces[1::2], strict=True))
    )
    changed = {"text": "".join([title, gap, *sections, rest])}
    return act._replace(
        fields={**act.fields, **({"to": revised | changed} if revised else changed)}
    )


def _facts(store: Store, project: str, ids: Collection[str]) -> list[Fact]:
    return store.facts(project, FactFilter(ids=ids, ended=True, limit=len(ids))) if ids else []
