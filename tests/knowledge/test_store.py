"""The contract of a store. Nothing here knows which one it is given."""

import math
from dataclasses import replace
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import (
    MEMEX,
    Anchor,
    Ending,
    EndKind,
    Fact,
    FactKind,
    FactOrigin,
    Instant,
    digest_of,
)
from memex_v1.knowledge.model.fact_events import EventType
from memex_v1.knowledge.model.note import Note
from memex_v1.knowledge.model.rows import (
    CommitRow,
    Edge,
    FileEdge,
    FileGraph,
    GraphVersion,
    HistoryStep,
    ModuleRow,
    Node,
)
from memex_v1.knowledge.storage.protocol import FactFilter, Usage

NOW = math.inf
_projects = (f"project-{number}" for number in count())
quick = settings(
    max_examples=40,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def part(path, *callees, version="1"):
    node = Node(path, "f", "function", "def f():", version, f"fetch {version}")
    edges = [Edge("calls", path, "f", callee, "f") for callee in callees]
    return FileGraph(ModuleRow(path, version, "python", 9, {"f": [1, 2]}), [node], edges)


def step(valid, recorded):
    return HistoryStep(f"commit-{valid}", valid, recorded, "keeper", "recipe")


def callees(store, valid, known=NOW, project="p"):
    return sorted(
        edge.to_path for edge in store.edges_from(GraphVersion(project, valid, known), "a")
    )


def decision(id, text="Use decimals for money", time=1.0, **fields):
    return Fact(
        id, FactKind.DECISION, FactOrigin.AGENT, text, "Codex", Instant(time), time, **fields
    )


def test_an_edge_is_true_between_two_commits_and_known_from_when_it_was_recorded(store):
    store.extend("p", step(10, 100), [{"a": part("a", "b")}])
    store.extend("p", step(20, 200), [{"a": part("a", "c")}])
    assert [callees(store, valid) for valid in (9, 10, 19, 20, NOW)] == [
        [],
        ["b"],
        ["b"],
        ["c"],
        ["c"],
    ]
    assert [callees(store, NOW, known) for known in (99, 100, 199, 200)] == [
        [],
        ["b"],
        ["b"],
        ["c"],
    ]
    assert callees(store, NOW, project="other") == []


def test_a_rewind_changes_what_is_held_and_not_what_was(store):
    store.extend("p", step(10, 100), [{"a": part("a", "b")}])
    store.extend("p", step(20, 200), [{"a": part("a", "c")}])
    store.rewind("p", 10, now=300)
    assert (callees(store, NOW), callees(store, NOW, known=299)) == (["b"], ["c"])
    assert store.steps("p") == [step(10, 100)]
    assert store.steps("p", known=299) == [step(10, 100), step(20, 200)]


def test_a_step_that_is_cut_short_leaves_no_trace(store):
    def interrupted():
        yield {"a": part("a", "lost"), "x": part("x")}
        raise KeyboardInterrupt

    store.extend("p", step(10, 100), [{"a": part("a", "b")}])
    with pytest.raises(KeyboardInterrupt):
        store.extend("p", step(20, 200), interrupted())
    assert store.steps("p") == [step(10, 100)]
    assert callees(store, 10, 100) == ["b"]
    store.extend("p", step(30, 300), [{"y": part("y")}])
    assert callees(store, 30, 300) == ["b"]
    assert sorted(module.path for module in store.modules(GraphVersion("p", 30, 300))) == ["a", "y"]


def test_each_way_to_find_nodes_and_edges(store):
    parts = {"a": part("a", "b"), "b": part("b", version="2"), "gone": part("gone", "b")}
    store.extend("p", step(10, 100), [parts])
    store.extend("p", step(20, 200), [{"gone": None}])
    at, (a, b) = GraphVersion("p", 20, 200), (parts[path].nodes[0] for path in "ab")
    assert sorted(store.nodes(at, "leaf", ["F"], 9)) == [a, b]
    assert store.nodes(at, "version", ["2"], 9) == store.nodes(at, "path", ["b"], 9) == [b]
    assert (store.node(at, "a", "f"), store.node(at, "gone", "f")) == (a, None)
    assert store.matching(at, ["2", "fetch", "NOT"], 9) == [b, a]
    assert store.edges_to(at, "b") == store.edges_to(at, "b", "f") == parts["a"].edges
    assert store.edges_of(at, ["a", "b", "absent"]) == parts["a"].edges
    assert store.file_edges(at) == [FileEdge("a", "b", 0, 1)]
    assert store.modules(at, ["a"]) == [parts["a"].module]
    rarity = store.rarity("p", ["fetch", "2", "absent"])
    assert rarity["fetch"] < rarity["2"] < rarity["absent"]


@quick
@given(st.lists(st.sets(st.sampled_from("bcde")) | st.integers(0, 3), min_size=1, max_size=8))
def test_every_past_answer_stays_the_same(store, moves):
    project, line, answers = next(_projects), [], {}
    for now, move in enumerate(moves, 1):
        if isinstance(move, set):
            line.append((now, sorted(move)))
            store.extend(project, step(now, now), [{"a": part("a", *move)}])
        else:
            line = line[:move]
            store.rewind(project, line[-1][0] if line else 0, now)
        answers[now] = list(line)
    for known, then in answers.items():
        assert [
            (s.time, callees(store, s.time, known, project)) for s in store.steps(project, known)
        ] == then


def test_commits_are_found_by_path_and_dropped_in_recorded_time(store):
    first, second = (
        CommitRow("1", 10, "Ann", "one", ["a", "b"]),
        CommitRow("2", 20, "Bo", "two", ["a"]),
    )
    store.add_commits("p", [second, first], now=100)
    store.add_commits("p", [second], now=150)
    assert store.commits(GraphVersion("p", NOW, NOW), "a", 9) == [second, first]
    assert (
        store.commits(GraphVersion("p", NOW, NOW), "b", 9)
        == store.commits(GraphVersion("p", 15, NOW), None, 9)
        == [first]
    )
    store.drop_commits("p", ["2"], now=200)
    assert store.commits(GraphVersion("p", NOW, NOW), None, 9) == [first]
    assert store.commits(GraphVersion("p", NOW, 199), None, 9) == [second, first]


@quick
@given(st.permutations(range(5)))
def test_acts_add_up_the_same_in_any_order_and_however_often_they_come(store, order):
    fact = decision("d-1", anchors=(Anchor("a.py", "f", "v1"),))
    acts = [
        fact_events.statement(fact),
        fact_events.new_event("d-1", EventType.CORROBORATE, 2, "Claude Code", text="Still so"),
        fact_events.new_event(
            "d-1", EventType.FOLLOW, 3, "memex", old=["a.py", "f"], new=["b.py", "g"]
        ),
        fact_events.ending(
            "d-1", 4, Ending(EndKind.SUPERSEDED, Instant(4), "Ann", successor="d-2")
        ),
        fact_events.ending("d-1", 5, Ending(EndKind.INVALIDATED, Instant(5), "Bo", "wrong")),
    ]
    project = next(_projects)
    for index in (*order, *order):
        store.append(project, [acts[index]])
    [stored] = store.facts(project, FactFilter(paths=["b.py"], ended=True))
    assert stored.ending.successor == "d-2" and [e.text for e in stored.evidence] == ["Still so"]
    assert stored.places == [("b.py", "g"), ("a.py", "f")]
    assert [act.id for act in store.events(project)] == [acts[index].id for index in order]
    assert store.facts(project, FactFilter(ended=True, known=1.5)) == [fact]
    assert store.facts(project, FactFilter()) == []


def test_what_a_later_memex_wrote_is_kept_and_does_no_harm(store):
    stated, other = (fact_events.statement(decision(id)) for id in ("d-1", "d-2"))
    acts = [
        stated._replace(fields={**stated.fields, "colour": "red"}),
        fact_events.new_event("d-1", "bless", 2, "Ann"),
        other._replace(fields={**other.fields, "kind": "riddle"}),
    ]
    store.append("p", acts)
    assert (store.facts("p", FactFilter()), len(store.events("p"))) == ([decision("d-1")], 3)


def test_a_source_that_returns_does_not_undo_a_judgement(store):
    acts = [
        fact_events.statement(decision("d-1")),
        fact_events.ending("d-1", 2, Ending(EndKind.VANISHED, Instant(2), MEMEX)),
        fact_events.ending("d-1", 3, Ending(EndKind.INVALIDATED, Instant(3), "Ann")),
        fact_events.new_event("d-1", EventType.RESTORE, 4, MEMEX),
    ]
    store.append("p", acts)
    assert store.facts("p", FactFilter(ended=True))[0].ending.author == "Ann"


FACTS = [
    decision("d-1", anchors=(Anchor("shop/cart.py", "total"),), topic="Billing"),
    decision("d-2", "金額は小数で持つ", time=5.0, anchors=(Anchor("shop_old/x.py"),)),
    replace(decision("d-3", "Retry failed payments", time=9.0), origin=FactOrigin.COMMIT),
    replace(decision("p-4", "Totals drift", severity="high"), kind=FactKind.PROBLEM),
    replace(
        decision("n-5", "Tills reboot", note=Note("Nightly", 5, "episodic", "Ops", ["Till"])),
        kind=FactKind.NOTE,
    ),
]


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        (FactFilter(), "d-1 d-2 d-3 n-5 p-4"),
        (FactFilter(ids=["d-2", "x"]), "d-2"),
        (FactFilter(ids=[]), ""),
        (FactFilter(kind=FactKind.PROBLEM, severity="high"), "p-4"),
        (FactFilter(trusted=True, kind=FactKind.DECISION), "d-1 d-2"),
        (FactFilter(origins=[FactOrigin.COMMIT]), "d-3"),
        (FactFilter(under="shop/"), "d-1"),
        (FactFilter(paths=["shop_old/x.py"]), "d-2"),
        (FactFilter(topic="billing"), "d-1"),
        (FactFilter(terms=["total"]), "d-1 p-4"),
        (FactFilter(terms=["小数", "OR"]), "d-2"),
        (FactFilter(terms=[]), ""),
        (FactFilter(after=5, until=8), "d-2"),
        (FactFilter(known=5), "d-1 d-2 n-5 p-4"),
        (FactFilter(area="OPS", tag="till", terms=["night"]), "n-5"),
        (FactFilter(importance=4), "n-5"),
        (FactFilter(digest=digest_of("Tills\nreboot")), "n-5"),
        (FactFilter(digest=digest_of("Totals drift")), ""),
    ],
)
def test_filters(store, where, ids):
    store.append("p", list(map(fact_events.statement, FACTS)))
    assert sorted(fact.id for fact in store.facts("p", where)) == ids.split()
    assert sorted(fact.id for fact in FACTS if where.matches(fact)) == ids.split()
    assert store.count("p", replace(where, limit=1)) == len(ids.split())
    assert sorted(store.ids("p", where)) == ids.split()


