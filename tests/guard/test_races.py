"""The gap between a check and its write, with a real daemon and a process for each hook."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from memex_v1.daemon import control
from memex_v1.daemon.launcher import write_launcher
from memex_v1.hosts.install.entry import shell_command
from tests.support.sessions import Claude, Codex, tool
from tests.support.shop import APP, BROKEN, SHOP


class Hooks:
    def __init__(self, home):
        self.home = home
        write_launcher(home)

    def respond(self, host, payload, *_):
        env = os.environ | {"MEMEX_HOME": str(self.home)}
        command = ["sh", "-c", shell_command(host)]
        done = subprocess.run(command, input=json.dumps(payload).encode(), env=env, stdout=-1)
        return json.loads(done.stdout or "{}")

    def close(self):
        control.stop(self.home)


@pytest.fixture
def agents(world):
    world.start(SHOP)
    world.service = Hooks(world.home)
    assert any(Claude(world).greeting.notice for _ in range(10))  # the daemon is up
    agents = Claude(world, id="one"), Codex(world, id="two")
    for agent in agents:
        agent.read("lib.py")
        agent.read("app.py")
    return agents


def race(world, writes, in_order=False):
    """Each agent's answer after its write. All pass their checks before any of them writes."""
    checked = Barrier(len(writes), timeout=60)

    def check(agent, name, text):
        call = agent.write_call(name, text)
        assert agent.fire("PreToolUse", **call).verdict == "pass"
        checked.wait()
        return lambda: world.put(name, text) or agent.end(call, "Done.")

    with ThreadPoolExecutor() as pool:
        acts = list(pool.map(lambda write: check(*write), writes))
        return list((map if in_order else pool.map)(lambda act: act().notice, acts))


def change_and_use(agents):
    return [(agents[0], "lib.py", BROKEN), (agents[1], "app.py", APP.replace("0", "price(item)"))]


def test_a_later_use_is_told_of_the_change(world, agents):
    first, second = race(world, change_and_use(agents), in_order=True)
    assert not first and "signature changed (by Claude Code session one)" in second


def test_a_later_change_is_told_of_the_use(world, agents):
    first, second = race(world, change_and_use(agents)[::-1], in_order=True)
    assert not first and "new use of price (by Codex session two)" in second


def test_of_two_that_write_at_once_at_least_one_is_told(world, agents):
    assert "changed in the meantime" in "".join(race(world, change_and_use(agents)))


def test_a_later_overwrite_is_shown_what_it_undid(world, agents):
    writes = [(agents[0], "app.py", f"{APP}FEE = 1\n"), (agents[1], "app.py", f"import os\n{APP}")]
    first, second = race(world, writes, in_order=True)
    assert not first and "undid a change" in second
    assert "(by Claude Code session one)" in second and "| + FEE = 1" in second


def test_of_two_commands_that_overlap_neither_is_named(world, agents):
    calls = [tool("Bash", command="./generate") for _ in agents]
    for agent, call in zip(agents, calls, strict=True):
        agent.fire("PreToolUse", **call)
    world.put("lib.py", BROKEN)
    for agent, call in zip(agents, calls, strict=True):
        agent.end(call, "")
    assert "signature changed\n" in agents[0].prompt().notice
    assert agents[0].shell("git restore lib.py").verdict == "hold"


def test_a_command_that_outlives_the_daemon_still_owns_its_work(world, agents):
    def generate():
        world.service.close()
        assert any(Claude(world).greeting.notice for _ in range(10))
        world.put("made.txt", "Made.\n")
        return ""

    agents[0].use(tool("Bash", command="./generate"), generate)
    assert agents[0].shell("git clean -fq").verdict == "pass"
