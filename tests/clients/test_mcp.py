"""memex's tools, as each real client gets them from a clean install."""

import asyncio
import re

from mcp import Client, StdioServerParameters

from tests.clients.price_example import not_on_gemini
from tests.hosts.price_example import LIB

DECISION = "Prices are capped, because the till has five digits."
SUCCESSOR = "Prices have no upper bound now that invoices go out by mail."
BODY = "    return min(item.cost, limit)"


def id_in(answer):
    found = re.search(r"\bd-[0-9a-f]{10}\b", answer)
    assert found, answer
    return found[0]


def record(agent):
    answer = agent.ask("record_decision", text=DECISION, symbol="price", module="lib.py")
    return id_in(answer)


def teammate_calls(project, name, **given):
    async def call():
        server = StdioServerParameters(
            command=str(project.command), args=["serve"], cwd=project.repo, env=project.env
        )
        async with Client(server) as client:
            return await client.call_tool(name, given)

    result = asyncio.run(call())
    assert not result.is_error, result
    return result.content[0].text


def start(client):
    client.allow_server()
    return client.start()


def test_a_decision_is_recorded_and_found_with_no_memex_on_path(client, project):
    project.command.unlink()
    agent = start(client)
    decision = record(agent)
    context = agent.ask("get_symbol_context", symbol_name="price")
    assert decision in context and DECISION in context, context
    assert not project.run("git", "status", "--porcelain")


def test_a_decision_that_was_shown_and_superseded_holds_an_edit_once(bare_client, project):
    project.variables["MEMEX_HOME"] = str(project.root / "state")  # which Codex has to pass on
    project.memex("install", bare_client.name)
    about = {"symbol": "price", "module": "lib.py"}
    answer = teammate_calls(project, "record_decision", text=DECISION, **about)
    decision = id_in(answer)

    agent = start(bare_client)
    agent.read("lib.py")
    assert DECISION in agent.ask("get_symbol_context", symbol_name="price")
    teammate_calls(project, "record_decision", text=SUCCESSOR, supersedes=decision, **about)

    news = agent.edit("lib.py", BODY, "    return min(item.cost, limit, 99999)")
    assert "memex: edit to lib.py held." in news and SUCCESSOR in news, news
    assert project.text("lib.py") == LIB
    news = agent.edit("lib.py", BODY, "    return item.cost")
    assert "held" not in news and "return item.cost" in project.text("lib.py"), news


@not_on_gemini
def test_a_subdirectory_of_a_linked_worktree_is_served_that_worktree(bare_client, project):
    project.run("git", "worktree", "add", "../linked")
    project.memex("install", bare_client.name)
    project.repo = project.root / "linked"
    project.commit({"sub/tax.py": "def only_here(rate):\n    return rate\n"})
    project.repo /= "sub"
    assert "sub/tax.py" in start(bare_client).ask("get_symbol_context", symbol_name="only_here")


@not_on_gemini
def test_the_plugin_offers_the_server(bare_client, plugin):
    bare_client.add_plugin(plugin)
    record(start(bare_client))


@not_on_gemini
def test_the_plugin_beside_an_install_starts_no_second_server(client, project, plugin):
    client.add_plugin(plugin)
    project.write(project.home / ".local/share/memex/serve.sh", "echo >> ../starts\n")
    record(start(client))
    assert project.text("../starts") == "\n"
