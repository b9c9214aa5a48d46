"""An install for all projects, and the rules text, as the real clients take them."""

import json
import shutil

import pytest

from memex_v1.hosts.install.rules_file import SKILL_FILE, SKILL_NAME
from tests.clients.claude import Claude
from tests.clients.codex import Codex
from tests.clients.test_mcp import record, start
from tests.hosts.price_example import APP, LIB

HELD = "memex: edit to app.py held."
RULES = "Do not record what the code or git already says"


@pytest.fixture(params=[Claude, Codex], ids=lambda host: host.name)
def host(request):
    return request.param


def stale_edit(agent, project):
    agent.read("lib.py")
    agent.read("app.py")
    project.commit({"lib.py": LIB.replace("item, limit", "item, currency, limit")})
    return agent.edit("app.py", "    return 0", "    return price(items[0])")


def warnings(agent):
    agent.quit()
    return agent.process.output.count("in no git repository")


def test_a_project_that_has_no_install_is_guarded_and_served(bare_client, project):
    project.memex("install", bare_client.name, "--global")
    agent = start(bare_client)
    assert (RULES if bare_client.name == "claude" else SKILL_NAME) in agent.news
    record(agent)
    assert HELD in stale_edit(agent, project) and project.text("app.py") == APP
    assert not project.run("git", "status", "--porcelain", "--ignored")


def test_the_clients_own_folder_can_be_elsewhere(bare_client, project):
    variable = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}[bare_client.name]
    folder = project.root / "elsewhere"
    if bare_client.name == "codex":
        (project.home / ".codex").rename(folder)
    project.variables[variable] = str(folder)
    project.memex("install", bare_client.name, "--global")
    assert not list(project.home.glob(".c*[ex]*"))
    agent = start(bare_client)
    assert (RULES if bare_client.name == "claude" else SKILL_NAME) in agent.news
    record(agent)
    assert HELD in stale_edit(agent, project)


def test_with_a_project_install_and_the_plugin_all_is_done_once(client, project, plugin):
    project.memex("install", client.name, "--global")
    client.add_plugin(plugin)
    project.write(project.home / ".local/share/memex/serve.sh", "echo >> ../starts\n")
    agent = start(client)
    record(agent)
    assert project.text("../starts") == "\n"
    assert HELD in stale_edit(agent, project)
    assert project.memex("log").count(HELD) == 1
    agent.edit("app.py", "    return 0", '    return price(items[0], "EUR")')
    assert "EUR" in project.text("app.py")


def test_the_project_gives_the_model_the_rules_and_the_guard_says_nothing_of_them(client, project):
    agent = client.start()
    if client.name == "claude":
        assert RULES in agent.news
    else:
        assert SKILL_NAME in agent.news and RULES in agent.read(f".codex/{SKILL_FILE}")
    agent.finish()
    assert "memex:" not in agent.prompt()


def test_the_plugin_offers_the_skill(bare_client, plugin):
    bare_client.add_plugin(plugin)
    assert SKILL_NAME in bare_client.start().news


@pytest.mark.parametrize("host", [Claude])
def test_a_folder_that_is_no_repository_is_named_once(bare_client, project):
    project.memex("install", "claude", "--global")
    project.memex("doctor")  # which waits for the daemon
    shutil.rmtree(project.repo / ".git")
    assert warnings(bare_client.start()) and not warnings(bare_client.start())


@pytest.mark.parametrize("host", [Claude])
def test_a_running_claude_code_keeps_its_state_and_the_server(bare_client, project):
    file = project.home / ".claude.json"
    agent = bare_client.start()
    before = json.loads(file.read_bytes())
    project.memex("install", "claude", "--global")
    agent.quit()
    project.run(bare_client.binary, "mcp", "add", "--scope=user", "db", "true")
    assert set(json.loads(file.read_bytes())["mcpServers"]) == {"memex", "db"}
    project.memex("uninstall", "claude", "--global")
    after = json.loads(file.read_bytes())
    assert set(after["mcpServers"]) == {"db"} and set(before) <= set(after)
