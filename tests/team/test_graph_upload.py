"""Publishing as it is on the wire. Other releases rely on these very forms."""

import json
import time
from contextlib import closing

import pytest

from memex_v1.knowledge.graph import indexed_history
from memex_v1.knowledge.model.rows import CommitRow, Edge, FileGraph, GraphVersion, ModuleRow, Node
from memex_v1.knowledge.storage.sqlite.store import SqliteStore
from memex_v1.knowledge.team import graph_upload
from tests.support.team_server import bearer

COMMIT, BLOB = "a" * 40, "b" * 40
LABEL = {
    "tip": None,
    "step": [COMMIT, 1000, "5:0"],
    "come": [[COMMIT, 1000, "Ann", "Start", ["a.py"]]],
}
FILE = {
    "path": "a.py",
    "module": [BLOB, "python", 20, {"f": [1, 2]}],
    "nodes": {"f": ["function", "c0ffee"], "requests": ["package", "beef"]},
    "pins": {"requests": "2.31.0"},
    "edges": [["calls", "f", "b.py", "g"]],
}


def parcel(*lines):
    return "\n".join(map(json.dumps, lines)).encode()


@pytest.fixture
def store(tmp_path):
    with closing(SqliteStore.open(tmp_path)) as store:
        yield store


def test_what_a_laptop_sends():
    nodes = [
        Node("a.py", "f", "function", "def f():", "c0ffee", "terms"),
        Node("a.py", "requests", "package", "2.31.0", "beef", "request"),
    ]
    module = ModuleRow("a.py", BLOB, "python", 20, {"f": (1, 2)})
    part = FileGraph(module, nodes, [Edge("calls", "a.py", "f", "b.py", "g")])
    label = LABEL | {"come": [CommitRow(COMMIT, 1000, "Ann", "Start", ["a.py"])]}
    sent = graph_upload.pack(label, [{"a.py": part, "gone.py": None}])
    assert list(map(json.loads, sent.splitlines())) == [LABEL, FILE, {"path": "gone.py"}]


def test_what_a_server_answers(shared_server):
    server, project = shared_server, "example.com/wire"
    key = server.key("wire")
    request = {"headers": bearer(key), "params": {"project": project}}
    posted = server.http.post(f"{server.url}/team/v1/graph", content=parcel(LABEL, FILE), **request)
    step = [COMMIT, 1000, posted.json()["tip"][2], "key wire", "bare 5:0"]
    assert posted.json() == {"tip": step}
    for route, answer in {
        "": {"line": [step], "forced": 0},
        "/modules": {"modules": [["a.py", BLOB, "python", 20, {}]]},
        "/commits": {"commits": [COMMIT]},
    }.items():
        assert server.get(f"/team/v1/graph{route}", key, project=project).json() == answer


def test_a_later_laptops_new_keys_and_relations_do_not_stop_it(store):
    later = FILE | {"owners": ["Ann"], "edges": [["overrides", "f", "b.py", "g"]]}
    tip = graph_upload.apply(store, "p", parcel(LABEL | {"branch": "main"}, later), "")
    assert [edge.relation for edge in store.edges_from(GraphVersion.of("p", tip), "a.py")] == [
        "overrides"
    ]


def test_a_server_with_a_slower_clock_follows_a_force_push(store, monkeypatch):
    def take(tip, name, **label):
        file = FILE | {"nodes": {name: ["function", "0"]}}
        label = LABEL | {"tip": tip and tip.recorded} | label
        return graph_upload.apply(store, "p", parcel(label, file), "")

    first, ahead = take(None, "first"), time.time() + 60
    with monkeypatch.context() as other_server:
        other_server.setattr(indexed_history.time, "time", lambda: ahead)
        dropped = take(first, "dropped")
    tip = take(dropped, "last", rewind=first.time)
    assert [node.name for node in store.nodes(GraphVersion.of("p", tip), "path", ["a.py"], 9)] == [
        "last"
    ]
