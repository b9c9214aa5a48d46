"""Facts in an edit's grounding: those that the agent should know, and those taken back since."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from memex_v1.code.changes import Change
from memex_v1.code.outline import TEXT
from memex_v1.code.resolve import Resolver
from memex_v1.code.source import MISSING
from memex_v1.guard.agent import Agent, Grasp
from memex_v1.guard.findings import Finding, Passage
from memex_v1.guard.grounding import Grounding
from memex_v1.guard.policy import Extent, Role, judge
from memex_v1.guard.scene import Present, Scene
from memex_v1.knowledge import items
from memex_v1.knowledge.facts.model import End, Fact, Kind
from memex_v1.knowledge.graph.rows import Place
from memex_v1.knowledge.outlook import Outlook, around, is_about
from memex_v1.knowledge.store import Wanted

_BROUGHT = 3  # decisions with one edit; the next edit brings more


def check(
    outlook: Outlook, scene: Scene, agent: Agent, groundings: Sequence[Grounding]
) -> Iterator[Finding]:
    written = [place for grounding in groundings for place in _written(grounding)]
    path = groundings[0].write.path
    told = {id for id, grasp in agent.facts.items() if grasp is not Grasp.FADED}
    if reversed := _reversed(outlook, agent):
        used = set(_used(scene, groundings))
        for fact, successor in reversed:
            if _grounds(fact, written, used):
                told.update([successor.id] if successor else [])
                yield _finding(outlook, Role.REVERSED, path, fact, successor)
    decided = outlook.about(written, Wanted(kind=Kind.DECISION, vouched=True, limit=200))
    decided.sort(key=lambda fact: not any(place.name for place in fact.places))
    for fact in [fact for fact in decided if fact.id not in told][:_BROUGHT]:
        yield _finding(outlook, Role.DECIDED, path, fact)


def news(outlook: Outlook, agent: Agent) -> list[Finding]:
    """At a pause: all that it was given and that has been taken back, whatever it is about."""
    untold = (
        pair for pair in _reversed(outlook, agent) if agent.facts[pair[0].id] is not Grasp.GOING
    )
    return [_finding(outlook, Role.REVERSED, "", *pair) for pair in untold]


def _reversed(outlook: Outlook, agent: Agent) -> list[tuple[Fact, Fact | None]]:
    """Each with what holds in its place. Facts that merely ran out are forgotten here.

    To have been given the successor is not to know of this: both may have held at that time.
    """
    store, project, given = outlook.store, outlook.project, agent.facts
    all_given = Wanted(ids=list(given), ended=True)
    if not given or store.count(project, all_given) == store.count(
        project, Wanted(ids=all_given.ids)
    ):
        return []
    found = []
    for fact in store.facts(project, all_given):
        if fact.ending is None:
            continue
        if fact.ending.how in (End.SUPERSEDED, End.INVALIDATED):
            found.append((fact, outlook.in_place_of(fact)))
        else:
            del given[fact.id]
    return found


def _grounds(fact: Fact, written: Sequence[Place], used: set[Place]) -> bool:
    """A note may name a file in passing, and a session's says nothing of the code at all."""
    if fact.kind is Kind.NOTE:
        named = () if fact.note.is_of_a_session else tuple(a for a in fact.anchors if a.name)
        fact = replace(fact, anchors=named)
    return is_about(fact, written) or not used.isdisjoint(fact.places)


def _written(grounding: Grounding) -> list[Place]:
    paths = dict.fromkeys([grounding.write.origin.path, grounding.write.path])
    return [Place(path, name) for path in paths for name in ("", *sorted(grounding.written))]


def _used(scene: Scene, groundings: Sequence[Grounding]) -> Iterator[Place]:
    """The symbols that the edit's own lines refer to, and their classes, but not their files."""
    edited = {g.write.path: (g.write.after, g.outline) for g in groundings}
    resolver = Resolver(Present(scene, edited))
    for grounding in groundings:
        for role, use in grounding.references:
            if role is Role.USED and use.chain[0] != TEXT:
                target = resolver.resolve(use.chain, grounding.write.path, use.scope).target
                yield from (p for p in around(Place(*target.key)) if p.name) if target else ()


def _finding(outlook: Outlook, role: Role, path: str, *facts: Fact | None) -> Finding:
    nowhere, verdict = Passage(path, MISSING, 0), judge(role, Extent.BODY, Change.BODY)
    shown = tuple(items.of_fact(outlook, fact, lines=2) for fact in facts if fact)
    return Finding(role, Extent.BODY, Change.BODY, nowhere, nowhere, verdict, facts=shown)
