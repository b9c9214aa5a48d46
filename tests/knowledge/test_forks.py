"""What two machines wrote, each unaware of the other."""

import time

import pytest

from memex_v1.knowledge.facts import review
from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import (
    MEMEX,
    Ending,
    EndKind,
    Fact,
    FactKind,
    FactOrigin,
    Instant,
)
from memex_v1.knowledge.model.fact_events import EventType
from memex_v1.knowledge.query.relations import live_successor
from memex_v1.repo.location import locate


@pytest.fixture
def project(world, manager):
    world.start({"lib.py": "def price(item):\n    return item.cost\n"})
    return manager.project(locate(world.repo))


@pytest.fixture
def fork(tools, project):
    """The old decision, ours in its place, and a teammate's that arrives afterwards."""
    old = tools.decide("Prices are floats", symbol="price")
    ours = tools.decide("Prices are whole cents", supersedes=old)
    now = Instant(time.time())
    theirs = Fact(
        "d-0123456789", FactKind.DECISION, FactOrigin.AGENT, "Use Decimal", "bob", now, now.time
    )
    theirs.supersedes = old
    end = fact_events.ending(
        old, now.time, Ending(EndKind.SUPERSEDED, now, "bob", successor=theirs.id)
    )
    project.store.append(project.id, [fact_events.statement(theirs), end])
    return old, ours, theirs.id


def conflicts(project):
    entries = review.survey(project.view())
    return {
        entry.decision.id: [r.id for r in entry.conflicts] for entry in entries if entry.conflicts
    }


def test_two_successors_conflict(tools, project, fork):
    old, ours, theirs = fork
    answer = tools.get_recent_decisions()
    assert f"conflicts with {theirs}: both supersede {old}" in answer
    assert f"conflicts with {ours}: both supersede {old}" in answer
    assert conflicts(project) == {ours: [theirs], theirs: [ours]}


def test_it_passes_to_the_successor_of_either(tools, project, fork):
    _, latest, theirs = fork
    for number in range(5):
        latest = tools.decide(f"Prices are cents, take {number}", supersedes=latest)
        assert conflicts(project) == {latest: [theirs], theirs: [latest]}


@pytest.mark.parametrize("how", ["invalidate", "supersede"])
def test_ending_one_settles_it(tools, project, fork, how):
    _, ours, theirs = fork
    if how == "invalidate":
        tools.invalidate_edge(edge_id=theirs, reason="Cents it is")
    else:
        tools.memory_relate(source_id=ours, target_id=theirs, relation="supersedes")
    assert conflicts(project) == {}
    assert "conflict" not in tools.get_recent_decisions()


def test_an_event_comes_after_those_of_a_clock_that_is_ahead(tools, project):
    id = tools.note("The till reboots at night")
    theirs = fact_events.new_event(
        id, EventType.REVISE, time.time() + 600, "bob", to={"text": "It never reboots"}
    )
    project.store.append(project.id, [theirs])
    tools.memory_update(point_id=id, content="The till reboots at dawn")
    assert project.view().fact(id).text == "The till reboots at dawn"


def test_whichever_is_left_holds_in_the_old_ones_place(tools, project, fork):
    old, ours, theirs = fork
    tools.invalidate_edge(edge_id=ours, reason="Decimal it is")
    view = project.view()
    assert live_successor(view, view.fact(old)).id == theirs


def test_a_note_that_faded_here_returns_when_a_teammate_revises_it(tools, project):
    id, now = tools.note("The till reboots at night"), time.time()
    faded = fact_events.ending(id, now + 1, Ending(EndKind.ARCHIVED, Instant(now), MEMEX))
    theirs = fact_events.new_event(
        id, EventType.REVISE, now + 2, "bob", to={"text": "It never reboots"}
    )
    project.store.append(project.id, [faded, theirs])
    assert project.view().fact(id).ending is None
