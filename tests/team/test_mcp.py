"""The tools over HTTP, behind keys, with the real MCP client."""

from contextlib import closing
from uuid import uuid4

import pytest
from mcp import MCPError

from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.serve.mcp.server import TOOLSETS
from memex_v1.serve.service import QueryService
from memex_v1.serve.team import background
from tests.llm.conftest import Shop
from tests.llm.mock import Mock
from tests.support.mcp_client import ToolRefused, ids
from tests.support.team_server import bearer

SHOP, VAULT = "github.com/acme/shop", "github.com/other/vault"
SPECS = {spec.function.__name__: spec for tools in TOOLSETS.values() for spec in tools.specs}
NEED_CODE = {"explain_change", "get_symbol_context", "predict_impact"}


@pytest.fixture(scope="module")
def keys(shared_server):
    keys = {role: shared_server.key(role, role, SHOP) for role in ("viewer", "contributor")}
    keys["root"] = shared_server.key("root", "admin")
    root = shared_server.tools(keys["root"])
    root.decide("The combination is swordfish", project=VAULT)
    root.decide("The shop opens at nine", project=SHOP)
    return keys


@pytest.fixture(scope="module")
def clients(shared_server, keys):
    return {name: shared_server.tools(key, SHOP) for name, key in keys.items()}


@pytest.fixture
def arguments(clients, tool):
    """With which the tool succeeds."""
    root = clients["root"]
    problem = ids(root.record_problem(text=f"Totals overflow in {tool}", force=True))[0]
    note, other = (root.note(f"Mind the gap at {uuid4().hex[:6]}", force=True) for _ in range(2))
    return {
        "get_engineering_context": {"query": "totals"},
        "get_symbol_context": {"symbol_name": "price"},
        "search_context": {"query": "totals"},
        "explain_change": {"commit_sha": "HEAD"},
        "predict_impact": {"file_path": "lib.py"},
        "record_decision": {"text": "Prices are kept in cents"},
        "record_problem": {"text": "The till jams on Mondays"},
        "resolve_problem": {"problem_id": problem, "resolution_text": "Widened the field"},
        "invalidate_edge": {"edge_id": problem, "reason": "It never did"},
        "memory_store": {"content": "Restart the printer first"},
        "memory_search": {"query": "gap"},
        "memory_get": {"point_id": note},
        "memory_update": {"point_id": note, "importance": 5},
        "memory_delete": {"point_id": note},
        "memory_relate": {"source_id": note, "target_id": other},
        "memory_compile": {"title": "Minding", "source_ids": [note, other]},
        "memory_summarize_session": {"conclusion": "The till is next"},
    }.get(tool, {})


def facts(server, project):
    with server.manager() as manager:
        return manager.shared.facts(project, FactFilter(ended=True, limit=10_000))


def outcome(tools, tool, **arguments):
    try:
        return getattr(tools, tool)(**arguments)
    except ToolRefused as refusal:
        return f"refused: {refusal}"


@pytest.mark.parametrize("tool", SPECS)
def test_a_viewer_changes_nothing_and_a_contributor_signs(shared_server, clients, tool, arguments):
    before = facts(shared_server, SHOP)
    seen = outcome(clients["viewer"], tool, **arguments)
    assert facts(shared_server, SHOP) == before
    done = outcome(clients["contributor"], tool, **arguments)
    if SPECS[tool].reads:
        assert seen.startswith("refused") == done.startswith("refused")
        assert seen.startswith("memex") or tool in NEED_CODE, seen
    else:
        assert seen.startswith("refused") and "contributor" in seen
        changed = [fact for fact in facts(shared_server, SHOP) if fact not in before]
        assert done.startswith("memex") and changed


@pytest.mark.parametrize("tool", SPECS)
def test_no_tool_reaches_past_its_key(shared_server, keys, clients, tool, arguments):
    before, strayed = facts(shared_server, VAULT), shared_server.tools(keys["contributor"], VAULT)
    answers = [outcome(strayed, tool, **arguments)]
    if SPECS[tool].kind != "lists projects":
        for name in (VAULT, "vault"):
            answers.append(outcome(clients["contributor"], tool, **arguments, project=name))
        assert all(answer.startswith("refused") for answer in answers), answers
    else:
        assert SHOP in answers[0] and VAULT not in answers[0]
    assert "swordfish" not in "".join(answers) and facts(shared_server, VAULT) == before


