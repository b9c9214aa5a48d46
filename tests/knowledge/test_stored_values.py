"""No value of a file is stored, and an upgrade removes those that the released memex stored."""

import json
import math
import os
import sqlite3
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest

from memex_v1.knowledge.model.rows import GraphVersion
from memex_v1.knowledge.storage.scrubbing import scrubbed_fields
from memex_v1.knowledge.storage.sqlite import schema, upgrade
from memex_v1.knowledge.storage.sqlite.store import SqliteStore
from memex_v1.knowledge.team import graph_upload
from memex_v1.repo.database import Database, DatabaseRestored
from tests.knowledge.leaky_shop import PROJECT, grow, leaks, released
from tests.support.command import run_memex

ORDINARY = (
    'engine = "InnoDB" and timeout=30s',
    "timeout=30s because 5s broke uploads, see 3f2a1c9d8e",
    "Int32ToUInt64 from npm:lodash@4.17.21",
)
KEYS = {
    *("containers.[oauth2-proxy]", "env.[OAUTH2_URL]", "hooks.[flake8]", "services.[neo4j]"),
    *("steps.[Build & push]", "ec2IamRoleArn"),
}
CONFIG = """\
containers:
  - name: oauth2-proxy
env:
  - name: OAUTH2_URL
hooks:
  - id: flake8
services:
  - name: neo4j
steps:
  - name: Build & push
ec2IamRoleArn: none
"""


@pytest.fixture
def memex(world):
    def memex(*arguments, home=world.home):
        done = run_memex(*arguments, cwd=world.repo, env=os.environ | {"MEMEX_HOME": str(home)})
        assert done.returncode == 0, done.stderr
        return done.stdout

    return memex


@pytest.fixture
def old_memex(world, tmp_path):
    grow(world, old_memex := released(world, tmp_path))
    assert len(leaks_in(world.home)) >= 20
    return old_memex


def leaks_in(home):
    """Reads each file of a state folder, and what is packed in the cache or a search index."""
    data = [file.read_bytes() for file in home.rglob("*") if file.is_file()]
    for cache in home.glob("sketches-*.db"):
        with closing(sqlite3.connect(cache)) as database:
            rows = database.execute("SELECT details FROM sketches")
            data += [zlib.decompress(row) for (row,) in rows]
    with closing(sqlite3.connect(home / schema.FILE)) as database:
        for table in ("node_vocabulary", "fact_vocabulary"):
            data.append(ascii(database.execute(f"SELECT term FROM {table}").fetchall()).encode())
    return leaks(b" ".join(data))


def test_nothing_that_is_written_has_a_value(world, memex, tmp_path):
    grow(world, memex)
    memex("graph")
    page = (world.repo / "graph.html").read_bytes()
    assert leaks_in(world.home) | leaks(memex("export")) | leaks(page) == set()
    assert b"def connect(host, phrase=" in page
    memex("export", file := tmp_path / "export")
    memex("import", file, home=tmp_path / "other")
    assert memex("export", home=tmp_path / "other") == file.read_bytes()


def test_answers_take_values_from_the_checkout_and_search_finds_words(world, tools):
    world.start(
        {"a.py": 'def load(mode="rb"):\n    """Open the ledger."""\n', "b.yml": "port: 80\n"}
    )
    assert 'def load(mode="rb"):' in tools.search_context(query="ledger")
    assert "port: 80" in tools.get_symbol_context(symbol_name="port")


def test_an_upgrade_leaves_no_trace_and_keeps_facts_and_history(world, old_memex, memex, request):
    before = list(map(json.loads, old_memex("export").splitlines()))
    after = list(map(json.loads, memex("export").splitlines()))
    assert leaks_in(world.home) == set()
    assert [row["id"] for row in after if "id" in row] == [
        row["id"] for row in before if "id" in row
    ]
    tools = request.getfixturevalue("tools")
    [first, _] = [row for row in after if row["type"] == "step"]
    then = datetime.fromtimestamp(first["recorded_from"] + 0.01, UTC).isoformat()
    assert "def gone(word=" in tools.get_symbol_context(symbol_name="gone", known_at=then)
    assert "def gone(word=" in tools.get_symbol_context(symbol_name="gone", as_of="HEAD~1")
    assert "connect" in tools.search_context(query="accountants")
    problems = tools.get_open_problems()
    assert problems.count("stop running sshpass -p [hidden] by hand") == 1
    assert "code unchanged" in problems
    assert leaks_in(world.home) == set()


