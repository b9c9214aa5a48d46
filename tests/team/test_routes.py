"""Every route against every role. The cases come from the server's own table."""

import json

import pytest

from memex_v1.knowledge.storage.api_keys import KeyRole
from memex_v1.serve.team.app import ENDPOINTS, HEALTH, LIVE, MCP
from tests.support.team_server import bearer

SHOP, VAULT = "github.com/acme/shop", "github.com/other/vault"
LEAST = {(each.method, each.path): each.role for each in ENDPOINTS} | {
    ("GET", HEALTH): None,
    ("GET", LIVE): None,
    ("POST", MCP): KeyRole.VIEWER,
}
GUARDED = [route for route, role in LEAST.items() if role]
NOT_OF_A_PROJECT = (
    "/mcp /team/v1/me /team/v1/projects /team/v1/keys /team/v1/keys/revoke /page/projects"
)
each_route = pytest.mark.parametrize("route", GUARDED, ids=" ".join)


@pytest.fixture(scope="module")
def keys(shared_server):
    server = shared_server
    keys = {role: server.key(role, role) for role in KeyRole}
    keys |= {name: server.key(name, "admin", "github.com/acme/*") for name in ("acme", "gone")}
    for project in (SHOP, VAULT):
        server.tools(keys["admin"], project).decide(f"The word is {project.split('/')[-1]}-secret")
    assert server.get("/team/v1/me", keys["gone"]).status_code == 200
    assert server.memex("keys", "revoke", "gone").returncode == 0
    return keys


@pytest.fixture
def send(shared_server, route):
    def send(headers, project=SHOP, **query):
        method, path = route
        query |= {"repo" if path == "/stats" else "project": project}
        body = {} if method == "POST" else None
        url = shared_server.url + path
        return shared_server.http.request(method, url, headers=headers, params=query, json=body)

    return send


def test_only_a_contributor_may_post_and_only_an_admin_touch_keys():
    posts = [each for each in ENDPOINTS if each.method == "POST"]
    assert all(each.role in (KeyRole.CONTRIBUTOR, KeyRole.ADMIN) for each in posts)
    assert all(role is KeyRole.ADMIN for (_, path), role in LEAST.items() if "keys" in path)


def test_only_the_page_and_the_probes_are_open():
    assert {path for (_, path), role in LEAST.items() if not role} == {"/", HEALTH, LIVE}


@each_route
@pytest.mark.parametrize("role", KeyRole)
def test_a_role_passes_from_the_least_one_on(send, keys, route, role):
    response = send(bearer(keys[role]))
    if list(KeyRole).index(role) < list(KeyRole).index(LEAST[route]):
        assert response.status_code == 403
        assert f"takes the role {LEAST[route]}" in response.json()["error"]
    else:
        assert response.status_code not in (401, 403, 405, 429) and response.status_code < 500


@each_route
def test_nothing_passes_without_a_valid_key_as_a_bearer_token(send, keys):
    admin = keys["admin"]
    refusals = [
        send({}),
        send({}, key=admin, access_token=admin),
        send({"Authorization": f"Basic {admin}", "Cookie": f"key={admin}"}),
        send({"Authorization": "Bearer ключ".encode()}),
        send(bearer(admin[:-1])),
        send(bearer("mxk_" + "0" * 48)),
    ]
    for response in refusals:  # from one address, these soon are too many
        assert response.status_code in (401, 429)
        assert "error" in response.json() and "mxk_" not in response.text
    assert send(bearer(keys["gone"])).status_code == 401


@each_route
def test_a_key_learns_nothing_of_a_project_beyond_it(send, keys, route):
    there, absent = (send(bearer(keys["acme"]), id) for id in (VAULT, f"{VAULT}-not"))
    assert "vault-secret" not in there.text and (there.is_error or VAULT not in there.text)
    assert (there.status_code, there.text) == (absent.status_code, absent.text.replace("-not", ""))
    if route[1] not in NOT_OF_A_PROJECT.split():
        assert there.status_code in (403, 404)


@pytest.mark.parametrize("route", [route for route in LEAST if not LEAST[route]], ids=" ".join)
@pytest.mark.usefixtures("keys")
def test_an_open_route_tells_of_no_project(send):
    response = send({})
    assert response.status_code == 200 and SHOP not in response.text


def test_what_is_no_route(shared_server, keys):
    server, key = shared_server, keys["viewer"]
    assert server.get("/nothing").status_code in (401, 429)
    assert server.get("/nothing", key).status_code == 404
    assert server.post("/stats", key).headers["Allow"] == "GET"
    assert "/mcp" in server.post("/", key).json()["error"]
    assert server.get("/stats/", key).status_code == 200


def test_stats_are_of_what_the_key_sees(shared_server, keys):
    def stats(key, **query):
        return shared_server.get("/stats", keys[key], **query)

    printed = json.loads(shared_server.memex("stats", "--json").stdout)
    assert stats("viewer").json() == printed and printed["projects"] == [SHOP, VAULT]
    assert stats("acme").json()["projects"] == [SHOP]
    for name in (VAULT, "vault", "git@github.com:other/vault.git"):
        report = stats("viewer", repo=name).json()
        assert (report["projects"], report["decisions"]["live"]) == ([VAULT], 1)
        assert stats("acme", repo=name).status_code in (403, 404)
    assert stats("viewer", repo=str(shared_server.home)).status_code == 404
