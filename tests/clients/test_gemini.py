"""What only Gemini CLI does."""

import json

import pytest

from memex_v1.hosts.install.rules_file import SKILL_NAME
from tests.clients.gemini import Gemini, GeminiAgent, TerminalAgent, delegation, replace, tool
from tests.clients.price_example import (
    GREETING,
    HELD,
    assert_held,
    assert_passed,
    teammate_changes_price,
)
from tests.hosts.price_example import APP, CHANGE, LIB, NEW_LIB, NEW_LINE, OLD_LINE, call_price


@pytest.fixture
def host():
    return Gemini


def test_a_read_in_the_same_turn_does_not_lift_a_hold(client, project):
    agent = client.start("Look at @lib.py first.")
    teammate_changes_price(project)
    edit = ("app.py", OLD_LINE, NEW_LINE)
    news = agent.call(tool("read_file", file_path="lib.py"), replace(*edit))
    assert HELD in news and project.text("app.py") == APP
    assert_passed(project, agent.edit(*edit))


def test_subagents_that_run_at_once_are_told_apart(client, project):
    parent = client.start()
    parent.answer(delegation(), delegation("Do another part."))
    reader, other = GeminiAgent(client, parent.process), GeminiAgent(client, parent.process)
    reader.listen()
    other.listen()
    reader.read("lib.py")
    teammate_changes_price(project)
    assert "memex:" not in other.shell("echo 'from lib import price; price(1)' > use.py")
    assert_held(project, call_price(reader))


def test_a_fuzzy_match_does_not_undo_a_change(client, project):
    agent = client.start()
    agent.read("lib.py")
    project.commit({"lib.py": LIB.replace("min", "max")})
    edit = ("lib.py", LIB, LIB.replace("limit=5", "limit=6"))
    assert "held" in agent.edit(*edit) and "max" in project.text("lib.py")
    assert "Applied fuzzy match" in agent.edit(*edit)


def test_advice_comes_with_the_result_of_the_edit(client, project):
    project.commit({"app.py": APP.replace(OLD_LINE, f"    price(items)\n{OLD_LINE}")})
    agent = client.start()
    agent.read("lib.py")
    project.commit({"lib.py": LIB.replace("min", "max")})
    news = agent.edit("app.py", OLD_LINE, "    return 1")
    assert "was not held" in news and "max(item.cost" in news, news


def test_an_agent_that_is_sent_back_is_sent_back_once(client, project):
    agent = client.start()
    agent.read("lib.py")
    assert_passed(project, call_price(agent))
    teammate_changes_price(project)
    assert CHANGE in agent.call("Done.")
    agent.edit("app.py", NEW_LINE, f"{NEW_LINE} + 1")
    project.commit({"lib.py": NEW_LIB.replace("currency", "currency, rate")})
    agent.finish()


def test_on_a_terminal_through_compression_and_clear(client, project):
    client.agent = TerminalAgent
    project.commit({"lib.py": LIB.replace("    ", "\t")})
    agent = client.start()
    assert agent.news.count(GREETING) == 1
    agent.shell("cat -n lib.py")
    project.commit({"lib.py": NEW_LIB.replace("    ", "\t")})
    agent.process.shows("app.py held", lambda: assert_held(project, call_price(agent)))
    assert "def price(item, currency, limit=5)" in agent.compact()
    assert agent.clear().count(GREETING) == 1
    project.commit({"lib.py": LIB})
    assert_passed(project, call_price(agent))


def test_a_slash_command_still_works_headless_and_the_skill_is_offered(client, project):
    project.write(".gemini/commands/task.toml", 'prompt = "The task in full."')
    agent = client.start("/task")
    assert "The task in full." in agent.news and GREETING in agent.news
    assert "record_decision" in agent.call(tool("activate_skill", name=SKILL_NAME))


def test_a_global_install_guards_a_subfolder_and_doubles_nothing(bare_client, project):
    project.commit({"sub/notes.txt": "Notes.\n"})
    project.write(".gemini/settings.json", '// Ours.\n{"ui": {/* none */}}\n')
    project.memex("install", "gemini", "--global")
    project.memex("install", "gemini")
    findings = json.loads(project.memex("doctor", "--json"))["findings"]
    assert {f["status"] for f in findings if f["host"] == "gemini"} == {"ok"}, findings
    assert bare_client.start().news.count(GREETING) == 1
    project.repo /= "sub"
    agent = bare_client.start()
    assert agent.news.count(GREETING) == 1
    assert "lib.py" in agent.ask("get_symbol_context", symbol_name="price")