def grow_ordinary(world, memex):
    """States each text in a TODO, an ADR and a commit, then changes the keys. Returns the rows."""
    texts = [f"Use {text}" for text in (*ORDINARY, "sshpass -p zqsshpass to sign in")]
    files = {"app.yaml": CONFIG}
    for number, text in enumerate(texts):
        files[f"m{number}.py"] = f"# TODO: {text}\n"
        files[f"docs/adr/000{number}-a.md"] = f"# A\n\n## Decision\n\n{text}\n"
    world.start(files)
    world.run(f"git remote add origin https://{PROJECT}")
    memex("init")
    for number, text in enumerate(texts):
        world.put(f"n{number}.py", "x = 1\n")
        world.run(f"git add n{number}.py && git commit -qm 'Add a file' -m 'Decision: {text}'")
    world.run("git rm -q app.yaml && git commit -qm 'Drop a file'")
    memex("init")
    return exported(memex)


def exported(memex):
    return list(map(json.loads, memex("export").splitlines()))


def assert_only_the_secret_is_lost(rows):
    stated = [row["fields"] for row in rows if row["type"] == "act"]
    for origin in ("comment", "adr", "commit"):
        said = [f"{f['text']} {f.get('rationale')}" for f in stated if f.get("origin") == origin]
        for text in (*ORDINARY, "sshpass -p [hidden] to sign in"):
            assert sum(text in each for each in said) == 1, (origin, text)
    assert {row["name"] for row in rows if row["type"] == "node"} >= KEYS


def test_mining_keeps_what_is_no_secret(world, memex):
    assert_only_the_secret_is_lost(grow_ordinary(world, memex))
    assert leaks_in(world.home) == set()


def test_an_upgrade_keeps_what_is_no_secret_and_states_nothing_again(world, memex, tmp_path):
    def events(rows):
        return [(row["id"], row["fact"], row["verb"]) for row in rows if row["type"] == "act"]

    before = grow_ordinary(world, released(world, tmp_path))
    assert leaks_in(world.home)
    assert_only_the_secret_is_lost(exported(memex))
    memex("init")
    assert_only_the_secret_is_lost(after := exported(memex))
    assert events(after) == events(before)
    assert leaks_in(world.home) == set()


def test_an_upgrade_gives_a_note_the_same_rule():
    note = {"origin": "agent", "text": ORDINARY[0], "rationale": "Run sshpass -p zqsshpass ssh"}
    assert scrubbed_fields(note) == note | {"rationale": "Run sshpass -p [hidden] ssh"}


@pytest.mark.parametrize("step", [(upgrade, "_scrub_facts"), (Database, "scrub")])
def test_an_upgrade_that_is_cut_short_is_finished_by_several_at_once(world, old_memex, memex, step):
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(*step, interrupt)
        SqliteStore.open(world.home)
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(memex, ["export"] * 3))) == 1
    assert leaks_in(world.home) == set()


def test_an_earlier_memex_that_still_runs_can_write_no_more(world, old_memex):
    with closing(Database(world.home / schema.FILE, schema.MIGRATIONS[:3])) as earlier:
        SqliteStore.open(world.home).close()
        with pytest.raises(DatabaseRestored):
            earlier.query("DELETE FROM usage")


def test_old_exports_and_backups_are_scrubbed_as_they_come_in(world, old_memex, memex, tmp_path):
    for write, read in (("export", ["import"]), ("backup", ["restore", "--yes"])):
        old_memex(write, file := tmp_path / f"old {write}")
        assert leaks(file.read_bytes())
        memex(*read, file, home=(home := tmp_path / read[0]))
        assert leaks_in(home) == set()
    assert memex("export", home=tmp_path / "import") == memex("export", home=tmp_path / "restore")
    memex("backup", new := tmp_path / "new backup")
    assert leaks(new.read_bytes()) == set()


def test_a_server_scrubs_what_an_earlier_laptop_sends(store, tmp_path):
    commit, name = "a" * 40, "apps.[zqlabel9Xw2Lp7Rt4]"
    come = [[commit, 1, "Ann", "Sign in with zqsubject3Fk8Wd5Qa", []]]
    lines = [
        {"tip": None, "step": [commit, 1, "5:0"], "come": come},
        {
            "path": "apps.json",
            "module": ["b", "json", 1, {"apps": [1, 1], name: [1, 1]}],
            "nodes": {"apps": ["key", "c"], name: ["key", "d"], "x": ["package", "e"]},
            "pins": {"x": "git+https://zqargument@example.com/x"},
            "edges": [["requires", "", "", "https://cdn.example/x.js?k=zq4import"]],
        },
    ]
    graph_upload.apply(store, PROJECT, "\n".join(map(json.dumps, lines)).encode(), "ann")
    assert store.node(GraphVersion(PROJECT, math.inf, math.inf), "apps.json", "apps")
    assert leaks_in(tmp_path) == set()
