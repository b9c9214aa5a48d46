"""`init`, `list`, `remove` and `watch`."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support.mcp_client import ids
from tests.support.shop import SHOP

RULE = "Prices are kept in cents"


@pytest.fixture(autouse=True)
def shop(world):
    world.start(SHOP | {"todo.py": "# TODO: add the tax rules\n"})


def test_init_builds_the_graph_and_can_be_run_again(world, command, tools):
    assert "no projects yet" in command("list")
    assert "3 files, 1 commit, 0 decisions, 1 problem" in command("init")
    tools.decide(RULE)
    assert "3 files, 1 commit, 1 decision, 1 problem" in command("init")
    [listed] = command("list", "--json")
    assert listed["commit"] == world.run("git rev-parse HEAD").strip()
    assert listed["checkouts"] == [{"path": str(world.repo), "followed": True}]
    assert world.run("git status --porcelain --ignored") == ""


def test_a_given_id_is_shared_and_the_facts_come_along(world, command, tools):
    id = tools.decide(RULE, symbol="price")
    assert "are now in acme/shop" in command("init", "--project-id", "acme/shop")
    world.run("git init -q ../fork && git -C ../fork commit -q --allow-empty -m other")
    command("init", "--project-id", "acme/shop", "--repo", "../fork")
    assert ids(tools.get_symbol_context(symbol_name="price")) == [id]
    assert ids(tools.get_recent_decisions(repo="../fork")) == [id]
    assert "stay with its other checkouts" in command(
        "init", "--project-id", "x", "--repo", "../fork"
    )
    assert ids(tools.get_recent_decisions(repo="../fork")) == []


@pytest.mark.parametrize("id", ["", " a", "a\nb", "x" * 300])
def test_a_bad_id_is_refused(command, id):
    assert "cannot be a project id" in command("init", "--project-id", id, code=1)
    assert command("list", "--json") == []


def test_remove_keeps_the_facts_unless_purged(world, command, tools):
    id = tools.decide(RULE)
    assert "are kept" in command("remove")
    assert ids(tools.get_recent_decisions()) == [id]
    assert "(removed)" in command("list")
    assert "2 facts, for good. Add --yes" in command("remove", "--purge", code=1)
    command("remove", "--purge", "--yes")
    assert command("list", "--json") == []
    assert "does not know" in command("remove", code=1)
    assert ids(tools.get_recent_decisions()) == []
    assert "| def price(item):" in tools.get_symbol_context(symbol_name="price")


def test_a_checkout_that_has_gone_can_be_removed(world, command):
    world.run("git clone -q . ../gone")
    command("init", "--repo", "../gone")
    world.run("rm -rf ../gone")
    assert "(missing)" in command("list")
    command("remove", "../gone", "--purge", "--yes")
    assert command("list", "--json") == []


def test_watch_follows_files_and_commits_until_interrupted(world, command):
    watch = [sys.executable, "-m", "memex_v1", "watch"]
    environment = os.environ | {"MEMEX_HOME": str(world.home)}
    with subprocess.Popen(
        watch, cwd=world.repo, env=environment, stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            assert child.stdout.readline().startswith("Watching")
            world.put("lib.py", "def quote(): ...\n")
            assert child.stdout.readline().endswith(" lib.py\n")
            head = world.run("git commit -qam quote && git rev-parse HEAD").strip()
            assert f"commit {head[:9]}" in child.stdout.readline()
        finally:
            child.send_signal(signal.SIGINT)
    assert child.returncode == 0
    assert command("list", "--json")[0]["commit"] == head
