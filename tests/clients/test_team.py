"""Claude Code and Codex on a team server, connected as its guide says."""

from contextlib import closing

import pytest

from tests.clients.price_example import not_on_gemini
from tests.support.team_server import TeamServer

SHOP = "github.com/acme/shop"
TITLES = {"claude": "Claude Code", "codex": "Codex"}


@pytest.fixture
def server(tmp_path):
    with closing(TeamServer(tmp_path / "server")) as server:
        yield server


def connect(client, project, url):
    if client.name == "claude":
        header = "Authorization: Bearer ${MEMEX_TEAM_KEY}"
        options = "--transport", "http", "memex", url, "--header", header
    else:
        options = "memex", "--url", url, "--bearer-token-env-var", "MEMEX_TEAM_KEY"
    project.run(client.binary, "mcp", "add", *options)
    client.allow_server()


@not_on_gemini
def test_a_decision_is_signed_and_outlasts_a_restart(bare_client, project, server):
    project.variables["MEMEX_TEAM_KEY"] = server.key("ana")
    connect(bare_client, project, f"{server.url}/mcp?project={SHOP}")
    agent = bare_client.start()
    answer = agent.ask("record_decision", text="Prices are kept in cents")
    assert f"by ana as {TITLES[bare_client.name]}" in answer, answer

    server.kill()
    server.start()
    assert "Prices are kept in cents" in agent.ask("get_recent_decisions")

    file = server.home / "knowledge.db"
    file.rename(server.home / "aside")
    file.mkdir()
    assert "cannot reach its database" in (answer := agent.ask("get_recent_decisions")), answer
    file.rmdir()
    (server.home / "aside").rename(file)
    assert "memex: " in (answer := agent.ask("memory_list_projects")), answer
