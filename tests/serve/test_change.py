"""`explain_change`, without a model."""

import json

import pytest

from memex_v1.knowledge.answers.packet import size_of, tokens
from tests.support.mcp_client import ToolRefused, ids, section

PRICE = """\
def price(item, limit=5):
    total = item.cost * item.count
    return min(total, limit) + item.shipping
"""
CART = """\
class Cart:
    def add(self, item):
        self.items.append(item)
        self.total = self.total + item.cost * item.count

    def clear(self):
        self.items = []
"""
APP = "from lib import price\n\n\ndef checkout(item):\n    return price(item)\n"
SHOP = {"lib.py": PRICE, "app.py": APP}
TOKEN = "ghp_" + "a1B2c3D4e5" * 4


@pytest.fixture
def explain(world, tools):
    """Commits the files, of which None deletes one, and explains that."""

    def explain(files, message="Change it"):
        for name, text in files.items():
            (world.repo / name).unlink() if text is None else world.put(name, text)
        world.run(f"git add -A && git commit -q --allow-empty -m '{message}'")
        return tools.explain_change(commit_sha="HEAD")

    return explain


def test_a_changed_signature_with_its_callers_and_facts(world, tools, explain):
    world.start(SHOP)
    id = tools.decide("Prices are capped at the limit.", symbol="price")
    answer = explain({"lib.py": PRICE.replace("item, ", "item, currency, ", 1), "notes.txt": "x"})
    assert "lib.py price (interface changed)\n| - def price(item, limit=5):\n| + def" in answer
    assert section(answer, "Affected") == ["app.py:4-5 checkout (calls price; not changed)"]
    assert ids(answer) == [id] and section(answer, "Other files") == ["notes.txt"]


def test_a_cosmetic_change_is_none(world, explain):
    world.start(SHOP)
    answer = explain({"lib.py": f"# Prices.\n{PRICE}"})
    assert not section(answer, "Symbols") and section(answer, "Other files") == ["lib.py"]


@pytest.mark.parametrize("indexed_before", [True, False])
def test_a_removed_symbol_names_the_callers_that_are_left(world, tools, explain, indexed_before):
    world.start(SHOP | {"gone.py": APP, "mended.py": APP})
    if indexed_before:
        tools.get_project_context()
    mended = "def checkout(item):\n    return item.cost\n"
    answer = explain({"lib.py": "", "gone.py": None, "mended.py": mended})
    assert "lib.py price (removed)" in section(answer, "Symbols")
    assert section(answer, "Affected") == [
        "app.py:4-5 checkout (calls price; not changed)",
        "mended.py:1-2 checkout (called price; changed too)",
    ]


def test_a_rename(world, explain):
    world.start(SHOP | {"late.py": APP})
    answer = explain(
        {"lib.py": PRICE.replace("price", "cost"), "app.py": APP.replace("price", "cost")}
    )
    assert section(answer, "Symbols")[0] == "lib.py cost (renamed from lib.py price)"
    assert section(answer, "Affected") == [
        "late.py:4-5 checkout (calls price; not changed)",
        "app.py:4-5 checkout (calls cost; changed too)",
    ]


def test_the_search_for_renames_is_bounded(world, explain):
    module = "".join(f"def old{n}(a):\n    return a * {n}\n" for n in range(22))
    world.start({"lib.py": module})
    symbols = section(explain({"lib.py": module.replace("old", "new")}), "Symbols")
    notes = [line.split()[2] for line in symbols]
    assert notes == ["(removed)"] * 2 + ["(renamed"] * 20 + ["(added)"] * 2


def test_a_renamed_class_stands_for_its_members(world, explain):
    world.start({"cart.py": CART})
    answer = explain({"cart.py": CART.replace("Cart", "Basket")})
    assert section(answer, "Symbols") == ["cart.py Basket (renamed from cart.py Cart)"]


def test_a_moved_file(world, explain):
    world.start(SHOP)
    answer = explain({"lib.py": None, "money.py": PRICE})
    assert section(answer, "Symbols") == ["money.py price (moved from lib.py price)"]
    assert section(answer, "Affected") == ["app.py:4-5 checkout (calls price; not changed)"]


def test_a_move_does_not_hide_what_changed_on_the_way(world, explain):
    world.start({"cart.py": CART})
    answer = explain({"cart.py": None, "basket.py": CART.replace("self, item", "self, item, by")})
    assert section(answer, "Symbols") == [
        "basket.py Cart (moved from cart.py Cart)",
        "basket.py Cart.add (interface changed)",
    ]


def test_a_function_that_changed_as_it_moved(world, explain):
    world.start(SHOP)
    files = {"lib.py": None, "money.py": PRICE.replace("min", "max")}
    answer = explain(files | {"app.py": APP.replace("lib", "money")})
    assert "money.py price (moved from lib.py price, and changed)" in section(answer, "Symbols")
    assert section(answer, "Affected") == ["app.py:4-5 checkout (calls price)"]


