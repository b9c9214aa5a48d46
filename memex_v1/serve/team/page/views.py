"""What the page shows. Each list has a limit, and comes with the number that it was cut from."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from memex_v1.knowledge import review, stats
from memex_v1.knowledge.facts import confidence
from memex_v1.knowledge.facts.model import Fact
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.review import Entry
from memex_v1.knowledge.store import Wanted
from memex_v1.knowledge.team.keys import Role
from memex_v1.serve.desk import Request
from memex_v1.serve.page.data import describe
from memex_v1.serve.team.page import cards
from memex_v1.serve.team.routing import Call, Json, Routes

ROUTES = Routes()
ACTS, CARDS, GROUP = 200, 50, 12  # the most that are shown

Thing = TypeVar("Thing")


@ROUTES.get("/page/projects", Role.VIEWER)
def projects(call: Call) -> Json:
    return {"projects": sorted(call.desk.visible(call.key), key=str.casefold)}


def _view(question: Callable[[Outlook], Json]) -> Callable[[Call], Json]:
    return lambda call: call.desk.consult(
        Request("", "", project=call.project, key=call.key), question
    )


@ROUTES.get("/page/activity", Role.VIEWER)
@_view
def activity(outlook: Outlook) -> Json:
    acts = outlook.store.activity(outlook.project, ACTS + 1)
    ids = {id for act in acts for id in (act.fact, act.fields.get("supersedes")) if id}
    facts = {fact.id: fact for fact in outlook.facts(Wanted(ids=ids, ended=True))}
    told = [act for act in acts[:ACTS] if cards.is_told(act, facts)]
    told.sort(key=lambda act: -act.time)  # what was done offline arrives late
    deeds = [cards.deed(act, facts, outlook.now) for act in told]
    return {"shown": deeds, "isCut": len(acts) > ACTS}


@ROUTES.get("/page/confidence", Role.VIEWER)
@_view
def soundness(outlook: Outlook) -> Json:
    """What was mined comes last: it has next to no confidence, and no agent is told it unasked."""

    def strength(entry: Entry) -> tuple[bool, float, str]:
        fact = entry.decision
        return not fact.is_vouched, confidence.confidence(fact, outlook.now), fact.id

    entries = sorted(review.survey(outlook), key=strength)
    return _cards(outlook, entries) | {"health": stats.health([(outlook, entries)])}


@ROUTES.get("/page/review", Role.VIEWER)
@_view
def queue(outlook: Outlook) -> Json:
    return _cards(outlook, review.queue(outlook))


@ROUTES.get("/page/conflicts", Role.VIEWER)
@_view
def conflicts(outlook: Outlook) -> Json:
    """Two people who replaced one decision are surely at odds, so they come first."""

    def show(conflict: tuple[list[Entry], Fact | None]) -> Json:
        group, forked = conflict
        return _cards(outlook, group, GROUP) | {"forked": forked and cards.gist(forked)}

    found = [(group, _forked(outlook, group)) for group in _groups(review.survey(outlook))]
    found.sort(key=lambda each: (not each[1], -each[0][-1].decision.since.time))
    return _cut(found, CARDS, show)


@ROUTES.get("/page/graph", Role.VIEWER)
@_view
def graph(outlook: Outlook) -> Json:
    return describe(outlook)


def _groups(entries: Sequence[Entry]) -> Iterator[list[Entry]]:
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
        yield [Entry(facts[id], [], [facts[other] for other in sorted(rivals[id])]) for id in ids]


def _forked(outlook: Outlook, group: Sequence[Entry]) -> Fact | None:
    forks = (old for e in group for rival, old in outlook.forks(e.decision) if rival in e.rivals)
    return next(forks, None)


def _cards(outlook: Outlook, entries: Sequence[Entry], most: int = CARDS) -> Json:
    return _cut(entries, most, lambda entry: cards.card(outlook, entry))


def _cut(things: Sequence[Thing], most: int, show: Callable[[Thing], Json]) -> Json:
    return {"shown": [show(thing) for thing in things[:most]], "total": len(things)}
