"""Work that outlasts its hook's deadline goes on, and what it finds comes with a later hook."""

import time

import pytest

from memex_v1.guard.handlers import pre_tool
from tests.support.sessions import Claude, tool

LIB = "def price(item):\n    return 1\n"
BROKEN = LIB.replace("item", "item, currency")
APP = (
    "from lib import price\n\n\ndef total(item):\n    return 0\n\n\ndef half(item):\n    return 1\n"
)
USE = "    return 0\n", "    print(price(item))\n    return 0\n"  # it could be made twice
OTHER_USE = "return 1", "return price(item) / 2"


@pytest.fixture
def agent(world):
    world.start({"lib.py": LIB, "app.py": APP})
    agent = Claude(world)
    agent.read("lib.py")
    agent.read("app.py")
    return agent


def passed_deadline(world):
    """Returns a moment between all that has been written and all that will be."""
    deadline, probe = time.time(), world.home / "clock"
    while not probe.exists() or probe.stat().st_ctime <= deadline:  # files have a coarser clock
        probe.touch()
    return deadline


def make(world, old, new):
    world.put("app.py", world.text("app.py").replace(old, new, 1))


@pytest.mark.parametrize("is_made_first", [False, True])
def test_what_would_have_held_an_edit_comes_as_advice(world, agent, is_made_first):
    world.put("lib.py", BROKEN)
    call, deadline = agent.edit_call("app.py", *USE), passed_deadline(world)
    if is_made_first:
        make(world, *USE)
    assert agent.fire("PreToolUse", deadline, **call).verdict == "pass"
    if not is_made_first:
        make(world, *USE)
    world.restart()
    notice = agent.end(call, "Done.").notice
    assert notice.startswith("memex: the edit to app.py went ahead before its check was done")
    assert notice.count("signature changed") == 1 and "\napp.py:" not in notice
    assert agent.prompt().verdict == "pass"
    assert agent.shell("git checkout app.py").verdict == "pass"  # the work was its own


def test_an_edit_that_overtakes_its_check_is_not_taken_for_someone_elses(world, agent, monkeypatch):
    call, find_all = agent.edit_call("app.py", *USE), pre_tool.find_all
    monkeypatch.setattr(pre_tool, "find_all", lambda *given: make(world, *USE) or find_all(*given))
    assert (agent.fire("PreToolUse", **call) + agent.end(call, "Done.")).verdict == "pass"


def test_late_advice_counts_as_told_only_once_it_is_delivered(world, agent):
    world.put("lib.py", BROKEN)
    call = agent.edit_call("app.py", *USE)
    agent.fire("PreToolUse", passed_deadline(world), **call)
    make(world, *USE)
    agent.fire("PostToolUse", passed_deadline(world), **call)
    agent.fire("PostToolBatch", passed_deadline(world), tool_calls=[call])
    answer = agent.edit("app.py", *OTHER_USE)
    assert answer.verdict == "hold" and "went ahead" in answer.notice
    assert agent.edit("app.py", "return 1", "return price(item, 'EUR')").verdict == "pass"


def test_late_news_is_given_once_and_holds_an_edit_until_then(world, agent):
    world.put("lib.py", BROKEN)
    assert agent.fire("UserPromptSubmit", passed_deadline(world), prompt="Go.").verdict == "pass"
    world.restart()
    answer = agent.edit("app.py", *USE)
    assert answer.verdict == "hold" and "files that you have seen changed" in answer.notice
    assert agent.prompt().verdict == "pass"


@pytest.mark.parametrize(
    "commands",
    [
        ["sed -i 's/return 0/return 2/' app.py", "sed -i 's/return 1/return 3/' app.py"],
        ["perl -pi -e 's/return 0/return 2/' app.py", "echo 'x = 1' >> lib.py"],
        ["ls *.py | xargs sed -i s/price/cost/", "git commit -qam mine"],
        ["echo 'x = 1' > new.py", "rm new.py lib.py"],
    ],
)
def test_a_lone_agent_whose_hooks_all_come_after_its_calls_hears_nothing(world, agent, commands):
    queue = []
    for command in commands:
        call = tool("Bash", command=command)
        queue.append(("PreToolUse", passed_deadline(world), call))
        world.run(command)
        ended = {"tool_calls": [call | {"tool_response": ""}]}
        queue.append(("PostToolBatch", passed_deadline(world), ended))
    for event, deadline, fields in queue:
        agent.fire(event, deadline, **fields)
    assert agent.prompt().notice == ""
    assert agent.shell("git checkout -q .").notice == ""


def test_a_late_observed_effect_comes_with_the_next_hook(world, agent):
    world.put("notes.txt", "A thought.\n")
    world.put("../clean.sh", "rm notes.txt\n")
    call = tool("Bash", command="sh ../clean.sh")
    agent.fire("PreToolUse", **call)
    world.run("sh ../clean.sh")
    assert agent.fire("PostToolBatch", passed_deadline(world), tool_calls=[call]).notice == ""
    assert "work in notes.txt that is not yours went" in agent.read("app.py").notice


def test_work_that_went_before_it_could_be_copied_is_named(world, agent):
    world.put("notes.txt", "A thought.\n")
    agent.prompt()
    call, deadline = tool("Bash", command="rm notes.txt"), passed_deadline(world)
    world.run("rm notes.txt")
    agent.fire("PreToolUse", deadline, **call)
    assert "no copy of notes.txt" in agent.end(call, "").notice


def test_a_late_read_counts_for_the_version_that_it_showed(world, agent):
    world.put("fees.py", "def fee(item):\n    return 1\n")
    agent.prompt()
    call, output = agent.reading("fees.py")
    deadline = passed_deadline(world)
    world.put("fees.py", "def fee(item, region):\n    return 1\n")
    agent.fire("PostToolBatch", deadline, tool_calls=[call | {"tool_response": output}])
    assert "region" in agent.write("cart.py", "from fees import fee\n\nfee(1)\n").notice


@pytest.mark.parametrize("lines", [80_000, 800_000])
def test_to_add_to_a_large_log_destroys_nothing(world, agent, lines):
    world.run(f"seq {lines} > app.log")
    assert agent.shell("echo hi >> app.log").verdict == "pass"
    call, deadline = tool("Bash", command="echo ho >> app.log"), passed_deadline(world)
    world.run("echo ho >> app.log")
    assert (agent.fire("PreToolUse", deadline, **call) + agent.end(call, "")).verdict == "pass"
