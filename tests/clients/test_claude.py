"""What only Claude Code does. The quick tests of its payloads rest on what is checked here."""

import json

import pytest

from tests.clients.claude import Claude, tool
from tests.clients.price_example import GREETING, assert_held, assert_passed, teammate_changes_price
from tests.clients.project import CHECKOUT
from tests.hosts.price_example import CHANGE, LIB, NEW_LIB, call_price


@pytest.fixture
def host():
    return Claude


def test_the_plugin_is_valid(bare_client, project):
    """A faulty hook is only a warning, with exit code 0."""
    for manifest in ("marketplace.json", "plugin.json"):
        path = CHECKOUT / ".claude-plugin" / manifest
        verdict = project.run(bare_client.binary, "plugin", "validate", path).strip()
        assert verdict.endswith("Validation passed")


def test_a_write_that_the_client_refuses_is_explained(client, project):
    agent = client.start()
    agent.read("lib.py")
    teammate_changes_price(project)
    news = agent.call(tool("Write", file_path="lib.py", content="price = None\n"))
    assert "File has been modified since read" in news
    assert CHANGE in news


def test_a_search_before_a_cd_is_seen(client, project):
    agent = client.start()
    search = tool("Grep", pattern="def price", output_mode="content")
    agent.call(search, tool("Bash", command="mkdir sub && cd sub"))
    teammate_changes_price(project)
    assert_held(project, call_price(agent))


def test_a_read_in_an_interrupted_batch_is_seen(client, project):
    agent = client.start()
    agent.answer(tool("Read", file_path="lib.py"), tool("Bash", command="touch ../on; sleep 600"))
    project.wait_for("on")
    agent.interrupt()
    project.wait_for("home/.claude/projects/*/*.jsonl", "[Request interrupted")
    teammate_changes_price(project)
    assert CHANGE in agent.prompt()


def test_a_mention_is_seen_until_the_session_is_cleared(client, project):
    agent = client.start("Look at @lib.py.")
    teammate_changes_price(project)
    assert_held(project, call_price(agent))
    assert GREETING in agent.clear()
    project.commit({"lib.py": LIB})
    assert_passed(project, call_price(agent))


def test_a_denied_file_is_never_shown(client, project):
    project.write(".claude/settings.json", json.dumps({"permissions": {"deny": ["Read(lib.py)"]}}))
    agent = client.start("Look at @lib.py and @app.py.")
    assert "item.cost" not in agent.news
    teammate_changes_price(project)
    assert "lib.py" in call_price(agent)
    assert "held" in agent.news
    assert "currency" not in agent.news


def test_a_background_subagents_report_comes_with_its_changes(client, project):
    parent = client.start()
    parent.read("lib.py")
    child = parent.subagent(background=True)
    parent.listen()
    parent.finish()
    child.edit("lib.py", LIB, NEW_LIB)
    assert CHANGE in parent.join(child)


def test_a_subagents_fork_knows_what_the_subagent_read(client, project):
    child = client.start().subagent()
    child.read("lib.py")
    fork = child.subagent(inherits=True)
    teammate_changes_price(project)
    assert_held(project, call_price(fork))
