"""What the page shows. Each list has a limit, and comes with the number that it was cut from."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from memex_v1.knowledge.answers import stats
from memex_v1.knowledge.facts import review
from memex_v1.knowledge.facts.review import ReviewEntry
from memex_v1.knowledge.model import confidence
from memex_v1.knowledge.model.fact import Fact
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.api_keys import KeyRole
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.serve.page.data import page_data
from memex_v1.serve.service import QueryRequest
from memex_v1.serve.team.endpoints import Endpoints, Json, TeamRequest
from memex_v1.serve.team.page import cards

ROUTES = Endpoints()
MAX_EVENTS, MAX_CARDS, MAX_GROUP = 200, 50, 12  # the most that are shown

Thing = TypeVar("Thing")


@ROUTES.get("/page/projects", KeyRole.VIEWER)
def projects(call: TeamRequest) -> Json:
    return {"projects": sorted(call.service.visible(call.key), key=str.casefold)}


def _view(question: Callable[[ProjectView], Json]) -> Callable[[TeamRequest], Json]:
    return lambda call: call.service.consult(
        QueryRequest("", "", project=call.project, key=call.key), question
    )


@ROUTES.get("/page/activity", KeyRole.VIEWER)
@_view
def activity(view: ProjectView) -> Json:
    acts = view.store.activity(view.project, MAX_EVENTS + 1)
    ids = {id for act in acts for id in (act.fact, act.fields.get("supersedes")) if id}
    facts = {fact.id: fact for fact in view.facts(FactFilter(ids=ids, ended=True))}
    told = [act for act in acts[:MAX_EVENTS] if cards.is_told(act, facts)]
    told.sort(key=lambda act: -act.time)  # what was done offline arrives late
    deeds = [cards.deed(act, facts, view.now) for act in told]
    return {"shown": deeds, "isCut": len(acts) > MAX_EVENTS}


@ROUTES.get("/page/confidence", KeyRole.VIEWER)
@_view
def soundness(view: ProjectView) -> Json:
    """What was mined comes last: it has next to no confidence, and no agent is told it unasked."""

    def strength(entry: ReviewEntry) -> tuple[bool, float, str]:
        fact = entry.decision
        return not fact.is_trusted, confidence.confidence(fact, view.now), fact.id

    entries = sorted(review.survey(view), key=strength)
    return _cards(view, entries) | {"health": stats.health([(view, entries)])}


@ROUTES.get("/page/review", KeyRole.VIEWER)
@_view
def queue(view: ProjectView) -> Json:
    return _cards(view, review.queue(view))


@ROUTES.get("/page/conflicts", KeyRole.VIEWER)
@_view
def conflicts(view: ProjectView) -> Json:
    """Two people who replaced one decision are surely at odds, so they come first."""

    def show(conflict: tuple[list[ReviewEntry], Fact | None]) -> Json:
        group, forked = conflict
        return _cards(view, group, MAX_GROUP) | {"forked": forked and cards.gist(forked)}

    found = [(group, _forked(view, group)) for group in _groups(review.survey(view))]
    found.sort(key=lambda each: (not each[1], -each[0][-1].decision.since.time))
    return _cut(found, MAX_CARDS, show)


@ROUTES.get("/page/graph", KeyRole.VIEWER)
@_view
def graph(view: ProjectView) -> Json:
    return page_data(view)


def _groups(entries: Sequence[ReviewEntry]) -> Iterator[list[ReviewEntry]]:
    """Those that a chain of open conflicts joins, the oldest first, each with its own rivals."""
    facts = {fact.id: fact for each in entries for fact in (each.decision, *each.rivals)}
    rivals: dict[str, set[str]] = {}
    for each in entries:
        for rival in each.rivals:
            rivals.setdefault(each.decision.id, set()).add(rival.id)
            rivals.setdefault(rival.id, set()).add(each.decision.id)
    left = set(rivals)
    while left:
        ids = [left.pop()]
        for id in ids:
            ids += rivals[id] & left
            left -= rivals[id]
        ids.sort(key=lambda id: (facts[id].since.time, id))
        yield [
            ReviewEntry(facts[id], [], [facts[other] for other in sorted(rivals[id])]) for id in ids
        ]


def _forked(view: ProjectView, group: Sequence[ReviewEntry]) -> Fact | None:
    forks = (old for e in group for rival, old in view.forks(e.decision) if rival in e.rivals)
    return next(forks, None)


def _cards(view: ProjectView, entries: Sequence[ReviewEntry], most: int = MAX_CARDS) -> Json:
    return _cut(entries, most, lambda entry: cards.card(view, entry))


def _cut(things: Sequence[Thing], most: int, show: Callable[[Thing], Json]) -> Json:
    return {"shown": [show(thing) for thing in things[:most]], "total": len(things)}
