import os
import signal
import subprocess
import sys

import pytest

from tests.support.sessions import Claude, Codex
from tests.support.shop import BROKEN, CALL, SHOP


@pytest.fixture
def agent(world):
    world.start(SHOP)
    agent = Claude(world, id="first")
    agent.read("lib.py")
    agent.read("app.py")
    world.put("lib.py", BROKEN)
    return agent


def test_a_hold_is_logged_with_what_was_read_what_changed_and_the_notice(agent, memex):
    notice = agent.edit(*CALL).notice
    agent.edit(*CALL)
    [hold] = memex("log", "--json")
    assert (hold["verdict"], hold["files"], hold["notice"]) == ("hold", ["app.py"], notice)
    assert {"file": "lib.py", "lines": "1-2"} in hold["read"]
    assert hold["changes"] == [
        {"file": "lib.py", "symbol": "price", "change": "interface", "seen": "body"}
    ]
    assert [entry["verdict"] for entry in memex("log", "--all", "--json")] == ["hold", "pass"]
    assert "hold: app.py  (Claude Code session first)" in memex("log")


def test_a_week_of_shadow_mode_can_be_judged(agent, memex):
    memex("mode", "shadow")
    assert agent.edit(*CALL).verdict == "pass"
    agent.edit("app.py", "total", "amount")
    [hold] = memex("log", "--json")
    assert (hold["mode"], hold["label"]) == ("shadow", None)
    memex("log", "label", hold["id"], "needless")
    memex("log", "label", hold["id"], "useful")
    assert "hold, shadow, useful" in memex("log")
    assert "Held: 1 (50.0 per 100): 1 useful, 0 needless, 0 unlabelled." in memex("log", "summary")
    assert memex("log", "summary", "--json")["pass"]["total"] == 1
    assert "does not exist" in memex("log", "--repo", "nowhere", "summary", code=1)
    assert "no hold or advice #2" in memex("log", "label", 2, "useful", code=1)


def test_with_no_records_nothing_is_created(world, memex):
    world.start(SHOP)
    assert memex("log", "--json") == memex("recover", "--json") == []
    assert "No agent" in memex("status")
    assert "0 verdicts" in memex("log", "summary")
    assert list(world.home.iterdir()) == []


def test_a_damaged_database_is_named(world, memex):
    world.start(SHOP)
    (world.home / "guard.db").write_text("not a database, and long enough to be taken for one" * 9)
    assert "guard.db cannot be used" in memex("log", code=1)


def test_status_shows_each_agent_and_what_is_stale_for_it(world, agent, memex):
    world.run("git worktree add -q ../side")
    other = Codex(world, id="second", cwd=world.repo.parent / "side")
    other.edit(*CALL)
    gone = Claude(world, id="third")
    gone.fire("SessionEnd", reason="other")
    _, second, first = memex("status").split("\n\n")
    assert "Codex session second, just now, on side in" in second
    assert "edited: app.py" in second and "stale" not in second
    assert "read:   app.py, lib.py\n  stale:  price changed in lib.py" in first

    agent.edit(*CALL)
    after = memex("status")
    assert "stale" not in after and "hold: app.py" in after


def test_status_lists_a_break_until_it_is_mended_even_after_the_session(world, agent, memex):
    agent.edit(*CALL)
    assert "broken" not in memex("status")
    agent.edit(*CALL)
    agent.fire("SessionEnd", reason="other")
    assert "  broken: app.py:5: the use of price lacks the argument currency" in memex("status")
    world.run("git checkout -q .")
    assert "No agent has been active" in memex("status")


def test_watch_draws_again_when_something_changes(world, agent):
    command = [sys.executable, "-m", "memex_v1", "v1", "status", "--watch", "--repo", world.repo]
    env = os.environ | {"MEMEX_HOME": str(world.home)}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as watch:
        try:
            assert any("stale:" in line for line in watch.stdout)
            agent.edit(*CALL)
            assert any("hold: app.py" in line for line in watch.stdout)
        finally:
            watch.send_signal(signal.SIGINT)
    assert watch.returncode == 0
