"""Export and import."""

import json
import math
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import Ending, EndKind, FactKind, Instant
from memex_v1.knowledge.model.fact_events import EventType, FactEvent
from memex_v1.knowledge.model.rows import (
    CommitRow,
    Edge,
    FileGraph,
    GraphVersion,
    HistoryStep,
    ModuleRow,
    Node,
)
from memex_v1.knowledge.storage.protocol import FactFilter, Usage
from memex_v1.knowledge.transfer import exporting
from memex_v1.util.errors import MemexError
from tests.support.mcp_client import Tools, ids
from tests.support.shop import APP, SHOP
from tests.transfer.helpers import add, exported, imported, texts

WORDS = st.text(st.characters(codec="utf-8"), min_size=1, max_size=12)
DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)
DEEDS = [
    "state",
    "state",
    "revise",
    "end",
    "unknown",
    "touch",
    "mark",
    "use",
    "step",
    "step",
    "rewind",
    "commit",
    "drop",
]


def extend(store, time, version="1", project="p"):
    node = Node("a.py", "A.f", "method", "def f():", version, f"fetch v{len(version)}")
    edges = [Edge("calls", "a.py", "A.f", "b.py", version)]
    part = FileGraph(ModuleRow("a.py", version, "python", 9, {"A.f": [1, 2]}), [node], edges)
    store.extend(project, HistoryStep(f"c{int(time)}", time, time, "k", "r"), [{"a.py": part}])


def do(store, deed, time, words, data):
    fact = next(iter(store.ids("p", FactFilter(ended=True))), "n-0000000000")
    acts = {
        "revise": fact_events.new_event(
            fact, EventType.REVISE, time, words, to={"text": words, "tags": [words]}
        ),
        "end": fact_events.ending(fact, time, Ending(EndKind.DELETED, Instant(time), "Ann", words)),
        "unknown": FactEvent(f"act {time}", fact, "bless", time, "Ann", {"text": data}),
    }
    {
        "state": lambda: add(store, f"same {words}", time, metadata={"k": data}, area=words),
        "touch": lambda: store.touch("p", [fact], time),
        "mark": lambda: store.put_meta("p", {f"my {words}": data}),
        "use": lambda: store.add_usage("p", Usage("2026-01-01", words, "Codex", 1, 2, 3)),
        "step": lambda: extend(store, time, words),
        "rewind": lambda: store.rewind("p", time / 2, time),
        "commit": lambda: store.add_commits(
            "p", [CommitRow(f"c{int(time)}", 1, words, words, ["a.py"])], time
        ),
        "drop": lambda: store.drop_commits("p", [f"c{int(time) - 1}"], time),
    }.get(deed, lambda: store.append("p", [acts[deed]]))()


def answers(store, times):
    for known in times:
        yield store.steps("p", known), store.facts("p", FactFilter(ended=True, known=known))
        for at in (GraphVersion("p", valid, known) for valid in times):
            yield (
                store.modules(at, ["a.py"]),
                store.nodes(at, "leaf", ["F"], 9),
                store.file_edges(at),
            )
            yield store.matching(at, ["fetch"], 9), store.commits(at, "a.py", 9)
    yield store.ids("p", FactFilter(terms=["same"])), store.tally("p", FactFilter(), "tag")
    yield store.events("p"), store.usage("p"), store.rarity("p", ["fetch"])


