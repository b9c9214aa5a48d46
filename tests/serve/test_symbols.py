import json
from datetime import datetime

import pytest

from tests.support.mcp_client import ToolRefused, section

pytestmark = pytest.mark.usefixtures("shop")


def test_a_symbol_comes_with_its_signature_callers_and_callees(tools):
    answer = tools.get_symbol_context(symbol_name="Cart.total")
    assert "lib.py:2-4 Cart.total (function)\n|     def total(self, items):" in answer
    assert section(answer, "Callers") == ["web/app.py:4-5 checkout"]
    assert "Callees:\nlib.py:7-9 price (function)\n| def price(item, limit=5):" in answer


def test_a_class_comes_with_its_family(shop, tools):
    shop.put("gift.py", "import lib\nclass Gift(lib.Cart):\n    def __init__(self): ...\nGift()\n")
    answer = tools.get_symbol_context(symbol_name="Cart")
    assert section(answer, "Subclasses") == ["gift.py:2-3 Gift (uncommitted)"]
    assert section(answer, "Members") == ["lib.py:2-4 Cart.total"]
    assert section(answer, "Imported by") == ["web/app.py"]
    built = tools.get_symbol_context(symbol_name="Gift.__init__")
    assert section(built, "Callers") == ["gift.py (uncommitted)"]


def test_of_namesakes_the_most_used_comes_first_and_a_file_picks_another(shop, tools):
    shop.put("a.py", "def price(): ...\n")
    answer = tools.get_symbol_context(symbol_name="price")
    assert "| def price(item" in answer and section(answer, "Namesakes")[0].startswith("a.py:1")
    assert "| def price():" in tools.get_symbol_context(
        symbol_name="price", file=str(shop.repo / "a.py")
    )
    with pytest.raises(ToolRefused, match="no file"):
        tools.get_symbol_context(symbol_name="price", file="b.py")


def test_a_half_done_rename_shows_who_still_uses_the_old_name(shop, tools):
    shop.run("sed -i 's/def price/def quote/' lib.py")
    for name in ("quote", "price"):
        broken = section(tools.get_symbol_context(symbol_name=name), "Still using")
        assert broken == ["lib.py:2-4 Cart.total (calls price; uncommitted)"]
    shop.run("rm lib.py")
    assert "web/app.py (calls or extends" in tools.predict_impact(file_path="lib.py")


def test_of_overloads_the_implementation_is_shown(shop, tools):
    shop.put("many.py", "@overload\ndef pick(x: int): ...\ndef pick(x):\n    return x\n")
    assert "many.py:3-4 pick" in tools.get_symbol_context(symbol_name="pick")


@pytest.mark.parametrize("name", ["repo.checkout", "web.checkout", "(*Cart).total"])
def test_a_name_as_its_users_spell_it(tools, name):
    assert "(function)" in tools.get_symbol_context(symbol_name=name).split("\n")[2]


def test_an_unknown_name_gets_the_nearest(tools):
    answer = tools.get_symbol_context(symbol_name="item_price")
    assert "no symbol is called item_price" in answer and "price" in section(answer, "Nearest")[0]


def test_a_locked_package_has_its_version_and_importers(shop, tools):
    shop.put("requirements.txt", "PyYAML==6.0.1\n")
    shop.put("config.py", "import yaml\n")
    answer = tools.get_symbol_context(symbol_name="pyyaml")
    assert "requirements.txt:1 pyyaml 6.0.1" in answer
    assert section(answer, "Imported by") == ["config.py (uncommitted)"]


def test_a_file_that_a_host_may_not_read_is_named_and_never_quoted(shop, tools):
    shop.run("echo '# TODO: hide the margin' >> lib.py && git commit -qam margin")
    shop.put(".claude/settings.json", json.dumps({"permissions": {"deny": ["Read(./lib.py)"]}}))
    answers = tools.get_symbol_context(symbol_name="price") + tools.search_context(
        query="price limit"
    )
    assert "lib.py:7-9 price" in answers and "limit=5" not in answers
    assert "margin" not in tools.get_open_problems()


@pytest.mark.parametrize(
    ("make", "file", "text"),
    [
        (
            "git clone -q . ../other",
            ".claude/settings.json",
            '{"permissions": {"deny": ["Read(//**/other/**)"]}}',
        ),
        (
            "git worktree add -q ../other",
            ".claude/settings.json",
            '{"permissions": {"deny": ["Read(./lib.py)"]}}',
        ),
        ("git worktree add -q ../other", ".memex/config.toml", 'exclude = ["lib.py"]'),
    ],
)
def test_another_checkout_is_no_way_round_that(shop, tools, make, file, text):
    shop.run(make)
    assert "limit=5" in tools.get_symbol_context(symbol_name="price", repo="../other")
    shop.put(file, text)
    assert "limit=5" not in tools.get_symbol_context(symbol_name="price", repo="../other")


def test_nor_is_the_past(shop, tools):
    assert "lib.py" in tools.search_context(query="price")
    shop.put(".memex/config.toml", 'exclude = ["lib.py"]')
    for when in ({"known_at": datetime.now().isoformat()}, {"as_of": "HEAD"}):
        assert "lib.py" not in tools.search_context(query="price", **when)
