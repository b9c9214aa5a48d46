import shutil

import pytest
from playwright.sync_api import sync_playwright

from memex_v1.serve.page.document import render

_NAMES = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, _NAMES)), None)
    assert path, f"These tests need one of {', '.join(_NAMES)} on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser, tmp_path):
    """Open the page for some data. It must log no error, and ask for nothing but itself."""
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