@settings(
    max_examples=30,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(st.lists(st.tuples(st.sampled_from(DEEDS), WORDS, DATA), min_size=4, max_size=12))
def test_any_history_comes_back_the_same(new_store, deeds):
    one, other = new_store(), new_store()
    times = [number + 0.1 for number in range(1, len(deeds) + 1)]
    for time, (deed, *details) in zip(times, deeds, strict=True):
        do(one, deed, time, *details)
    data = exported(one, "p")
    for _ in range(2):
        imported(other, data)
        assert exported(other, "p") == data
    assert [*answers(other, [*times, math.inf])] == [*answers(one, [*times, math.inf])]


def test_a_project_moves_to_another_machine_and_goes_on_there(world, tools, run, tmp_path):
    world.start(SHOP)
    world.run("git remote add origin https://example.com/acme/shop")
    old = tools.decide("Prices are floats for now", symbol="price")
    then = datetime.now(UTC).isoformat()
    world.put("app.py", APP.replace("0", "price(item)  # TODO: add the tax"))
    world.run("git commit -qam Total -m 'Decision: totals use prices'")
    new = tools.decide("Prices are whole cents", supersedes=old)
    data, home, clone = run("export"), tmp_path / "other", tmp_path / "elsewhere/repo"
    assert str(tmp_path) not in data
    assert "4 new facts (5 new acts, 0 already here) and the graph." in run(
        "import", home=home, given=data.encode()
    )
    assert run("export", "--all", home=home) == data

    world.run(f"git clone -q . '{clone}'")
    with closing(Tools(home, clone)) as there:
        for moment, fact in [({"known_at": then}, old), ({"as_of": then}, old), ({}, new)]:
            answer = there.get_symbol_context(symbol_name="price", **moment)
            assert answer == tools.get_symbol_context(symbol_name="price", **moment)
            assert fact in ids(answer)
        world.run("git rm -q app.py && git commit -qm Drop", cwd=clone)
        assert "app.py" not in there.get_symbol_context(symbol_name="price")
        assert "app.py" in there.get_symbol_context(symbol_name="price", as_of="HEAD~1")
        assert ids(there.get_open_problems()) == []
        line = there.service._manager.local.steps("example.com/acme/shop")
        assert [step.keeper == line[0].keeper for step in line] == [True, True, False]


def test_mined_facts_of_another_commit_are_checked_against_this_one(world, tools, store, new_store):
    world.start(SHOP | {"old.py": "# TODO: remove this file soon\n"})
    world.run("git remote add origin https://example.com/acme/shop")
    with closing(Tools(home := world.home.with_name("other"), world.repo)) as earlier:
        assert len(ids(earlier.get_open_problems())) == 1
    world.run("git rm -q old.py && git commit -qm Drop")
    assert ids(tools.get_open_problems()) == []
    [outcome] = imported(store, exported(new_store(home)))
    assert (outcome.facts, outcome.graph) == (1, "kept")
    assert ids(tools.get_open_problems()) == []


def test_it_merges_with_what_is_there(new_store):
    ours, theirs = new_store(), new_store()
    for store, own, calls in [(ours, "ours", 5), (theirs, "theirs", 2)]:
        shared, _ = add(store, "shared"), add(store, own)
        store.touch("p", [shared], calls)
        store.add_usage("p", Usage("2026-01-01", "tool", "Codex", calls, 9 - calls, 0))
        scratch = {"same": "1", "plan": own, own: "x", "a" if store is ours else "a/b": "y"}
        store.put_meta("p", {"scratch": scratch, "reviewed": 9 - calls, "renames": {own: "x"}})
        extend(store, calls)
    assert [(o.facts, o.known, o.graph) for o in imported(ours, exported(theirs))] == [
        (1, 1, "kept")
    ]
    once = exported(ours)
    assert [o.events for o in imported(ours, exported(theirs))] == [0] and exported(ours) == once
    assert texts(ours) == {"shared", "ours", "theirs"}
    assert [step.commit for step in ours.steps("p")] == ["c5"]
    assert (ours.accesses("p"), ours.usage("p")[0][3:]) == ([(shared, 1, 5)], (5, 7, 0))
    assert ours.all_meta("p") == {
        "reviewed": 7,
        "renames": {"ours": "x"},
        "scratch": {"same": "1", "plan": "ours", "ours": "x", "a": "y", "theirs": "x"}
        | {"imported-1/plan": "theirs", "imported-1/a/b": "y"},
    }


def test_what_is_local_or_of_a_graph_that_is_left_out_stays_behind(store, new_store):
    extend(store, 1)
    store.put_meta("p", {"local cursor": 4, "harvested": ["c1", "r"], "reviewed": 1})
    for with_graph, keys in [(True, {"harvested", "reviewed"}), (False, {"reviewed"})]:
        imported(other := new_store(), exported(store, "p", with_graph), into="q")
        assert (other.projects(), {*other.all_meta("q")}) == (["q"], keys)
        assert other.has_graph("q") == with_graph


def test_an_export_is_of_one_moment(store, new_store):
    add(store, "first")
    writer, before, lines = new_store(store.database.path.parent), exported(store), []

    def write(line):
        lines.append(line)
        if len(lines) < 4:
            add(writer, f"later {len(lines)}")
            extend(writer, len(lines))

    exporting.export(dict.fromkeys(store.projects(), store), True, SimpleNamespace(write=write))
    assert b"".join(lines) == before != exported(store)


def test_a_step_that_was_being_written_is_taken_back_by_the_next(store, new_store):
    extend(store, 1)
    extend(store, 2, "half")
    store.query("UPDATE steps SET finished = 0 WHERE commit_id = 'c2'")
    imported(other := new_store(), exported(store))
    other.extend("p", HistoryStep("c3", 3, 3, "k", "r"), [])
    assert [step.commit for step in other.steps("p")] == ["c1", "c3"]
    assert other.node(GraphVersion("p", 3, 3), "a.py", "A.f").version == "1"


@pytest.fixture
def sample(new_store):
    add(store := new_store(), "Café 価格 first", tags=["money"], metadata={"k": "v"})
    add(store, "second", 2.0, FactKind.DECISION)
    store.put_meta("p", {"harvested": ["c1", "r"]})
    extend(store, 1)
    return exported(store)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_as_an_editor_or_a_shell_saves_it(store, sample, encoding):
    lines = (json.dumps(json.loads(line), ensure_ascii=False) for line in sample.splitlines())
    imported(store, "".join(f"\r\n {line}\r\n" for line in lines).encode(encoding) * 2)
    assert exported(store) == sample


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"format":2', '"format":3', "Line 1: its format is 3, .* upgrade"),
        ('{"type":"memex","format":2}', "SQLite format 3", "Line 1: .*`memex restore`"),
        ('{"type":"project","id":"p"}', "", "Line 3: it belongs to no project"),
        ('"id":"p"', '"id":""', "Line 2: '' cannot be a project id"),
        ('"text":"second"', '"text":["second"]', "Line 4: act.fields.text: .* valid string"),
        ('"text":"second",', "", "Line 4: act.fields: state needs 'text'"),
        ('"time":2.0', '"time":1790000000000', "Line 4: act.time: .* less than"),
        ('"text":"second"', '"text":"x","severity":"bad"', "Line 4: .*severity: .* 'critical'"),
        ('"time":2.0', '"time":NaN', "Line 4: act.time"),
        ('"importance":3', '"importance":"3"', "Line 3: act.fields.note.importance"),
        ('["money"]', '"money"', "Line 3: act.fields.note.tags: .* valid list"),
        ('"Codex"', r'"\ud800"', "Line 3: act.author"),
        ('"v"', "[" * 5_000 + "]" * 5_000, "Line 3: it is nested too deeply"),
        ("second", "s\udce9cond", "Line 4: it is not valid UTF-8"),
        ('["c1","r"]', "7", "Line 5: mark.value"),
        ("[1,2]", "[1]", "Line 7: .*module.lines"),
        ('"type":"edge"', '"type":"hedge"', 'Line 9: it needs a "type"'),
        ('"relation"', '"weight":1,"relation"', "Line 9: edge.weight: Extra"),
        ('{"type":"end"}', "", "Line 9: the export is cut short"),
        ('"end"}', '"en', "Line 10: it is not JSON .* cut short"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_a_wrong_line_is_named_and_nothing_changes(store, sample, old, new, complaint):
    assert old in sample.decode()
    with pytest.raises(MemexError, match=f"Nothing was imported. {complaint}"):
        imported(store, sample.decode().replace(old, new).encode(errors="surrogateescape"))
    assert store.projects() == []


def test_an_edit_that_cannot_be_taken_is_not_passed_over_in_silence(store, sample):
    head, project, first, second, *rest = sample.splitlines(keepends=True)
    edited = second.replace(b"second", b"third")
    with pytest.raises(MemexError, match="Line 5: an earlier act has the id"):
        imported(store, b"".join([head, project, first, second, edited, *rest]))
    imported(store, sample)
    [outcome] = imported(store, sample.replace(second, edited))
    assert outcome.edited == [json.loads(second)["fact"]] and "second" in texts(store)


def test_a_disk_that_fills_leaves_nothing_half_imported(store, new_store):
    extend(source := new_store(), 1, "long " * 100_000)
    add(source, "first")
    store.query(f"PRAGMA max_page_count = {store.query('PRAGMA page_count')[0][0] + 20}")
    with pytest.raises(sqlite3.OperationalError, match="full"):
        imported(store, exported(source))
    assert store.projects() == [] and store.query("SELECT * FROM acts") == []


def test_secrets_are_masked_and_what_was_masked_stays(store, new_store, sample):
    token = b"ghp_" + b"a1B2" * 9
    edited = sample.replace(b"second", b"use " + token).replace(b"f():", b"f(k='%s'):" % token)
    [outcome] = imported(store, edited.replace(b'"k":"v"', b'"password":"x9Kq2mZp7w"'))
    add(store, "password:[hidden]: api_key", 3.0)
    data = exported(store)
    assert outcome.masked == 3 and b"ghp_" not in data and b"x9Kq" not in data
    imported(other := new_store(), data)
    assert exported(other) == data and "use [hidden]" in texts(other)


def test_a_comment_that_sounds_like_a_secret_is_imported_as_it_was_stored(
    world, store, new_store, run
):
    world.start({"a.py": "# TODO: token: refresh it before it expires\n"})
    run("init")
    imported(other := new_store(), data := exported(store))
    assert b"it before it expires" in data and exported(other) == data


@pytest.mark.parametrize("path", ["../x", "/abs", "", "a\\b", "a//b", "a/./b"])
def test_a_scratch_file_that_the_tool_could_not_reach_is_refused(store, new_store, path):
    store.put_meta("p", {"scratch": {".ok/...": "text", path: "text"}})
    with pytest.raises(MemexError, match=r"mark\.value"):
        imported(new_store(), exported(store))


def test_the_commands_with_files(world, store, run, tmp_path):
    world.start(SHOP)
    add(store, "first"), add(store, "other", project="q")
    file = tmp_path / "my notes.jsonl"
    assert "Give --project one of these, or --all: p, q." in run("export", file, fails=1)
    run("export", file, "--all")
    assert file.stat().st_mode & 0o777 == 0o600 and file.read_bytes() == exported(store)
    assert "Line 4: a second project begins" in run("import", file, "--project", "r", fails=1)
    assert "add --force" in run("export", file, "--project", "p", fails=1)
    assert "own files" in run("export", store.database.path, "--all", "--force", fails=1)
    run("export", file, "--project", "p", "--force")
    assert "not a checkout of p" in run("import", file)
    assert run("import", file, "--project", "r").startswith("r: imported 1 new fact")
    assert "the input is empty" in run("import", fails=1)
    assert texts(store, "r") == {"first"} and not [*tmp_path.glob(".memex-*")]
