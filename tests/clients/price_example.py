"""The steps and expectations of the `price` example on a real client."""

import pytest

from tests.clients.claude import Claude
from tests.clients.codex import Codex
from tests.hosts.price_example import APP, CHANGE, NEW_LIB, NEW_LINE

GREETING = "memex: the guard is on."
HELD = "memex: edit to app.py held."

# It has no plugin and no forks, and takes its settings only from the folder where it starts.
not_on_gemini = pytest.mark.parametrize("host", [Claude, Codex], ids=lambda host: host.name)


def teammate_changes_price(project):
    project.commit({"lib.py": NEW_LIB})


def assert_held(project, news):
    assert HELD in news, news
    assert news.count(CHANGE) == 1, news
    assert project.text("app.py") == APP


def assert_passed(project, news):
    assert "memex:" not in news, news
    assert NEW_LINE in project.text("app.py"), news
