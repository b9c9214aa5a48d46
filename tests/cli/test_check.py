import sys

import pytest

from tests.support.shop import APP, BROKEN, LIB, SHOP

USE = APP.replace("return 0", "return price(item)")


@pytest.fixture(autouse=True)
def side(world):
    world.start(SHOP)
    world.run("git worktree add -q ../side")


def test_our_use_of_what_they_changed(world, memex):
    world.put("app.py", USE)
    world.put("../side/lib.py", BROKEN)
    assert memex("check", code=1) == (
        "app.py:5 total on main uses lib.py price: signature changed on side\n"
        "| - def price(item):\n"
        "| + def price(item, currency):\n\n"
        "1 use would break in a merge with side.\n"
    )
    assert "No use" in memex("check", "--against", "side")  # it is not committed


def test_their_use_of_what_we_removed(world, memex):
    world.put("../side/report.py", "import lib\n\nROW = lib.price(None)\n")
    world.run("git -C ../side add . && git -C ../side commit -qm report")
    world.put("lib.py", "")
    [finding] = memex("check", "--against", "side", "--json", code=1)["findings"]
    assert finding["use"] == {"side": "side", "file": "report.py", "line": 3, "symbol": "ROW"}
    assert finding["change"] == {"side": "main", "file": "lib.py", "line": None, "symbol": "price"}
    assert finding["kind"] == "removed"


def test_a_use_and_a_change_in_one_file(world, memex):
    world.put("lib.py", f"{LIB}\n\ndef double(item):\n    return 2 * price(item)\n")
    world.put("../side/lib.py", f"import os\n\n{BROKEN}")
    assert "lib.py:6 double" in memex("check", code=1)


def test_a_change_that_both_sides_have_is_no_finding(world, memex):
    world.put("lib.py", BROKEN)
    world.put("app.py", USE.replace("price(item)", "price(item, 'EUR')"))
    world.put("../side/lib.py", BROKEN)
    assert memex("check", "--json") == {"against": ["side"], "findings": []}


@pytest.mark.parametrize("ours", ["price(item, 'USD')", "2 * price(item)"])
def test_a_call_that_both_sides_updated_is_left_to_git(world, memex, change, ours):
    change("app.py", USE, USE.replace("price(item)", "price(item, 'EUR')"))
    world.put("../side/lib.py", BROKEN)
    world.put("app.py", USE.replace("price(item)", ours))
    assert memex("check", "--json")["findings"] == []
    world.put("report.py", "import lib\n\nROW = lib.price(None)\n")
    assert memex("check", code=1).startswith("report.py:3")


@pytest.mark.parametrize(("imported", "breaks"), [("java.io.*", False), ("java.util.*", True)])
def test_an_import_may_give_way_to_its_whole_package(world, memex, change, imported, breaks):
    app = "import java.io.File;\n\nclass App {\n  void run() {\n    stop();\n  }\n}\n"
    change("App.java", app, app.replace("java.io.File", imported))
    world.put("App.java", app.replace("stop()", 'new File("a")'))
    memex("check", code=int(breaks))


def test_what_cannot_be_checked_exits_with_2(world, memex):
    assert "names no commit" in memex("check", "--against", "nowhere", code=2)
    world.run("cd ../side && git checkout -q --orphan apart && git commit -qm apart")
    assert "no commit in common" in memex("check", "--against", "apart", code=2)
    assert "Name a branch" in memex("check")


@pytest.fixture
def change(world):
    """The other side turns one version of a file into another."""

    def make(path, before, after):
        world.put(path, before)
        world.run("git add -A && git commit -qm api && git -C ../side merge -q main")
        world.put(f"../side/{path}", after)

    return make


@pytest.mark.parametrize(
    ("parameters", "call", "breaks"),
    [
        ("text, color=None", "show('a')", False),
        ("text, color=None", "show('a', color=1)", False),
        ("text, color=None", "show('a', file=1)", True),
        ("text, color=None", "show('a', 1)", True),
        ("text, color=None", "show(*rows)", True),
        ("text, color=None", "map(show, rows)", True),
        ("message, file=None, color=None", "show('a')", False),
        ("message, file=None, color=None", "show(text='a')", True),
        ("text, file, color=None", "show('a', 1)", False),
        ("text, file, color=None", "show('a')", True),
    ],
)
def test_a_call_is_tried_against_the_new_signature(world, memex, change, parameters, call, breaks):
    show = "def show({}):\n    pass\n"
    change("api.py", show.format("text, file=None, color=None"), show.format(parameters))
    world.put("user.py", f"from api import show\n\n\ndef run(rows):\n    {call}\n")
    memex("check", code=int(breaks))


def test_the_call_that_breaks_is_named_and_not_the_first(world, memex, change):
    change("api.py", "def show(a, b=1):\n    pass\n", "def show(a):\n    pass\n")
    world.put("user.py", "import api\n\n\ndef run():\n    api.show(1)\n    api.show(1, 2)\n")
    assert memex("check", code=1).startswith("user.py:6 run")


@pytest.mark.parametrize(
    ("value", "breaks"),
    [("cart.Name", False), ("cart.Size", True), ("Cart{Size: 1}", True), ('Cart{"a", 1}', True)],
)
def test_a_field_matters_to_those_who_touch_it(world, memex, change, value, breaks):
    cart = "package shop\n\ntype Cart struct {\n\tName string\n\tSize int\n}\n"
    change("api.go", cart, cart.replace("\tSize int\n", ""))
    world.put("user.go", f"package shop\n\nfunc run(cart Cart) any {{\n\treturn {value}\n}}\n")
    memex("check", code=int(breaks))


def test_a_constructor_matters_to_those_who_call_it(world, memex, change):
    cart = "class Cart:\n    def __init__(self{}):\n        pass\n"
    change("api.py", cart.format(""), cart.format(", owner"))
    world.put("user.py", "from api import Cart\n\n\ndef run(cart: Cart):\n    return cart\n")
    memex("check")
    world.put("user.py", "from api import Cart\n\n\ndef run(cart: Cart):\n    return Cart()\n")
    assert memex("check", code=1).startswith("user.py:5 run")


@pytest.mark.parametrize(("line", "breaks"), [("show(bold=1)", False), ("return show()", True)])
def test_a_result_matters_to_those_who_take_it(world, memex, change, line, breaks):
    show = "def show({}**styles) -> {}:\n    pass\n"
    change("api.py", show.format("file=None, ", "int"), show.format("", "str"))
    world.put("user.py", f"from api import show\n\n\ndef run():\n    {line}\n")
    memex("check", code=int(breaks))


def test_it_can_run_as_a_git_hook(world):
    world.put(".git/hooks/pre-commit", f"#!/bin/sh\nexec '{sys.executable}' -m memex_v1 v1 check\n")
    world.put("app.py", USE)
    world.run("chmod +x .git/hooks/pre-commit && git commit -qam use")
    world.put("../side/lib.py", BROKEN)
    assert "in a merge with main" in world.run("git -C ../side commit -qam money", check=False)
