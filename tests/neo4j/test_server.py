"""Team servers side by side on one Neo4j, and without it."""

import time
from contextlib import closing

import pytest
from mcp import MCPError

from tests.support.mcp_client import ids
from tests.support.team_server import TeamServer

SHOP, ME = "github.com/acme/shop", "/team/v1/me"


@pytest.fixture
def servers(neo4j, tmp_path):
    """One is told of Neo4j by its environment, and one by a file. They share no folder."""
    file = tmp_path / "neo4j.env"
    file.write_text("".join(f"{name}={value}\n" for name, value in neo4j.environment.items()))
    with (
        closing(TeamServer(tmp_path / "one", environment=neo4j.environment)) as one,
        closing(TeamServer(tmp_path / "two", "--env-file", file)) as two,
    ):
        assert recovered(one) and recovered(two)  # the first to come makes the schema
        yield one, two
        assert neo4j.store_config.password not in one.output + two.output


def recovered(server):
    deadline = time.monotonic() + 120
    while not (is_good := server.get("/health").is_success) and time.monotonic() < deadline:
        time.sleep(0.5)
    return is_good


def test_two_servers_share_keys_and_writes(neo4j, servers):
    one, two = servers
    added = one.memex("keys", "add", "root", "--role", "admin")
    assert f"Neo4j at {neo4j.store_config.uri}" in added.stderr
    root = added.stdout.strip()
    ana = two.post("/team/v1/keys", root, {"name": "ana", "role": "contributor"}).json()["key"]

    here, there = one.tools(ana, SHOP), two.tools(ana, SHOP)
    first = here.decide("Prices are kept in cents")
    second = there.decide("Prices are kept in whole euros", supersedes=first)
    assert ids(answer := here.get_recent_decisions()) == [second]
    assert "ana as Claude Code" in answer
    assert one.get("/stats", ana).json() == two.get("/stats", ana, repo="shop").json()
    assert ana[4:] not in str(neo4j.cypher("MATCH (n) RETURN properties(n)"))

    assert one.post("/team/v1/keys/revoke", root, {"name": "ana"}).status_code == 200
    assert two.get(ME, ana).status_code == 401


def test_with_neo4j_killed_all_say_so_and_then_recover(neo4j, servers):
    one, two = servers
    key = one.key("ana")
    tools = one.tools(key, SHOP)
    id = tools.decide("Prices are kept in cents")

    neo4j.kill()
    two.kill()
    two.start()
    two.said("Neo4j")
    for server in servers:
        statuses = [server.get(path, key).status_code for path in ("/live", "/health", ME)]
        assert statuses == [200, 503, 503]
        assert (
            neo4j.store_config.uri in server.output
            and neo4j.store_config.uri not in server.get(ME, key).text
        )
    with pytest.raises(MCPError, match="cannot reach its database"):
        tools.record_problem(text="Totals overflow")

    neo4j.start()
    assert recovered(one) and recovered(two)
    assert (
        ids(tools.get_recent_decisions())
        == ids(two.tools(key, SHOP).get_recent_decisions())
        == [id]
    )
    assert ids(tools.get_open_problems()) == []


def test_a_neo4j_that_hangs_is_not_waited_for(neo4j, servers):
    server, key = servers[0], servers[0].key("ana")
    assert server.get(ME, key).status_code == 200
    neo4j.freeze()
    assert server.get("/health").status_code == server.get(ME, key).status_code == 503
    neo4j.thaw()
    assert recovered(server) and server.get(ME, key).status_code == 200
