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


def test_what_cannot_be_checked_exits_with_2(world, memex):
    assert "names no commit" in memex("check", "--against", "nowhere", code=2)
    world.run("cd ../side && git checkout -q --orphan apart && git commit -qm apart")
    assert "no commit in common" in memex("check", "--against", "apart", code=2)
    assert "Name a branch" in memex("check")
