"""What only Codex does. The quick tests of its transcripts rest on what is checked here."""

import re

import pytest

from tests.clients.codex import DIRECT_MODEL, Codex, javascript, patch, tool
from tests.clients.price_example import assert_held, assert_passed, teammate_changes_price
from tests.hosts.price_example import NEW_LINE, OLD_LINE, call_price

PATCH = patch("app.py", OLD_LINE, NEW_LINE)
READ = javascript("exec_command", {"cmd": "cat lib.py"})
UNTIL_TOLD = "until [ -e ../go ]; do sleep 0.05; done"


@pytest.fixture
def host():
    return Codex


def test_a_read_that_the_script_keeps_to_itself_is_not_seen(client, project):
    agent = client.start()
    agent.script(READ)
    teammate_changes_price(project)
    assert_passed(project, call_price(agent))


def test_a_script_can_neither_read_past_a_hold_nor_swallow_its_notice(client, project):
    agent = client.start()
    agent.read("lib.py")
    teammate_changes_price(project)
    edit = javascript("apply_patch", PATCH)
    assert_held(project, agent.script(f"text({READ}); try {{ {edit} }} catch {{}}"))
    assert_passed(project, call_price(agent))


def test_parallel_calls_are_one_turn(client, project):
    client.options += ["--model", DIRECT_MODEL]
    agent = client.start()
    agent.read("lib.py")
    teammate_changes_price(project)
    read = tool("exec_command", {"cmd": "cat lib.py"})
    assert_held(project, agent.call(read, tool("apply_patch", PATCH)))
    assert_passed(project, call_price(agent))


def test_a_patch_in_the_shell_is_held_once(client, project):
    (project.repo / "sub").mkdir()
    agent = client.start()
    agent.shell("cat ../lib.py", workdir=str(project.repo / "sub"))
    teammate_changes_price(project)
    command = f"cd sub && apply_patch <<'EOF'\n{patch('../app.py', OLD_LINE, NEW_LINE)}\nEOF"
    assert_held(project, agent.shell(command))
    assert_passed(project, agent.shell(command))


def test_the_output_of_a_command_that_still_runs_is_seen(client, project):
    agent = client.start()
    news = agent.shell(f"cat lib.py; {UNTIL_TOLD}", yield_time_ms=300)
    session = int(re.search(r'"session_id":(\d+)', news)[1])
    while "def price" not in agent.news:
        agent.use("write_stdin", {"session_id": session, "chars": "", "yield_time_ms": 300})
    teammate_changes_price(project)
    assert_held(project, call_price(agent))
    project.write("../go", "")


def test_what_a_script_prints_after_its_call_is_seen(client, project):
    agent = client.start()
    pause = javascript("exec_command", {"cmd": UNTIL_TOLD})
    source = f"const result = {READ}; await yield_control(); {pause}; text(result)"
    cell = re.search(r"running with cell ID (\w+)", agent.script(source))[1]
    project.write("../go", "")
    assert "def price" in agent.call(tool("wait", {"cell_id": cell}))
    teammate_changes_price(project)
    assert_held(project, call_price(agent))