def test_a_revision_is_indexed_counted_and_seen_as_a_change(store):
    store.append("p", list(map(fact_events.statement, FACTS)))
    [*_, (last, cursor)] = store.changed("p", 0, 9)
    assert last == "n-5" and store.changed("p", cursor, 9) == []
    to = {"text": "Totals reboot", "tags": ["Sum"], "area": ""}
    store.append("p", [fact_events.new_event("n-5", EventType.REVISE, 20, "Ann", to=to)])
    assert [id for id, _ in store.changed("p", cursor, 9)] == ["n-5"]
    assert store.frequencies("p", ["total", "till"]) == ({"total": 3, "till": 0}, 5)
    tallies = [store.tally("p", FactFilter(), facet) for facet in ("tag", "area", "importance")]
    assert tallies == [{"sum": 1}, {}, {"3": 4, "5": 1}]
    assert store.facts("p", FactFilter(ids=["n-5"], known=19))[0].text == "Tills reboot"


def test_a_look_up_brings_a_fact_to_the_front(store):
    store.append("p", list(map(fact_events.statement, FACTS)))
    store.touch("p", ["d-1"], now=50)
    [first, second] = store.facts("p", FactFilter(limit=2))
    assert (first.id, first.accesses, first.accessed, second.id) == ("d-1", 1, 50, "d-3")


def test_marks_usage_and_a_purge_keep_to_their_project(store):
    for project in ("p", "q"):
        store.append(project, [fact_events.statement(FACTS[0])])
        store.extend(project, step(10, 100), [{"a": part("a", "b")}])
        store.put_meta(project, {"clusters": [project]})
        for _ in range(2):
            store.add_usage(project, Usage("2026-01-01", "tool", "client", 1, 10, 100))
    store.purge("p")
    assert store.projects() == ["q"]
    assert (store.get_meta("p", "clusters"), store.events("p"), store.steps("p")) == (None, [], [])
    assert store.get_meta("q", "clusters") == ["q"]
    assert store.usage("q") == [Usage("2026-01-01", "tool", "client", 2, 20, 200)]
    assert len(store.matching(GraphVersion("q", NOW, NOW), ["fetch"], 9)) == 1
    assert store.count("q", FactFilter(terms=["money"])) == 1
