"""The contract of a store, continued: search by terms and by vectors, and odd text."""

import math
from dataclasses import replace

import pytest

from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import Anchor, FactKind
from memex_v1.knowledge.model.fact_events import EventType
from memex_v1.knowledge.model.rows import Edge, FileGraph, GraphVersion, ModuleRow, Node
from memex_v1.knowledge.storage.protocol import FactFilter, Usage
from tests.knowledge.test_store import NOW, decision, part, step


def heading(degrees):
    return [math.cos(math.radians(degrees)), math.sin(math.radians(degrees))]


def embed(store, project, degrees, model_="m", **fields):
    facts = {f"d-{each}": heading(each) for each in degrees}
    store.append(project, [fact_events.statement(replace(decision(id), **fields)) for id in facts])
    store.put_vectors(project, model_, {id: ("digest", facts[id]) for id in facts})


def nearest(store, least=0.3, **where):
    return [id for id, _ in store.nearest("p", "m", heading(0), least, FactFilter(**where))]


def test_the_nearest_come_first_with_their_cosines(store):
    assert nearest(store) == []
    embed(store, "p", [60, 10, 100])
    embed(store, "p", [5], "another model")
    found = store.nearest("p", "m", heading(0), 0.3, FactFilter())
    assert dict(found) == pytest.approx({"d-10": 0.985, "d-60": 0.5}, abs=0.002)
    assert (nearest(store), nearest(store, limit=1)) == (["d-10", "d-60"], ["d-10"])
    assert nearest(store, ids=["d-60", "d-100"]) == ["d-60"]
    assert nearest(store, terms=["absent"]) == []


def test_a_fact_has_one_vector_of_a_model(store):
    embed(store, "p", [10, 20, 30])
    store.put_vectors("p", "m", {"d-30": ("new", heading(1)), "d-absent": ("x", heading(0))})
    store.put_vectors("p", "wider", {"d-10": ("wide", [0.6, 0, 0.8])})
    assert nearest(store, ids=["d-20", "d-30"]) == ["d-30", "d-20"]
    assert store.embedded("p", "m", ["d-30", "d-absent"]) == {"d-30": "new"}
    assert [id for id, _ in store.nearest("p", "wider", [0, 0, 1], 0.5, FactFilter())] == ["d-10"]


def test_neither_another_project_nor_a_filter_crowds_a_fact_out(store):
    crowd = [number / 10 for number in range(150)]
    embed(store, "q", crowd, text="money money")
    embed(store, "p", [50], kind=FactKind.PROBLEM)
    assert (
        nearest(store, limit=1) == store.ids("p", FactFilter(terms=["money"], limit=1)) == ["d-50"]
    )
    embed(store, "p", crowd)
    assert nearest(store, limit=1, kind=FactKind.PROBLEM) == ["d-50"]
    store.extend("q", step(1, 1), [{f"{number}": part(f"{number}") for number in crowd}])
    store.extend("p", step(1, 1), [{"a": part("a")}])
    assert [node.path for node in store.matching(GraphVersion("p", 1, 1), ["fetch"], 1)] == ["a"]


def test_the_fact_with_the_rarer_term_comes_first_among_any_number_of_terms(store):
    texts = ["refund", *["money"] * 3, *["other"] * 6]
    store.append(
        "p", [fact_events.statement(decision(f"d-{n}", text)) for n, text in enumerate(texts)]
    )
    terms = ["money", *(f"absent{number}" for number in range(1_200)), "refund"]
    assert store.ids("p", FactFilter(terms=terms)) == ["d-0", "d-3", "d-2", "d-1"]


ODD = {
    "syntax": "'`}) DETACH DELETE n // $x \\u0041 * OR scope:*",
    "scripts": "Ünï 価格 \U0001f600 \u202e\r\n",
    "long": "価 long" * 3_000,
}


@pytest.mark.parametrize("odd", ODD.values(), ids=list(ODD))
def test_odd_text_is_kept_and_found_like_any_other(store, odd):
    fact = decision("d-1", f"{odd}\0\ud800", topic=odd, anchors=(Anchor(f"{odd}/a", odd),))
    near = decision("d-2", topic=f"{odd}x", anchors=(Anchor(f"{odd}x"),))
    act = fact_events.new_event("d-1", EventType.MARK, 2, f"{odd}\0")._replace(id=odd)
    store.append(odd, [fact_events.statement(fact), fact_events.statement(near), act])
    for where in (
        FactFilter(topic=odd),
        FactFilter(paths=[f"{odd}/a"]),
        FactFilter(under=f"{odd}/"),
    ):
        assert store.facts(odd, where) == [fact]
    assert (store.projects(), store.events(odd)[-1]) == ([odd], act)

    node, edge = Node(odd, odd, odd, "\0", odd, "fetch"), Edge(odd, odd, odd, odd, odd)
    store.extend(
        odd, step(1, 1), [{odd: FileGraph(ModuleRow(odd, odd, "", 0, {}), [node], [edge])}]
    )
    at = GraphVersion(odd, NOW, NOW)
    for field in ("path", "leaf", "version"):
        assert store.nodes(at, field, [odd], 9) == [node]
    assert store.edges_to(at, odd, odd) == [edge]
    assert store.modules(GraphVersion(odd, -NOW, 0)) == []

    store.put_meta(odd, {odd: [fact.text, NOW, 2**70]})
    store.add_usage(odd, usage := Usage("2026-01-01", odd, odd, 1, 2, 3))
    assert (store.get_meta(odd, odd), store.usage(odd)) == ([fact.text, NOW, 2**70], [usage])