def test_an_old_commit_says_that_its_callers_are_unknown(world, tools):
    world.start(SHOP)
    world.run("git rm -q lib.py && for n in $(seq 32); do git commit -qm $n --allow-empty; done")
    answer = tools.explain_change(commit_sha="HEAD~31")
    assert "lib.py price (removed)" in answer and "callers of old names are not listed" in answer


def test_a_namesake_is_no_move(world, explain):
    world.start({"a.py": PRICE.replace("price", "main")})
    answer = explain({"a.py": None, "b.py": "def main():\n    print('Hello')\n"})
    assert section(answer, "Symbols") == ["a.py main (removed)", "b.py main (added)"]


def test_namesakes_move_to_their_own_successors(world, explain):
    one, other = PRICE.replace("price", "main"), "def main():\n    print('Hello')\n"
    world.start({"a.py": one, "b.py": other})
    answer = explain({"a.py": None, "b.py": None, "new/a.py": one, "new/b.py": other})
    assert section(answer, "Symbols") == [
        "new/a.py main (moved from a.py main)",
        "new/b.py main (moved from b.py main)",
    ]


def test_a_class_that_went_names_who_called_its_methods(world, explain):
    user = "from cart import Cart\n\n\ndef empty(cart: Cart):\n    cart.clear()\n"
    world.start({"cart.py": CART, "app.py": user})
    answer = explain({"cart.py": None})
    assert section(answer, "Symbols") == ["cart.py Cart (removed)"]
    assert section(answer, "Affected") == ["app.py:4-5 empty (calls Cart.clear; not changed)"]


def test_a_root_commit_and_an_empty_one(world, tools, explain):
    world.start(SHOP)
    answer = tools.explain_change(commit_sha="main")
    assert section(answer, "Symbols") == ["app.py checkout (added)", "lib.py price (added)"]
    assert "changed 0 files" in explain({})


def test_a_merge_is_what_it_brought(world, tools, explain):
    world.start(SHOP)
    world.run("git checkout -qb topic")
    explain({"cart.py": CART})
    world.run("git checkout -q main")
    explain({"other.py": "x = 1\n"})
    world.run("git merge -q --no-edit topic && git tag -am one v1")
    answer = tools.explain_change(commit_sha="v1")
    assert "merge" in answer.partition("\n")[0]
    assert section(answer, "Symbols") == ["cart.py Cart (added)"]


def test_the_edge_of_a_shallow_clone_is_not_taken_for_a_root(world, tools, explain):
    world.start(SHOP)
    explain({"cart.py": CART})
    world.run(f"git clone -q --depth 1 file://{world.repo} ../shallow")
    with pytest.raises(ToolRefused, match="shallow"):
        tools.explain_change(commit_sha="HEAD", repo="../shallow")


def test_a_huge_commit_is_bounded_and_says_what_it_left_out(world, explain):
    world.start({})
    body = "".join(f"def f{n}(argument):\n    pass\n" for n in range(20))
    data = {f"data/d{n}.json": json.dumps({"key": n}) for n in range(40)}
    answer = explain(data | {f"pkg/m{n}.py": body for n in range(100)}, "Word " * 5000)
    assert tokens(size_of(answer)) <= 2000 and "changed 140 files" in answer
    assert "Only 30 of 140 files were compared" in answer
    assert section(answer, "Symbols")[0].startswith("pkg/")


def test_secrets_and_closed_files_are_never_shown(world, explain):
    world.start(
        {".claude/settings.json": json.dumps({"permissions": {"deny": ["Read(./legal/**)"]}})}
    )
    files = {
        ".env": "COLOUR=mauve\n",
        "secrets.yaml": "shade: mauve\n",
        "legal/terms.py": "def fee(colour='mauve'):\n    pass\n",
        "login.py": f"def login(token='{TOKEN}'):\n    pass\n",
    }
    answer = explain(files, f"Log in with {TOKEN}")
    assert "| + def login(token='[hidden]'):" in answer and "| Log in with [hidden]" in answer
    assert "mauve" not in answer and "fee" not in answer
    assert section(answer, "Other files") == [".env", "legal/terms.py", "secrets.yaml"]


def test_a_commit_has_its_own_decision_after_a_rebase(world, tools, explain):
    world.start(SHOP)
    world.run("git checkout -qb topic")
    files = {f"f{n}.txt": "x" for n in range(9)}  # too many to anchor to
    [id] = ids(explain(files, "Use Redis instead of memcached for sessions"))
    world.run('GIT_COMMITTER_DATE="$(($(date +%s) + 5)) +0000" git commit -q --amend --no-edit')
    assert ids(tools.explain_change(commit_sha="HEAD")) == [id]


@pytest.mark.parametrize("revision", ["nowhere", "", "--all", "HEAD:lib.py", "HEAD\nHEAD", "a..b"])
def test_what_is_no_commit(world, tools, revision):
    world.start(SHOP)
    with pytest.raises(ToolRefused, match="names no commit"):
        tools.explain_change(commit_sha=revision)
