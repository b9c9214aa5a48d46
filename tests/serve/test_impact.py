"""What `predict_impact` names, in what order, and why."""

import pytest

from tests.support.mcp_client import ToolRefused, ids, section

SHOP = {
    "tax.py": "from rates import rate\n\n\ndef levy(amount):\n    return amount * rate()\n",
    "rates.py": "def rate():\n    return 1\n",
    "cart.py": "from tax import levy\n\n\ndef total():\n    return levy(1)\n",
    "mail.py": "def send():\n    pass\n",
    "notes.md": "Notes\n",
}


@pytest.fixture(autouse=True)
def shop(world):
    """In a commit too sweeping to tie its files together."""
    world.start(SHOP | {f"filler/{n}.txt": "" for n in range(30)})


def impact(tools, path):
    """The reasons by file, in order."""
    lines = section(tools.predict_impact(file_path=path), "Likeliest first")
    return {file: why[1:-1] for file, _, why in (line.partition(" ") for line in lines)}


def change(world, *paths):
    world.run("".join(f"echo '# more' >> {path}; " for path in paths) + "git commit -qam more")


def test_users_come_before_what_is_used(tools):
    assert list(impact(tools, "tax.py").items()) == [
        ("cart.py", "calls or extends levy; imports it"),
        ("rates.py", "is used by it"),
    ]


def test_files_that_changed_with_it_come_first(world, tools):
    for other in ("notes.md", "notes.md", "mail.py"):
        change(world, "tax.py", other)
    found = impact(tools, "tax.py")
    assert list(found) == ["notes.md", "mail.py", "cart.py", "rates.py"]
    assert found["notes.md"] == "changed with it in 2 commits"


@pytest.mark.parametrize(
    ("source", "test"),
    [
        ("ship.py", "tests/test_ship.py"),
        ("ship.go", "ship_test.go"),
        ("src/ship/index.ts", "src/ship/index.test.ts"),
        ("main/Ship.java", "test/ShipTest.java"),
        ("lib/ship.rb", "spec/ship_spec.rb"),
    ],
)
def test_a_test_is_paired_by_its_name(world, tools, source, test):
    world.put(source, "\n")
    world.put(test, "\n")
    assert impact(tools, source) == {test: "is named as its test"}
    assert list(impact(tools, test)) == [source]


def test_a_common_name_is_paired_only_by_its_folder(world, tools):
    for app in "vans", "carts", "bills", "users":
        world.put(f"tests/{app}/test_models.py", "\n")
    world.put("vans/models.py", "\n")
    world.put("other/models.py", "\n")
    assert list(impact(tools, "vans/models.py")) == ["tests/vans/test_models.py"]
    assert impact(tools, "other/models.py") == {}


def test_a_shared_fact_ties_two_files(tools):
    id = tools.decide("`send` in mail.py runs only after `levy` in tax.py has.")
    assert impact(tools, "tax.py")["mail.py"] == f"shares {id}"
    assert ids(tools.predict_impact(file_path="tax.py")) == [id]


def test_uncommitted_work_counts(world, tools):
    change(world, "tax.py", "notes.md")
    world.put("bill.py", SHOP["cart.py"])
    world.run("rm cart.py notes.md")
    assert list(impact(tools, "tax.py")) == ["bill.py", "rates.py"]


def test_a_file_that_stands_alone(tools):
    assert "Nothing is known to use it" in tools.predict_impact(file_path="mail.py")


@pytest.mark.parametrize("path", ["mail.py", "nowhere.py", "../outside.py", "", "filler"])
def test_a_deleted_or_unknown_file_is_refused(world, tools, path):
    world.run("rm mail.py")
    world.run("git commit -qam gone")
    with pytest.raises(ToolRefused, match="is a folder" if path == "filler" else "is no file"):
        tools.predict_impact(file_path=path)
