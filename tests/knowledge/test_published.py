"""A project that has no checkout here answers from its stored graph."""

import shutil

import pytest

from tests.support.mcp_client import ToolRefused, Tools, ids

SHOP = "example.com/acme/shop"


@pytest.fixture
def away(world, tools, tmp_path):
    """The tools in a folder that is no repository, once the only checkout has gone."""
    world.start(
        {
            "shop/lib.py": "def price(item):\n    return item.cost\n",
            "app.py": "from shop.lib import price\n\n\ndef total(item):\n    return price(item)\n",
        }
    )
    world.run(f"git remote add origin https://{SHOP}")
    tools.decide("Prices are whole cents", symbol="price")
    tools.decide("Totals are never rounded", symbol="total")
    world.put("app.py", "def total(item):\n    return 0\n")
    world.run("GIT_COMMITTER_DATE=$(git log -1 --format=%cI) git commit -qam 'Total nothing'")
    tools.get_project_context()
    first = world.run("git rev-parse HEAD~").strip()
    shutil.rmtree(world.repo)
    away = Tools(world.home, tmp_path)
    away.first = first
    yield away
    away.close()


def test_facts_stand_against_the_stored_code(away):
    price, total = (
        away.get_symbol_context(symbol_name=name, project="shop") for name in ("price", "total")
    )
    assert "shop/lib.py:1-2 price" in price and "code unchanged" in price
    assert "Totals are never rounded" in total and "code changed since" in total


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("get_context_briefing", {}, "Total nothing"),
        ("get_project_context", {}, "shop"),
        ("get_engineering_context", {"query": "change the price"}, "whole cents"),
        ("search_context", {"query": "cents"}, "whole cents"),
        ("get_recent_decisions", {"module": "shop"}, "whole cents"),
        ("predict_impact", {"file_path": "/home/ann/shop/shop/lib.py"}, "app.py"),
        ("memory_stats", {}, "2 decisions"),
    ],
)
def test_the_tools_answer(away, tool, arguments, expected):
    assert expected in getattr(away, tool)(project=SHOP, **arguments)


def test_the_past_is_reached_by_a_commit_of_the_line(away):
    then = away.get_symbol_context(symbol_name="price", project=SHOP, as_of=away.first[:8])
    assert "app.py" in then
    assert "app.py" not in away.get_symbol_context(symbol_name="price", project=SHOP, as_of="HEAD")
    with pytest.raises(ToolRefused, match="neither a published commit nor a time"):
        away.get_symbol_context(symbol_name="price", project=SHOP, as_of="main")


def test_what_needs_git_says_so(away):
    with pytest.raises(ToolRefused, match="no checkout of it here"):
        away.explain_change(commit_sha="HEAD", project=SHOP)


def test_a_write_is_anchored_to_the_graph_or_to_a_file_that_it_has_yet_to_see(away):
    known = away.record_problem(text="It ignores the tax", symbol="price", project=SHOP)
    assert "on shop/lib.py:1 price" in known and "code unchanged" in known
    new = away.decide("Refunds go back to the card", module="shop/refunds.py", project=SHOP)
    assert "on shop/refunds.py" in (found := away.search_context(query="refunds", project=SHOP))
    assert ids(found) == [new]
    note = away.note("Books carry no tax in this country", module="shop/tax.py", project=SHOP)
    assert away.service.manager.published(SHOP).view().fact(note).places == [("shop/tax.py", "")]
