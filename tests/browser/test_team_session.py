"""Signing in to the team's page, and what it does when the server will not serve."""

import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.browser.team_site import press
from tests.support.team_server import bearer

SOON = 20_000  # milliseconds in which the page has tried again by itself


def test_the_key_stays_in_the_tab_until_it_signs_out(site, tab):
    site.decide("ana", "Round tax per line.")
    tab.refusals = [401]
    shell = tab.goto(f"{tab.origin}/{site.address('review')}")
    assert "acme/shop" not in shell.text()
    for part in ("default-src 'none'", "connect-src 'self'", "frame-ancestors 'none'"):
        assert part in shell.headers["content-security-policy"]
    site.sign_in(tab, "ключ")
    expect(tab.get_by_role("alert")).to_contain_text("That is no key.")
    site.sign_in(tab, "mxk_mistyped")
    expect(tab.locator("#notice")).to_contain_text("is not one of this server's")
    key = site.server.key("dana")
    site.sign_in(tab, f" {key} ")
    expect(tab.locator("#who")).to_have_text("dana, contributor")
    tab.reload()
    expect(tab.locator(".claim")).to_have_text("Round tax per line.")
    stored = "[sessionStorage, localStorage].map(Object.values)"
    assert tab.evaluate(stored) == [[key], []]
    tab.get_by_role("link", name="Graph").click()
    expect(tab.locator("#panel")).to_contain_text("Round tax")
    press(tab, "Sign out")
    expect(tab.locator("h1")).to_have_text("Sign in")
    assert tab.evaluate(stored) == [[], []] and "Round tax" not in tab.content()


def test_a_revoked_key_gives_way_to_a_new_one(site, open_signed_in):
    site.decide("ana", "Round tax per line.")
    page = open_signed_in("review")
    page.refusals = [401]
    press(page, "Retire")
    page.keyboard.type("No tax now.")
    assert site.server.memex("keys", "revoke", "dana").returncode == 0
    page.keyboard.press("Enter")
    expect(page.locator("#notice")).to_contain_text("has been revoked")
    expect(page.locator("#notice pre")).to_have_text("No tax now.")
    site.sign_in(page, site.server.key("dana"))
    expect(page.locator(".claim")).to_have_text("Round tax per line.")


def test_what_the_key_does_not_reach_is_said(site, tab):
    tab.refusals = [403, 404]
    tab.goto(f"{tab.origin}/{site.address('review', 'github.com/other/vault')}")
    site.sign_in(tab, site.server.key("dana", "viewer", "github.com/acme/*"))
    expect(tab.get_by_role("alert")).to_contain_text("is not for github.com/other/vault")
    tab.goto(f"{tab.origin}/{site.address('review', 'github.com/acme/nothing')}")
    expect(tab.get_by_role("alert")).to_contain_text("names no project")
    tab.goto(f"{tab.origin}/#/keys")
    expect(tab.get_by_role("alert")).to_contain_text("admin")
    tab.get_by_role("link", name="Pick a project").click()
    expect(tab.locator(".projects .label")).to_have_text(["shop"])


@pytest.mark.parametrize("site", [("--rate", "20")], indirect=True)
def test_too_many_requests_are_waited_out(site, tab):
    tab.refusals, key = [429], site.server.key("dana")
    tab.goto(f"{tab.origin}/{site.address('review')}")
    while site.server.get("/team/v1/me", key).status_code != 429:
        pass
    site.sign_in(tab, key)
    expect(tab.get_by_role("alert")).to_contain_text("More than 20 requests")
    expect(tab.locator("h1")).to_have_text("Review queue", timeout=SOON)


def test_it_recovers_when_the_store_or_the_server_does(site, open_signed_in):
    site.decide("ana", "Round tax per line.")
    page = open_signed_in("review")
    page.refusals = [503, "ERR_CONNECTION_REFUSED"]
    expect(page.locator(".card")).to_be_visible()
    with closing(sqlite3.connect(site.server.home / "knowledge.db", isolation_level=None)) as db:
        db.execute("ALTER TABLE keys RENAME TO away")
        press(page, "Refresh")
        expect(page.get_by_role("alert")).to_contain_text("cannot reach its database")
        db.execute("ALTER TABLE away RENAME TO keys")
    expect(page.locator(".card")).to_be_visible(timeout=SOON)
    site.server.kill()
    press(page, "Validate")
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer.")
    site.server.start()
    press(page, "Validate")
    expect(page.locator(".empty")).to_contain_text("No decision needs a review.")


@pytest.fixture
def proxy(site):
    """The origin of one that has the server under /memex, and nothing else."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith("/memex"):
                return self.send_error(404)
            key = self.headers.get("Authorization", "").removeprefix("Bearer ")
            url = f"{site.server.url}/{self.path.removeprefix('/memex').lstrip('/')}"
            answer = site.server.http.get(url, headers=bearer(key))
            self.send_response(answer.status_code)
            self.send_header("Content-Type", answer.headers["Content-Type"])
            self.end_headers()
            return self.wfile.write(answer.content)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_behind_a_proxy_with_a_prefix(site, tab, proxy):
    tab.origin = proxy
    for name, path in {"dana": "/memex/", "eve": "/memex"}.items():
        tab.goto(f"{proxy}{path}{site.address('activity')}")
        site.sign_in(tab, site.server.key(name))
        expect(tab.locator(".empty code")).to_have_text(f"memex team join {proxy}/memex")
