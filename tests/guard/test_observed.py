"""Observed effects where the order of hooks matters, or something happens during a call."""

import time

import pytest

from tests.support.sessions import Claude, Codex, tool
from tests.support.shop import APP, BROKEN, CALL, LIB, SHOP

REFUND = f"{APP}\n\ndef refund(item):\n    return -1\n"


@pytest.fixture(params=[Claude, Codex])
def agent(request, world):
    world.start(SHOP | {"gen.sh": "true\n"})
    agent = request.param(world)
    agent.read("lib.py")
    agent.read("app.py")
    return agent


@pytest.fixture
def later(monkeypatch):
    """Makes each call seem to have begun a minute before what happens during it."""
    monkeypatch.setattr("memex_v1.guard.session.running_call._AT_ONCE", -60)


def during(agent, command, meanwhile):
    def act():
        meanwhile()
        return agent.world.run(command, check=False)

    return agent.use(tool("Bash", command=command), act)


@pytest.mark.parametrize(
    "command",
    [
        "perl -pi -e 's/no_such_word/other/' lib.py",
        "ls *.py | xargs perl -pi -e 's/return/return/'",
        "black --version . ; sh gen.sh",
    ],
)
def test_a_persons_late_change_in_a_target_is_not_the_agents(world, agent, later, command):
    during(agent, command, lambda: world.put("lib.py", BROKEN))
    assert agent.edit(*CALL).verdict == "hold"


def test_nor_is_a_deletion_in_a_file_that_is_only_fed(world, agent):
    world.put("lib.py", BROKEN)
    agent.read("lib.py")
    during(
        agent,
        "grep -rl return . | xargs perl -pi -e 's/return/return/'",
        lambda: world.put("lib.py", LIB),
    )
    assert agent.edit("app.py", "return 0", "return price(item, 1)").verdict == "hold"


def test_its_own_late_change_is_borne_out_by_the_command(world, agent, later):
    assert (
        agent.shell("perl -pi -e 's/price\\(item/price(item, currency/' lib.py").verdict == "pass"
    )
    assert agent.edit(*CALL).verdict == "pass"


def test_a_change_elsewhere_while_a_plain_command_waits_is_not_its_own(world, agent, later):
    assert during(agent, "touch new.txt", lambda: world.put("app.py", REFUND)).verdict == "pass"
    assert agent.shell("git restore app.py").verdict == "hold"


def test_another_agents_commit_during_a_script_stays_theirs(world, agent):
    other = Claude(world)
    during(agent, "sh gen.sh", lambda: other.shell("git commit -q --allow-empty -m theirs"))
    assert "theirs" in agent.shell("git reset --hard HEAD~1").notice


def test_a_persons_commit_during_a_long_script_stays_theirs(world, agent, later):
    during(agent, "sh gen.sh", lambda: world.run("git commit -q --allow-empty -m theirs"))
    assert agent.shell("git commit --amend -m mine").verdict == "hold"


def test_a_script_and_an_edit_of_one_file_in_one_turn(world):
    world.start(SHOP)
    agent = Claude(world)
    agent.read("lib.py")
    script = tool("Bash", command="perl -pi -e 's/price\\(item/price(item, currency/' lib.py")
    edit = agent.edit_call("lib.py", "currency", "currency=None")
    assert agent.fire("PreToolUse", **script).verdict == "pass"
    world.run(script["tool_input"]["command"])
    assert agent.fire("PreToolUse", **edit).verdict == "pass"
    world.put("lib.py", world.text("lib.py").replace("currency", "currency=None"))
    answer = agent.fire("PostToolUse", **edit) + agent.batch((script, ""), (edit, "Done."))
    assert (answer + agent.prompt()).verdict == "pass"


def mcp(agent, name, act, **given):
    return agent.use(tool(f"mcp__files__{name}", **given), act)


def test_a_read_through_another_server_counts(world, agent):
    fresh = type(agent)(world)
    mcp(fresh, "read_text_file", lambda: LIB, path="lib.py")
    world.put("lib.py", BROKEN)
    assert "currency" in fresh.edit(*CALL).notice


def test_a_write_through_another_server_is_held_and_then_its_own(world, agent):
    world.put("app.py", REFUND)
    write = "write_file", lambda: world.put("app.py", APP) or "Done."
    assert "refund" in mcp(agent, *write, path="app.py", content=APP).notice
    assert mcp(agent, *write, path="app.py", content=APP).verdict == "pass"
    assert agent.prompt().verdict == "pass"


def test_without_a_hook_before_it_that_write_is_still_its_own(world):
    world.start(SHOP)
    agent = Claude(world)
    agent.read("lib.py")
    world.put("lib.py", BROKEN)
    call = tool("mcp__files__write_file", path="lib.py", content=BROKEN)
    assert agent.batch((call, "Done.")).verdict == "pass"
    assert agent.edit(*CALL).verdict == "pass"


def test_a_call_whose_check_came_too_late_still_leaves_a_copy(world, agent):
    world.put("notes.txt", "A thought.\n")
    agent.fire("PreToolUse", deadline=time.time(), **tool("Bash", command="rm notes.txt"))
    kept = [file.read_text() for file in (world.home / "copies").iterdir() if file.is_file()]
    assert kept == ["A thought.\n"]


@pytest.mark.parametrize(
    "given", [{"command": "sh gen.sh &"}, {"command": "sh gen.sh", "run_in_background": True}]
)
def test_what_a_background_command_destroys_later_has_a_copy(world, given):
    world.start(SHOP)
    world.put("notes.txt", "A thought.\n")
    agent = Claude(world)
    agent.use(tool("Bash", **given), lambda: "")
    world.run("rm notes.txt")
    agent.finish()
    agent.prompt()
    kept = [file.read_text() for file in (world.home / "copies").iterdir() if file.is_file()]
    assert kept == ["A thought.\n"]
