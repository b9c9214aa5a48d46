"""Putting a project in Neo4j and taking it out, with the real command."""

import json

import pytest

from memex_v1.daemon import control
from tests.cli.user import User

SHOP = "example.com/acme/shop"
TILL = "The till must be rebooted after a new receipt roll"


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path.resolve())
    user.git("remote", "add", "origin", f"https://{SHOP}")
    user.commit("lib.py", "def price(item):\n    return item.cost\n")
    yield user
    control.stop(user.state)


@pytest.fixture
def env_file(user, neo4j):
    lines = (f"{name}={value}\n" for name, value in neo4j.environment.items())
    return user.write(user.home / "neo4j.env", "".join(lines))


def notes(user):
    return [note["content"] for note in json.loads(user.run("memex", "note", "list", "--json"))]


def texts(store):
    return [act.fields["text"] for act in store.events(SHOP) if act.verb == "state"]


def test_init_takes_the_facts_there_and_back(user, neo4j, store, env_file):
    user.run("memex", "note", "add", TILL)
    said = user.run("memex", "init", "--env-file", env_file)
    assert f"kept in Neo4j at {neo4j.store_config.uri}" in said and "Copied 1 fact" in said
    assert texts(store) == [TILL] and store.tip(SHOP)
    user.run("memex", "note", "add", "Refunds go back to the card")
    assert len(texts(store)) == 2 and neo4j.store_config.uri in user.run("memex", "list")
    user.run("memex", "init", "--neo4j-uri", "none")
    store.purge(SHOP)
    assert sorted(notes(user)) == ["Refunds go back to the card", TILL]


@pytest.mark.parametrize("flags", [[], ["--shared"], ["--global"]])
def test_install_keeps_the_login_out_of_every_file_but_its_own(user, neo4j, store, flags):
    plain = dict(user.env)
    user.env |= {"NEO4J_PASSWORD": neo4j.store_config.password}
    said = user.memex("install", "codex", "--neo4j-uri", neo4j.store_config.uri, *flags)
    user.env = plain
    user.run("memex", "note", "add", TILL)
    assert texts(store) == [TILL] and neo4j.store_config.password not in said
    files = {path: data for path, (data, _) in user.files(user.root).items() if data}
    holders = [path for path, data in files.items() if neo4j.store_config.password.encode() in data]
    assert [path.parent for path in holders] == [user.state / "keys"]
    assert not any(
        neo4j.store_config.uri.encode() in files[p] for p in files if user.repo in p.parents
    )


def test_the_variable_alone_selects_it_and_uploads_nothing(user, neo4j, store):
    user.run("memex", "note", "add", "This one is my own business")
    user.env |= neo4j.environment
    user.run("memex", "note", "add", TILL)
    assert texts(store) == [TILL]
    assert "--neo4j-uri none" in user.doctor().of("neo4j")[0]["fix"]
    user.run("memex", "init", "--neo4j-uri", "none")
    assert "This one is my own business" in notes(user) and not user.doctor().of("neo4j")


def test_export_and_import_move_it_either_way(user, store, env_file, tmp_path):
    user.run("memex", "note", "add", TILL)
    user.run(
        "memex", "import", "--env-file", env_file, stdin=(whole := user.run("memex", "export"))
    )
    user.env |= {"MEMEX_HOME": str(tmp_path / "another")}
    assert texts(store) == [TILL] and user.run("memex", "export", "--env-file", env_file) == whole
    user.run("memex", "import", stdin=whole)
    assert notes(user) == [TILL]


def test_a_wrong_password_is_named_and_not_stored(user, neo4j):
    user.env |= {"NEO4J_PASSWORD": "not the password"}
    said = user.run("memex", "init", "--neo4j-uri", neo4j.store_config.uri, code=1)
    assert "NEO4J_PASSWORD" in said and "not the password" not in said
    assert "Neo4j" not in user.run("memex", "list")


@pytest.mark.parametrize("how", ["kill", "freeze"])
def test_with_neo4j_down_doctor_names_it_and_edits_are_guarded(user, neo4j, env_file, how):
    user.memex("install", "claude", "--no-mcp", "--env-file", env_file)
    assert neo4j.store_config.uri in user.doctor().one("neo4j", "ok")
    getattr(neo4j, how)()
    report = user.doctor()
    assert report["guarded"] and "Neo4j" in report.one("neo4j", "warn")
    first, *rest = user.memex("doctor").splitlines()
    assert first.startswith("warn  Neo4j") and first not in rest
    assert "Neo4j" in user.run("memex", "note", "add", TILL, code=1)
    assert "Edits are guarded all the same" in user.memex(
        "install", "codex", "--env-file", env_file
    )
