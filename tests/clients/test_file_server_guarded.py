"""Reads and writes through another MCP server are guarded like the client's own."""

import pytest

from tests.clients.price_example import assert_held, assert_passed, teammate_changes_price
from tests.hosts.price_example import LIB, NEW_LIB, OLD_LINE, call_price

ADDED = "\n\ndef discount(item):\n    return item.cost // 10\n"


@pytest.fixture
def agent(client):
    client.add_file_server()
    return client.start()


@pytest.fixture
def lib(project):
    return str(project.repo / "lib.py")


def test_a_read_through_the_server_is_seen(agent, project, lib):
    assert "def price" in agent.use_files("read_text_file", path=lib)
    teammate_changes_price(project)
    assert_held(project, call_price(agent))
    assert_passed(project, call_price(agent))


def test_a_write_through_the_server_over_a_persons_function_is_held(agent, project, lib):
    agent.read("lib.py")
    project.write("lib.py", LIB + ADDED)
    news = agent.use_files("write_file", path=lib, content=NEW_LIB)
    assert "lib.py held" in news and "def discount(item)" in news, news
    assert project.text("lib.py") == LIB + ADDED

    news = agent.use_files("write_file", path=lib, content=NEW_LIB + ADDED)
    assert project.text("lib.py") == NEW_LIB + ADDED, news


def test_an_edit_through_the_server_is_the_agents_own(agent, project, lib):
    agent.read("lib.py")
    edit = {"oldText": "item, limit", "newText": "item, currency, limit"}
    assert "memex:" not in agent.use_files("edit_file", path=lib, edits=[edit])
    assert project.text("lib.py") == NEW_LIB

    use = '    return price(items[0], "EUR")'
    assert "memex:" not in agent.edit("app.py", OLD_LINE, use)
    assert use in project.text("app.py")
    agent.finish()
    assert "memex:" not in agent.prompt()
