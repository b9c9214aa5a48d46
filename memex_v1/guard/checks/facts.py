"""Find the facts that bear on an edit: those that the agent lacks, and those reversed since."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from memex_v1.code.outline import TEXT
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.grounding import Grounding, resolver_after
from memex_v1.guard.snapshot.snapshot import FactStatus
from memex_v1.guard.verdict.finding import FactFinding, Role
from memex_v1.knowledge.answers import render
from memex_v1.knowledge.model.fact import Fact, FactKind
from memex_v1.knowledge.model.rows import Place, enclosing
from memex_v1.knowledge.query.relations import live_successor
from memex_v1.knowledge.query.view import ProjectView, helped_places, is_about
from memex_v1.knowledge.storage.protocol import FactFilter

_PER_EDIT = 3  # decisions; the next edit brings more


def ended_facts(view: ProjectView, ids: list[str]) -> list[Fact]:
    """Return those of these facts that no longer hold. Mostly two counts show that all do."""
    store, project, every = view.store, view.project, FactFilter(ids=ids, ended=True)
    if not ids or store.count(project, every) == store.count(project, FactFilter(ids=ids)):
        return []
    return [fact for fact in store.facts(project, every) if fact.ending]


def facts_for_edit(
    view: ProjectView,
    context: CheckContext,
    groundings: Sequence[Grounding],
    given: Mapping[str, FactStatus],
    reversed_facts: Sequence[Fact],
) -> Iterator[FactFinding]:
    """Yield the reversed facts that the edit rests on, then decisions about what it replaces.

    To have been given a fact's successor is not to know of the reversal: both may have held then.
    """
    decisions = FactFilter(kind=FactKind.DECISION, trusted=True, limit=200)
    known = {id for id, status in given.items() if status is not FactStatus.COMPACTED}
    written: list[Place] = []
    helped: list[Place] = []
    for grounding in groundings:
        paths = list(dict.fromkeys([grounding.write.origin.path, grounding.write.path]))
        names = [""]
        # Which symbols it writes takes a parse, and matters only if a fact is about the file.
        in_file = view.facts(replace(decisions, paths=paths))
        if reversed_facts or in_file:
            names += sorted(grounding.written)
        unknown = [fact for fact in in_file if fact.id not in known]
        helped += helped_places(unknown, paths[0], grounding.write.base, names)
        written += (Place(path, name) for path in paths for name in names)
    path = groundings[0].write.path
    used = set(_used(context, groundings)) if reversed_facts else set()
    for fact in reversed_facts:
        if _bears_on(fact, written, used):
            yield (finding := reversal(view, fact, path))
            known.update(item.fact for item in finding.items)
    decided = view.about([*written, *helped], decisions)
    decided.sort(key=lambda fact: not any(place.name for place in fact.places))
    for fact in [fact for fact in decided if fact.id not in known][:_PER_EDIT]:
        yield FactFinding(Role.DECIDED, path, (render.of_fact(view, fact, lines=2),))


def reversal(view: ProjectView, fact: Fact, path: str = "") -> FactFinding:
    """Make a finding of a reversed fact and of what holds in its place."""
    facts = filter(None, [fact, live_successor(view, fact)])
    return FactFinding(Role.REVERSED, path, tuple(render.of_fact(view, f, lines=2) for f in facts))


def _bears_on(fact: Fact, written: Sequence[Place], used: set[Place]) -> bool:
    if fact.kind is FactKind.NOTE:
        # A note may name a file in passing, and one about a session says nothing of the code.
        named = () if fact.note.is_about_session else tuple(a for a in fact.anchors if a.name)
        fact = replace(fact, anchors=named)
    return is_about(fact, written) or not used.isdisjoint(fact.places)


def _used(context: CheckContext, groundings: Sequence[Grounding]) -> Iterator[Place]:
    """Yield the symbols that the edit's own lines refer to, and their classes."""
    resolver = resolver_after(context, groundings)
    for grounding in groundings:
        for use in (use for use in grounding.used if use.chain[0] != TEXT):
            if target := resolver.resolve(use.chain, grounding.write.path, use.scope).target:
                yield from (place for place in enclosing(Place(*target.key)) if place.name)
