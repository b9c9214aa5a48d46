"""The routes that give the page its data. Each list is cut to a limit, and says so."""

from collections.abc import Callable, Iterator, Sequence

from memex_v1.knowledge.answers import stats
from memex_v1.knowledge.facts import review
from memex_v1.knowledge.facts.review import ReviewEntry
from memex_v1.knowledge.model import confidence
from memex_v1.knowledge.model.fact import Fact
from memex_v1.knowledge.query.relations import forks_of
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.api_keys import KeyRole
from memex_v1.serve.page.data import page_data
from memex_v1.serve.service import QueryRequest
from memex_v1.serve.team.endpoints import Endpoint, TeamRequest
from memex_v1.serve.team.page import cards
from memex_v1.util.json_types import Json

MAX_EVENTS, MAX_CARDS, MAX_GROUP = 200, 50, 12  # the most that are shown


def projects(request: TeamRequest) -> Json:
    return {"projects": sorted(request.service.visible_projects(request.key), key=str.casefold)}


def _of_project(question: Callable[[ProjectView], Json]) -> Callable[[TeamRequest], Json]:
    return lambda request: request.service.query(
        QueryRequest("", "", project=request.project, key=request.key), question
    )


@_of_project
def activity(view: ProjectView) -> Json:
    events = view.store.activity(view.project, MAX_EVENTS + 1)
    ids = {id for event in events for id in (event.fact, event.fields.get("supersedes")) if id}
    facts = {fact.id: fact for fact in view.facts_by_id(ids, ended=True)}
    shown = [event for event in events[:MAX_EVENTS] if cards.is_shown(event, facts)]
    shown.sort(key=lambda event: -event.time)  # what was done offline arrives late
    rows = [cards.event_row(event, facts, view.now) for event in shown]
    return {"shown": rows, "isCut": len(events) > MAX_EVENTS}


@_of_project
def by_confidence(view: ProjectView) -> Json:
    """List decisions, weakest first. Mined ones come last: no agent is told them unasked."""

    def strength(entry: ReviewEntry) -> tuple[bool, float, str]:
        fact = entry.decision
        return not fact.is_trusted, confidence.confidence(fact, view.now), fact.id

    entries = sorted(review.survey(view), key=strength)
    return _cards(view, entries) | {"health": stats.health([(view, entries)])}


@_of_project
def queue(view: ProjectView) -> Json:
    return _cards(view, review.queue(view))


@_of_project
def conflicts(view: ProjectView) -> Json:
    """List groups of conflicting decisions. Two that replace the same one come first."""
    groups = _conflict_groups(review.survey(view))
    found = [(group, _replaced_by_both(view, group)) for group in groups]
    found.sort(key=lambda each: (not each[1], -each[0][-1].decision.since.time))
    shown = [
        _cards(view, group, MAX_GROUP) | {"forked": forked and cards.gist(forked)}
        for group, forked in found[:MAX_CARDS]
    ]
    return {"shown": shown, "total": len(found)}


def _conflict_groups(entries: Sequence[ReviewEntry]) -> Iterator[list[ReviewEntry]]:
    """Yield the decisions that a chain of open conflicts joins, each group oldest first."""
    facts = {fact.id: fact for each in entries for fact in (each.decision, *each.conflicts)}
    conflicts: dict[str, set[str]] = {}
    for each in entries:
        for rival in each.conflicts:
            conflicts.setdefault(each.decision.id, set()).add(rival.id)
            conflicts.setdefault(rival.id, set()).add(each.decision.id)
    left = set(conflicts)
    while left:
        ids = [left.pop()]
        for id in ids:
            ids += conflicts[id] & left
            left -= conflicts[id]
        ids.sort(key=lambda id: (facts[id].since.time, id))
        yield [
            ReviewEntry(facts[id], [], [facts[other] for other in sorted(conflicts[id])])
            for id in ids
        ]


def _replaced_by_both(view: ProjectView, group: Sequence[ReviewEntry]) -> Fact | None:
    for entry in group:
        for rival, old in forks_of(view, entry.decision):
            if rival in entry.conflicts:
                return old
    return None


def _cards(view: ProjectView, entries: Sequence[ReviewEntry], limit: int = MAX_CARDS) -> Json:
    return {"shown": [cards.card(view, entry) for entry in entries[:limit]], "total": len(entries)}


ENDPOINTS = [
    Endpoint("GET", "/page/projects", KeyRole.VIEWER, projects),
    Endpoint("GET", "/page/activity", KeyRole.VIEWER, activity),
    Endpoint("GET", "/page/confidence", KeyRole.VIEWER, by_confidence),
    Endpoint("GET", "/page/review", KeyRole.VIEWER, queue),
    Endpoint("GET", "/page/conflicts", KeyRole.VIEWER, conflicts),
    Endpoint("GET", "/page/graph", KeyRole.VIEWER, _of_project(page_data)),
]
