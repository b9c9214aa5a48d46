"""Keys, as an operator makes them at the command line and an admin over HTTP."""

import json
from uuid import uuid4

import pytest

from memex_v1.code import secrets
from memex_v1.knowledge.storage.api_keys import ApiKey, KeyRole
from memex_v1.knowledge.team.key_admin import issue_key, parse_scope, revoke_key
from memex_v1.util.errors import MemexError

KEYS, REVOKE, ME = "/team/v1/keys", "/team/v1/keys/revoke", "/team/v1/me"


def test_a_key_from_its_making_to_its_end_on_two_servers(server, start_server):
    other = start_server()
    added = server.memex("keys", "add", "ana", "--project", "https://github.com/Acme/shop.git")
    [key] = added.stdout.splitlines()
    assert "knowledge.db" in added.stderr and "no project there is github.com/acme" in added.stderr
    for each in (server, other):
        me = each.get(ME, key).json()
        assert (me["name"], me["role"], me["projects"]) == (
            "ana",
            "viewer",
            ["github.com/acme/shop"],
        )

    again = server.memex("keys", "add", "ana")
    assert (again.returncode, again.stdout) == (1, "") and "has a key already" in again.stderr
    assert server.memex("keys", "revoke", "ana").returncode == 0
    for each in (server, other):
        refusal = each.get(ME, key)
        assert refusal.status_code == 401 and "was revoked" in refusal.text
        assert refusal.headers["WWW-Authenticate"] == "Bearer"

    successor = server.memex("keys", "add", "ana", "--role", "admin").stdout.strip()
    listed = json.loads(server.memex("keys", "list", "--json").stdout)
    assert server.get(KEYS, successor).json() == listed
    assert [bool(each["revoked"]) for each in listed["keys"]] == [True, False]
    assert server.get(ME, key).status_code == 401


def test_a_secret_is_in_no_file_and_no_output(server):
    admin = server.memex("keys", "add", "root", "--role", "admin").stdout.strip()
    made = server.post(KEYS, admin, {"name": "ana", "role": "contributor"}).json()["key"]
    tools = server.tools(made, "shop")
    shown = [
        tools.record_decision(text=f"We all sign in with {made} now"),
        tools.memory_store(content=f"Use {admin} for the page", metadata={"k": made}),
        server.get(ME, key=None, access_token=made).text,
        server.get(KEYS, admin).text,
        server.post(KEYS, admin, {"name": made}).text,
        server.post(KEYS, admin, {"name": "bo", "role": made}).text,
        server.post(REVOKE, admin, {"name": made}).text,
        server.memex("keys", "revoke", made).stderr,
        server.memex("keys", "list").stdout,
        server.output,
    ]
    stored = b"".join(file.read_bytes() for file in server.home.rglob("*") if file.is_file())
    assert b"We all sign in" in stored
    for secret in (admin[4:], made[4:]):
        assert secret not in "".join(shown) and secret.encode() not in stored
    assert secrets.strip_hashes(secrets.mask(f"send({made!r})", code=True)) == "send('[hidden]')"


def test_an_admin_of_some_projects_reaches_no_further(server):
    root, lead = server.key("root", "admin"), server.key("lead", "admin", "acme/*", "one")
    server.key("former", "viewer", "acme/shop", "other")
    assert server.post(REVOKE, root, {"name": "former"}).status_code == 200

    def add(name, *projects):
        return server.post(KEYS, lead, {"name": name, "role": "admin", "projects": projects})

    for projects in ([], ["*"], ["acme*"], ["one*"], ["acme/shop", "two"]):
        assert add("ana", *projects).status_code == 403
    assert add("former", "one").status_code == add("ROOT", "one").status_code == 403
    assert server.post(REVOKE, lead, {"name": "Root"}).status_code == 403
    assert server.get(ME, root).status_code == 200

    ana = add("ana", "acme/web-*", "one").json()["key"]
    assert [each["name"] for each in server.get(KEYS, lead).json()["keys"]] == ["lead", "ana"]
    assert server.get(ME, ana).json()["projects"] == ["acme/web-*", "one"]
    assert server.post(REVOKE, lead, {"name": "ana"}).status_code == 200
    assert server.get(ME, ana).status_code == 401


@pytest.mark.parametrize(
    "body",
    [
        {},
        [],
        {"name": 3},
        {"name": "\ud800"},
        {"name": "ana", "project": "shop"},
        {"name": "ana", "projects": "shop"},
        {"name": "ana", "projects": [""]},
        {"name": "ana", "role": "root"},
    ],
    ids=ascii,
)
def test_a_malformed_wish_makes_no_key(shared_server, body):
    server = shared_server
    admin = server.key(uuid4().hex, "admin")
    headers = {"Authorization": f"Bearer {admin}"}
    response = server.http.post(server.url + KEYS, headers=headers, content=json.dumps(body))
    assert response.status_code == 400 and response.json()["error"]
    assert all(each["role"] == "admin" for each in server.get(KEYS, admin).json()["keys"])


@pytest.mark.parametrize(
    "name",
    ["", "memex", "MEMEX", "owner", "bo as Codex", "Ana", "\u0430na", "ana\n", "ana.", "a" * 65],
)
def test_a_name_that_could_pass_for_another(manager, name):
    issue_key(manager.shared, "ana", KeyRole.VIEWER, ())
    revoke_key(manager.shared, "ana")
    with pytest.raises(MemexError, match=r"Use up to|hoose another"):
        issue_key(manager.shared, name, KeyRole.VIEWER, ())


@pytest.mark.parametrize("project", ["", " ", "acme/*/api", "a\nb"])
def test_a_limit_that_would_not_mean_what_it_seems_to(project):
    with pytest.raises(MemexError, match="cannot"):
        parse_scope([project])


def test_a_star_alone_is_no_limit():
    assert ApiKey("ana", KeyRole.ADMIN, ("*",), "", 0).covers(())


def test_the_operator_is_told_which_store_is_used(server):
    server.key("ana")
    listed, missed = server.memex("keys", "list"), server.memex("keys", "revoke", "ben")
    for said in (server.output, listed.stderr, missed.stderr):
        assert str(server.home / "knowledge.db") in said
    assert "knowledge.db" not in listed.stdout and missed.returncode == 1


def test_a_project_made_by_a_typo_is_listed_and_deleted(server):
    server.tools(key := server.key("ana"), "acme/shpo").decide("Prices are kept in whole cents.")
    store = "--neo4j-uri", "none"
    assert "acme/shpo: 1 decision" in server.memex("list", *store).stdout
    assert "Deleted" in server.memex("remove", "acme/shpo", "--purge", "--yes", *store).stdout
    assert "no project in SQLite" in server.memex("list", *store).stdout
    assert server.get("/team/v1/projects", key).json() == {"projects": []}
