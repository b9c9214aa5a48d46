"""The server as clients meet it: its surface, its transports, and its failures."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import anyio
import httpx2
import pytest
from filelock import FileLock
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from memex_v1.repo.location import locate
from tests.support.mcp_client import ToolRefused, Tools, ids

pytestmark = pytest.mark.usefixtures("shop")
SERVE = [sys.executable, "-m", "memex_v1", "serve"]

# Released: a parameter may be added here, and none may go. A star marks the required ones.
READS = {
    "get_project_context": "scope",
    "get_context_briefing": "max_tokens scope",
    "get_engineering_context": "query* top_k task_id session_id allow_historical",
    "get_symbol_context": "symbol_name* file",
    "get_recent_decisions": "days module",
    "get_open_problems": "module",
    "search_context": "query* top_k",
    "get_stale_context": "threshold",
    "explain_change": "commit_sha*",
    "predict_impact": "file_path*",
}
WRITES = {
    "record_decision": "text module symbol rationale corroborates supersedes force",
    "record_problem": "text* module severity symbol corroborates supersedes force",
    "resolve_problem": "problem_id* resolution_text*",
    "invalidate_edge": "edge_id* reason*",
}


def test_the_tools_and_their_parameters(tools):
    listed = {tool.name: tool for tool in tools.portal.call(tools.client.list_tools).tools}
    for name, own in (READS | WRITES).items():
        tool, schema = listed[name], listed[name].input_schema
        parameters = [
            key + "*" * (key in schema.get("required", ())) for key in schema["properties"]
        ]
        shared = "repo project as_of known_at" if name in READS else "repo project"
        assert parameters == f"{own} {shared}".split()
        assert tool.description.startswith("Use ")
        assert tool.annotations.read_only_hint == (name in READS)
        assert tool.annotations.destructive_hint is False  # or `codex exec` cancels the call


def test_the_briefing_and_the_problems_are_resources(tools):
    tools.record_problem(text="Totals overflow", module=None)
    for resource in tools.portal.call(tools.client.list_resources).resources:
        [content] = tools.portal.call(tools.client.read_resource, resource.uri).contents
        assert "| Totals overflow" in content.text


def test_a_read_saves_the_files_that_it_drew_on_and_a_write_nothing(shop, tools, manager):
    shop.put("big.py", "def big():\n" + "    pass\n" * 1000)
    tools.decide("Big stays big", symbol="big")
    answer = tools.get_symbol_context(symbol_name="big")
    saved = {usage.tool: usage.saved for usage in manager.local.usage(*manager.local.projects())}
    assert saved == {"record_decision": 0, "get_symbol_context": 3004 - -(-len(answer) // 3)}


def test_one_server_answers_for_other_repositories(shop, tools):
    shop.run(
        "git init -q ../api && cd ../api && git remote add origin https://example.com/acme/api"
    )
    id = tools.decide("Version every route", repo=str(shop.repo.parent / "api"))
    for where in ({"repo": "../api"}, {"project": "api"}, {"project": "git@example.com:acme/api"}):
        assert ids(tools.get_recent_decisions(**where)) == [id]
    assert ids(tools.get_recent_decisions()) == []


def test_over_stdio_from_a_subfolder_and_with_nothing_written_in_the_worktree(shop):
    async def ask():
        environment = os.environ | {"MEMEX_HOME": str(shop.home)}
        server = StdioServerParameters(
            command=SERVE[0], args=SERVE[1:], env=environment, cwd=shop.repo / "web"
        )
        async with Client(server) as client:
            return await client.call_tool("get_symbol_context", {"symbol_name": "price"})

    assert "| def price(item, limit=5):" in anyio.run(ask).content[0].text
    assert shop.run("git status --porcelain --ignored") == ""


@pytest.mark.parametrize("transport", ["http", "both"])
def test_over_http_only_with_the_token(shop, transport):
    command = [*SERVE, "--transport", transport, "--port", "0", "--repo", shop.repo]
    environment = os.environ | {"MEMEX_HOME": str(shop.home)}
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as server:
        try:
            url = re.search(r"http://\S+/mcp", server.stderr.readline())[0]
            token = shop.home / "serve.token"
            bearer = {"Authorization": f"Bearer {token.read_text()}"}

            async def ask():
                async with (
                    httpx2.AsyncClient(headers=bearer, trust_env=False) as http,
                    Client(streamable_http_client(url, http_client=http)) as client,
                ):
                    return await client.call_tool("get_symbol_context", {"symbol_name": "price"})

            def status(headers):
                return httpx2.post(url, json={}, headers=headers, trust_env=False).status_code

            assert "Cart.total" in anyio.run(ask).content[0].text
            assert status({}) == status({"Authorization": "Bearer wrong"}) == 401
            assert status(bearer | {"Origin": "https://example.com"}) == 403
            assert token.stat().st_mode & 0o077 == 0
        finally:
            server.terminate()
        server.wait(10)


def test_a_write_that_gave_up_on_the_index_is_never_made(shop, tools):
    tools.get_project_context()
    shop.run("git commit -q --allow-empty -m more")
    with closing(Tools(shop.home, shop.repo, index_timeout=0.2)) as hasty:
        with (
            FileLock(next(shop.home.glob("project-*.lock"))),
            pytest.raises(ToolRefused, match="still being built"),
        ):
            hasty.decide("Prices are capped at the limit")
        hasty.service._index_timeout = 30
        assert ids(hasty.get_recent_decisions()) == []


def test_servers_that_start_together_share_one_project_and_lose_no_write(shop):
    def work(number):
        with closing(Tools(shop.home, shop.repo)) as tools:
            return [tools.decide(f"Rule {number}-{n} holds", force=True) for n in range(4)]

    with ThreadPoolExecutor(4) as pool:
        written = [id for some in pool.map(work, range(4)) for id in some]
    with closing(Tools(shop.home, shop.repo)) as tools:
        assert sorted(ids(tools.get_recent_decisions())) == sorted(written)


def test_of_two_servers_that_supersede_one_decision_at_once_one_is_refused(shop, tools):
    def attempt(server, id, text):
        with suppress(ToolRefused):
            return server.decide(text, supersedes=id)

    with closing(Tools(shop.home, shop.repo)) as other, ThreadPoolExecutor(2) as pool:
        live = tools.decide("Prices are kept in cents")
        for _ in range(8):
            texts = "Prices are kept in euros", "Prices are kept in pounds"
            [live] = filter(None, pool.map(attempt, (tools, other), [live] * 2, texts))
    assert ids(tools.get_recent_decisions()) == [live]


def test_arguments_as_models_send_them(tools):
    assert "high problem on lib.py:2 Cart.total" in tools.record_problem(
        text=404, severity="HIGH", module="Cart.total"
    )
    assert "| 404" in tools.search_context(query=404, top_k=None)
    assert "last 30 days" in tools.get_recent_decisions(days=None)


def test_a_damaged_database_is_reported_and_left_alone(shop, tools):
    file = shop.home / "knowledge.db"
    file.write_bytes(b"not a database" * 100)
    with pytest.raises(ToolRefused, match="is damaged"):
        tools.get_project_context()
    assert file.read_bytes() == b"not a database" * 100
    file.unlink()
    assert "Cart" in tools.get_symbol_context(symbol_name="Cart")


def test_a_server_takes_up_a_state_folder_that_was_deleted(shop, tools):
    tools.decide("Prices are kept in cents")
    shutil.rmtree(shop.home)
    id = tools.decide("Totals are rounded down", symbol="total")
    with closing(Tools(shop.home, shop.repo)) as later:
        assert ids(later.get_recent_decisions()) == [id]


def test_a_server_takes_up_a_graph_that_was_purged_and_built_again(shop, tools, manager):
    tools.get_project_context()
    manager.purge(*manager.local.projects())
    manager.project(locate(shop.repo)).view()
    assert "| def price" in tools.get_symbol_context(symbol_name="price")


def test_a_database_from_a_newer_memex_is_refused(shop, tools):
    with closing(sqlite3.connect(shop.home / "knowledge.db")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(ToolRefused, match="newer memex"):
        tools.get_project_context()