def test_resources_are_of_the_default_project_if_the_key_sees_it(shared_server, keys):
    def read(key):
        tools = shared_server.tools(keys[key], VAULT)
        return tools.portal.call(tools.client.read_resource, "memex://briefing").contents[0].text

    assert "swordfish" in read("root")
    with pytest.raises(MCPError, match="viewer"):
        read("viewer")


def test_a_call_may_name_another_project_and_must_name_some(shared_server, keys, clients):
    assert "swordfish" in clients["root"].get_recent_decisions(project="vault")
    with pytest.raises(ToolRefused, match="project"):
        shared_server.tools(keys["root"]).get_recent_decisions()


@pytest.mark.parametrize(
    ("options", "author"),
    [
        ({}, "root as Claude Code"),
        ({"name": "memex"}, "root"),
        ({"mode": "legacy"}, "root"),
        ({"mode": "legacy", "headers": {"User-Agent": "codex-mcp-client/1"}}, "root as Codex"),
        ({"name": "bo", "headers": {"Host": "memex.acme.test"}}, "root as bo"),
    ],
)
def test_an_author_begins_with_the_name_of_the_key(shared_server, keys, options, author):
    tools = shared_server.tools(keys["root"], "signed", **options)
    id = tools.decide("Prices are kept in cents", force=True)
    assert [fact.author for fact in facts(shared_server, "signed") if fact.id == id] == [author]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_outlives_its_server_but_not_its_key(server, mode):
    tools = server.tools(server.key("ana"), SHOP, mode=mode)
    id = tools.decide("Prices are kept in cents")
    server.kill()
    server.start()
    assert ids(tools.get_recent_decisions()) == [id]
    server.memex("keys", "revoke", "ana")
    with pytest.raises(MCPError, match="was revoked"):
        tools.get_recent_decisions()


def test_the_owner_keeps_paths_and_a_name_that_a_key_does_not_get(world, server):
    world.start({"lib.py": "def price(item):\n    return item.cost\n"})
    token, key = (server.home / "serve.token").read_text(), server.key("ana", "admin")
    owner = server.tools(token, mode="legacy")
    assert "by Claude Code" in owner.record_decision(text="Price is net", repo=str(world.repo))
    for where in ("repo", "project"):
        answer = outcome(
            server.tools(key), "get_symbol_context", symbol_name="price", **{where: str(world.repo)}
        )
        assert answer.startswith("refused")
    foreign = bearer(token) | {"Host": "example.com"}
    assert server.http.post(f"{server.url}/mcp", headers=foreign, json={}).status_code == 421
    assert server.get("/team/v1/keys", token).status_code == 403


def test_beyond_loopback_there_is_no_owner(start_server):
    public = start_server("--host", "0.0.0.0")
    public.said("no keys yet")
    assert "TLS" in public.output and not (public.home / "serve.token").exists()
    private, token = start_server(), (public.home / "serve.token").read_text()
    public.kill()
    public.start()
    assert [each.get("/stats", token).status_code for each in (private, public)] == [200, 401]


def test_notes_are_looked_after_without_a_checkout(server):
    tools = server.tools(server.key("ana"), SHOP)
    one = tools.note("The receipt printer jams when the paper roll is damp")
    two = tools.note(
        "The receipt printer jams when the paper roll is loaded upside down", force=True
    )
    with closing(QueryService(server.home, server.home)) as service:
        background.maintain_projects(service)
    assert two in tools.memory_get(point_id=one)


def test_a_served_checkout_answers_a_key_but_spends_no_model_on_it(world, manager, start_server):
    with closing(Mock()) as mock:
        shop = Shop(world, manager, mock)
        shop.commit("Add prices", {"lib.py": "def price(item):\n    return item.cost\n"})
        shop.opt_in()
        mock.answer = lambda _: {"paragraph": "Prices are new."}
        server = start_server(home=world.home, folder=world.repo)
        answer = server.tools(server.key("ana", "admin")).explain_change(commit_sha="HEAD")
        assert "lib.py price (added)" in answer and not mock.requests
        owner = server.tools((server.home / "serve.token").read_text())
        assert "Prices are new." in owner.explain_change(commit_sha="HEAD")
