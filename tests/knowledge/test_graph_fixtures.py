"""The graph's edges from tests to the fixtures that they take."""

from memex_v1.knowledge.graph import invalidation
from tests.knowledge.test_graph import edges

FIXTURE = "import pytest\n\n\n@pytest.fixture{}\ndef {}():\n    return 1\n"
TEST = "def test_one(order, tmp_path):\n    assert order()\n"


def test_a_test_leads_to_the_nearest_fixture_as_they_come_and_go(world, project, monkeypatch):
    monkeypatch.setattr(invalidation, "_FEW", 0)
    world.start({"conftest.py": FIXTURE.format("", "order"), "tests/test_cart.py": TEST})
    steps = [
        ("plugin.py", FIXTURE.format("", "order"), "conftest.py:order"),
        ("tests/conftest.py", FIXTURE.format('(name="order")', "made"), "tests/conftest.py:made"),
        ("tests/conftest.py", FIXTURE.format('(name="cart")', "made"), "conftest.py:order"),
        ("conftest.py", "def order():\n    return 1\n", ""),
        ("conftest.py", 'pytest_plugins = ["plugin"]\n', "plugin.py:order"),
        ("plugin.py", "def order():\n    return 1\n", ""),
        ("tests/conftest.py", "from plugin import order\n", ""),
        ("conftest.py", "", ""),
        ("plugin.py", FIXTURE.format("", "order"), "plugin.py:order"),
    ]
    for path, text, fixture in steps:
        project().view()
        world.put(path, text)
        world.run("git add -A && git commit -qm step")
        expected = {f"tests/test_cart.py:test_one > {fixture}"} if fixture else set()
        assert edges(project().view()) == expected, (path, text)
