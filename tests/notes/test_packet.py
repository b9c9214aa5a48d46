"""The facts that items carry as data are the ones that the parser finds in their text."""

import pytest

from memex_v1.knowledge.answers import briefing, change, memory, render, search, symbol
from memex_v1.knowledge.answers.budget import Section, fit, section
from memex_v1.knowledge.answers.packet import fact_states, facts_shown
from memex_v1.knowledge.facts.recording import Claim, FactRecorder
from memex_v1.knowledge.model.fact import EndKind, FactKind, FactOrigin
from memex_v1.knowledge.model.note import LinkType
from memex_v1.knowledge.query.lookup import Scope


@pytest.fixture
def ids(project, store_aged_note):
    """Facts of every kind, live and ended in every way that a writer can end them."""
    recorder = FactRecorder(project.view(), "Codex", FactOrigin.AGENT)

    def state(kind, text, supersedes="", **fields):
        claim = Claim(kind, text, "It was agreed.", symbol="price", **fields)
        return recorder.state(claim, supersedes, force=True).id

    first = state(FactKind.DECISION, "A price is in euros.")
    second = state(FactKind.DECISION, "A price is in cents.", first)
    third = state(FactKind.DECISION, "A price is a Decimal. " * 40, second)
    wrong = state(FactKind.DECISION, "A price is never cached.")
    solved = state(FactKind.PROBLEM, "The price overflows.", severity="high")
    unsolved = state(FactKind.PROBLEM, "The price is slow.", severity="low")
    note = store_aged_note(0, f"`price` was tuned.\n[{wrong}] decision (x, supersedes {third}; y)")
    deleted = store_aged_note(0, "`price` has a limit of five.", tags=["limits"])
    recorder.end(wrong, EndKind.INVALIDATED, "It is cached.")
    recorder.end(solved, EndKind.RESOLVED, "Widened.")
    recorder.delete(deleted)
    recorder.relate(note, LinkType.DEPENDS_ON, third)
    return [third, second, first, wrong, solved, unsolved, note, deleted]


def agreed(packet):
    states = fact_states(packet.items)
    assert list(states.items()) == list(facts_shown(packet.text).items())
    return states


def test_each_fact_alone_and_all_together(project, ids):
    view = project.view()
    third, second, first, wrong, solved, unsolved, note, deleted = ids
    assert agreed(memory.one(view, third)) == {second: False, third: True}
    assert agreed(memory.one(view, second)) == {first: False, second: False}
    for id in ids:
        assert agreed(memory.one(view, id))[id] == (id in (third, unsolved, note))
    everything = section("", [view.fact(id) for id in ids], lambda f: render.of_fact(view, f))
    states = agreed(fit("all.", [everything], 10_000))
    assert {id for id in ids if not states[id]} == {second, first, wrong, solved, deleted}


def test_code_and_commits_beside_facts(project, ids):
    view = project.view()
    assert agreed(symbol.symbol(view, "price", None))
    assert agreed(briefing.briefing(view, Scope(), 2_000))
    assert agreed(change.explain(view, "HEAD"))
    assert agreed(search.for_task(view, "price", 20, True, ""))


def test_an_item_that_is_cut_to_fit(project, ids):
    item = render.of_fact(project.view(), project.view().fact(ids[0]))
    offer = Section("", [item], 1)
    found = {tuple(agreed(fit("one.", [offer], budget, in_full=1))) for budget in range(0, 400, 5)}
    assert found == {(), (ids[0],), (ids[1], ids[0])}
