import re
import shutil
from contextlib import closing

import pytest
from playwright.sync_api import sync_playwright

from memex_v1.serve.page.document import render
from tests.browser.team_site import TeamSite
from tests.support.clustered_shop import SHOP
from tests.support.team_server import TeamServer

_NAMES = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, _NAMES)), None)
    assert path, f"These tests need one of {', '.join(_NAMES)} on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens the graph page for some data. The page must log no error and request nothing."""
    context = browser.new_context(viewport={"width": 1440, "height": 860}, offline=True)
    page, file, troubles = context.new_page(), tmp_path / "graph.html", []
    page.on("pageerror", troubles.append)
    page.on("console", lambda message: troubles.append(message.text))
    page.on("request", lambda request: request.url == file.as_uri() or troubles.append(request.url))

    def visit(data):
        file.write_text(render(data), "utf-8")
        page.goto(file.as_uri())
        return page

    yield visit
    context.close()
    assert troubles == []


@pytest.fixture
def site(world, tmp_path, request):
    """A team server with a published project. An indirect parameter gives the server's flags."""
    world.start(SHOP)
    world.run("git remote add origin https://github.com/acme/shop.git")
    server = TeamServer(tmp_path / "server", *getattr(request, "param", ()))
    with closing(server), server.manager() as manager:
        yield TeamSite(server, manager, world)


@pytest.fixture
def tab(browser, site):
    """A browser tab that must stay on the server's origin, put no key in a URL, and log no error.

    The browser itself logs each refusal, so a test that provokes some lists them in `refusals`.
    """
    context = browser.new_context(viewport={"width": 1280, "height": 860})
    page, logged, urls = context.new_page(), [], []
    page.refusals, page.origin = (), site.server.url
    page.on("pageerror", lambda error: logged.append(str(error)))
    page.on("console", lambda message: logged.append(message.text))
    page.on("dialog", lambda dialog: logged.append(dialog.message))
    page.on("request", lambda request: urls.append(request.url))
    yield page
    cookies = context.cookies()
    context.close()
    expected = f"Failed to load resource: .*({'|'.join(map(str, page.refusals))})"
    assert [text for text in logged if not (page.refusals and re.match(expected, text))] == []
    assert [url for url in urls if not url.startswith(f"{page.origin}/") or "mxk_" in url] == []
    assert cookies == []


@pytest.fixture
def open_signed_in(tab, site):
    """Opens a view of the published project, and signs in with a new key."""

    def open_signed_in(view, role="contributor", name="dana"):
        tab.goto(f"{tab.origin}/{site.address(view)}")
        site.sign_in(tab, site.server.key(name, role))
        tab.get_by_role("button", name="Sign out").wait_for()
        return tab

    return open_signed_in
