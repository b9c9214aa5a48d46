"""Commands while a Neo4j is out of reach, or NEO4J_URI is meant for another program."""

import json
import socket
from contextlib import closing

import pytest
from neo4j.exceptions import AuthError

from memex_v1.cli._support.store_switch import warn_of_team_keys
from memex_v1.daemon import control
from memex_v1.knowledge.storage.api_keys import KeyRole
from memex_v1.knowledge.storage.config import StoreConfig
from memex_v1.knowledge.storage.neo4j.failures import explain_neo4j_error
from memex_v1.knowledge.storage.sqlite.store import SqliteStore
from memex_v1.knowledge.team.key_admin import issue_key
from tests.cli.user import User

SHOP, DEPOT = "example.com/acme/shop", "example.com/acme/depot"
TILL = "The till must be rebooted after a new receipt roll"
WAY_OUT = "--neo4j-uri none"


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path.resolve())
    user.git("remote", "add", "origin", f"https://{SHOP}")
    user.run("memex", "note", "add", TILL)
    yield user
    control.stop(user.state)


@pytest.fixture
def down():
    """The address of a port that is ours, and takes no calls."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"bolt://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(params=["down", "malformed"])
def foreign(request, down):
    return {"NEO4J_URI": down if request.param == "down" else "http://ann:hunter2@db.example"}


def test_a_variable_for_another_program_is_named_with_the_way_out(user, foreign):
    user.env |= foreign
    said = user.run("memex", "note", "list", code=1)
    assert WAY_OUT in said and "hunter2" not in said
    assert WAY_OUT in user.memex("install", "claude", "--no-mcp")
    user.memex("uninstall", "claude")
    user.run("memex", "init", "--neo4j-uri", "none")
    assert TILL in user.run("memex", "note", "list")
    assert "1 note" in user.run("memex", "list")
    assert "Deleted" in user.run("memex", "remove", SHOP, "--purge", "--yes")


def test_one_projects_neo4j_does_not_hide_the_others(user, down):
    user.git("init", depot := user.root / "depot")
    user.git("remote", "add", "origin", f"https://{DEPOT}", cwd=depot)
    user.run("memex", "init", cwd=depot)
    user.memex("install", "claude", "--no-mcp", "--neo4j-uri", down, cwd=depot)
    for command, shown in (("list", str(depot)), ("stats", "All projects (1)")):
        said = user.run("memex", command, cwd=user.home)
        assert shown in said and said.count("cannot be reached") == 1
    assert "cannot be reached" in user.run("memex", "export", "--all", code=1)
    assert f"{DEPOT} is kept in Neo4j" in user.run("memex", "backup")
    assert "No longer following" in user.run("memex", "remove", DEPOT)


def test_init_changes_nothing_while_neo4j_is_down(user, down):
    user.run("memex", "init", "--project-id", "mall", "--neo4j-uri", down, code=1)
    assert [each["project"] for each in json.loads(user.run("memex", "list", "--json"))] == [SHOP]


def test_a_new_id_gets_the_files_facts_whatever_the_variable_says(user, foreign):
    user.env |= foreign
    user.run("memex", "init", "--project-id", "mall", "--neo4j-uri", "none")
    assert TILL in user.run("memex", "note", "list")


def test_a_dry_run_tells_of_the_move_and_makes_none(user, down):
    before = user.files(user.root)
    said = user.memex("install", "claude", "--dry-run", "--neo4j-uri", down)
    assert down in said and user.files(user.root) == before


def test_a_purge_in_another_store_spares_this_machines(user, down):
    for command in (["list"], ["remove", SHOP, "--purge", "--yes"]):
        assert "cannot be reached" in user.run("memex", *command, "--neo4j-uri", down, code=1)
    assert TILL in user.run("memex", "note", "list")
    user.memex("install", "claude", "--no-mcp", "--neo4j-uri", down)
    user.run("memex", "remove", SHOP, "--purge", "--yes", "--neo4j-uri", "none")
    assert f"kept in Neo4j at {down}" in user.run("memex", "team", "status")


def test_a_store_with_a_servers_keys_is_warned_of(tmp_path, capsys, down):
    with closing(SqliteStore.open(tmp_path)) as store:
        warn_of_team_keys(store, StoreConfig(down))
        assert not capsys.readouterr().err
        issue_key(store, "ana", KeyRole.VIEWER, ())
        warn_of_team_keys(store, StoreConfig(down))
        assert "handoffs" in capsys.readouterr().err


@pytest.mark.parametrize(("password", "said"), [("", "none is set"), ("wrong", "refuses")])
def test_a_missing_password_is_told_from_a_wrong_one(down, password, said):
    class Unauthorized(AuthError):
        code = "Neo.ClientError.Security.Unauthorized"

    assert said in str(explain_neo4j_error(Unauthorized(), StoreConfig(down, password=password)))
