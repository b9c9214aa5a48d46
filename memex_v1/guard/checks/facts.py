"""Facts in an edit's grounding: those that the agent should know, and those taken back since."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from memex_v1.code.changes import Change
from memex_v1.code.outline import TEXT
from memex_v1.code.resolve import Resolver
from memex_v1.code.source import MISSING
from memex_v1.guard.grounding.context import CheckContext, CurrentFiles
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.session.agent import Agent, FactStatus
from memex_v1.guard.verdict.finding import Extent, Finding, Region, Role
from memex_v1.guard.verdict.policy import judge
from memex_v1.knowledge.answers import render
from memex_v1.knowledge.model.fact import EndKind, Fact, FactKind
from memex_v1.knowledge.model.rows import Place, enclosing
from memex_v1.knowledge.query.view import ProjectView, is_about
from memex_v1.knowledge.storage.protocol import FactFilter

_BROUGHT = 3  # decisions with one edit; the next edit brings more


def check(
    project_view: ProjectView, context: CheckContext, agent: Agent, groundings: Sequence[Grounding]
) -> Iterator[Finding]:
    written = [place for grounding in groundings for place in _written(grounding)]
    path = groundings[0].write.path
    told = {id for id, status in agent.facts.items() if status is not FactStatus.FADED}
    if reversed := _reversed(project_view, agent):
        used = set(_used(context, groundings))
        for fact, successor in reversed:
            if _grounds(fact, written, used):
                told.update([successor.id] if successor else [])
                yield _finding(project_view, Role.REVERSED, path, fact, successor)
    decided = project_view.about(
        written, FactFilter(kind=FactKind.DECISION, trusted=True, limit=200)
    )
    decided.sort(key=lambda fact: not any(place.name for place in fact.places))
    for fact in [fact for fact in decided if fact.id not in told][:_BROUGHT]:
        yield _finding(project_view, Role.DECIDED, path, fact)


def news(project_view: ProjectView, agent: Agent) -> list[Finding]:
    """At a pause: all that it was given and that has been taken back, whatever it is about."""
    untold = (
        pair
        for pair in _reversed(project_view, agent)
        if agent.facts[pair[0].id] is not FactStatus.GOING
    )
    return [_finding(project_view, Role.REVERSED, "", *pair) for pair in untold]


def _reversed(project_view: ProjectView, agent: Agent) -> list[tuple[Fact, Fact | None]]:
    """Each with what holds in its place. Facts that merely ran out are forgotten here.

    To have been given the successor is not to know of this: both may have held at that time.
    """
    store, project, given = project_view.store, project_view.project, agent.facts
    all_given = FactFilter(ids=list(given), ended=True)
    if not given or store.count(project, all_given) == store.count(
        project, FactFilter(ids=all_given.ids)
    ):
        return []
    found = []
    for fact in store.facts(project, all_given):
        if fact.ending is None:
            continue
        if fact.ending.how in (EndKind.SUPERSEDED, EndKind.INVALIDATED):
            found.append((fact, project_view.in_place_of(fact)))
        else:
            del given[fact.id]
    return found


def _grounds(fact: Fact, written: Sequence[Place], used: set[Place]) -> bool:
    """A note may name a file in passing, and a session's says nothing of the code at all."""
    if fact.kind is FactKind.NOTE:
        named = () if fact.note.is_about_session else tuple(a for a in fact.anchors if a.name)
        fact = replace(fact, anchors=named)
    return is_about(fact, written) or not used.isdisjoint(fact.places)


def _written(grounding: Grounding) -> list[Place]:
    paths = dict.fromkeys([grounding.write.origin.path, grounding.write.path])
    return [Place(path, name) for path in paths for name in ("", *sorted(grounding.written))]


def _used(context: CheckContext, groundings: Sequence[Grounding]) -> Iterator[Place]:
    """The symbols that the edit's own lines refer to, and their classes, but not their files."""
    edited = {g.write.path: (g.write.after, g.outline) for g in groundings}
    resolver = Resolver(CurrentFiles(context, edited))
    for grounding in groundings:
        for role, use in grounding.references:
            if role is Role.USED and use.chain[0] != TEXT:
                target = resolver.resolve(use.chain, grounding.write.path, use.scope).target
                yield from (p for p in enclosing(Place(*target.key)) if p.name) if target else ()


def _finding(project_view: ProjectView, role: Role, path: str, *facts: Fact | None) -> Finding:
    nowhere, verdict = Region(path, MISSING, 0), judge(role, Extent.BODY, Change.BODY)
    shown = tuple(render.of_fact(project_view, fact, lines=2) for fact in facts if fact)
    return Finding(role, Extent.BODY, Change.BODY, nowhere, nowhere, verdict, facts=shown)
