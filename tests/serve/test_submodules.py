"""The graph's answers across submodules, and about files that it could not read."""

import pytest

from memex_v1.util import limits
from tests.support.mcp_client import ToolRefused, ids, section
from tests.support.sessions import Claude

ADD = "git -c protocol.file.allow=always submodule add -q ../core core && git commit -qm submodule"
CORE = "def price(item):\n    return item\n\n\ndef twice(item):\n    return 2 * price(item)\n"
APP = "from core.lib import price\n\n\ndef total(item):\n    return price(item)\n"


@pytest.fixture
def outer(world):
    world.start({"app.py": APP, "tax.py": "def rate():\n    return 1\n"})
    world.run("git init -q ../core")
    (world.repo.parent / "core/lib.py").write_text(CORE)
    world.run(f"git -C ../core add . && git -C ../core commit -qm core && {ADD}")
    return world


def callers(tools, name):
    return section(tools.get_symbol_context(symbol_name=name), "Callers")


def unread(answer):
    return section(answer, "Not read")


def test_callers_on_both_sides_of_a_submodule_are_listed(outer, tools):
    assert callers(tools, "price") == ["core/lib.py:5-6 twice", "app.py:4-5 total"]
    assert "app.py (calls or extends price" in tools.predict_impact(file_path="core/lib.py")


def test_the_graph_follows_a_submodules_work_and_commits(outer, tools):
    assert len(callers(tools, "price")) == 2
    outer.put("core/more.py", "from .lib import price\n\n\ndef more():\n    return price(1)\n")
    assert "core/more.py:4-5 more (uncommitted)" in callers(tools, "price")
    outer.run("git -C core add . && git -C core commit -qm more")
    assert "core/more.py:4-5 more" in callers(tools, "price")
    outer.run("git submodule -q update")
    assert len(callers(tools, "price")) == 2


def test_a_submodule_is_not_stored_with_a_commit(outer, tools):
    assert callers(tools, "price")
    assert "no symbol is called price" in tools.get_symbol_context(
        symbol_name="price", as_of="HEAD"
    )


def test_a_submodule_of_many_files_is_indexed_in_other_processes(outer, tools):
    for number in range(320):
        outer.put(f"core/m{number}.py", f"from .lib import twice\n\nX = twice({number})\n")
    outer.run("git -C core add . && git -C core commit -qm many")
    assert "Callers (25 of 320)" in tools.get_symbol_context(symbol_name="twice")


def test_a_submodule_that_is_too_large_or_absent_is_named_in_place_of_callers(outer, tools):
    assert "Not read" not in tools.get_symbol_context(symbol_name="rate")
    for number in range(limits.SUBMODULE_FILES):
        outer.put(f"core/m{number}.py", "")
    outer.run("git -C core add . && git -C core commit -qm many")
    answer = tools.get_symbol_context(symbol_name="rate")
    assert unread(answer) == ["core/ (a submodule that is not in the graph)"]
    outer.run("git submodule -q deinit -f core")
    answer = tools.predict_impact(file_path="tax.py")
    assert unread(answer) == ["core/ (a submodule that is not checked out)"]


def test_files_that_have_the_name_and_cannot_be_read_are_named_in_place_of_callers(outer, tools):
    outer.put("page.html", "{{ rate() }}\n")
    outer.put("README.md", "See rate.\n")
    outer.put("long.py", f"from tax import rate\nX = [{'rate(), ' * 3_000}]\n")
    outer.put("other.html", "{{ grate() }}\n")
    expected = [
        "long.py (has the name; it is too large, or does not parse)",
        "page.html (has the name; memex has no grammar for it)",
    ]
    assert unread(tools.get_symbol_context(symbol_name="rate")) == expected
    assert unread(tools.predict_impact(file_path="tax.py")) == expected


def test_code_in_a_missing_submodule_is_not_said_to_be_gone(outer, tools):
    tools.decide("A price is never negative", symbol="price")
    outer.run("git submodule -q deinit -f core")
    assert "gone" not in tools.get_recent_decisions()
    answer = tools.get_symbol_context(symbol_name="price")
    assert unread(answer) == ["core/ (a submodule that is not checked out)"]
    with pytest.raises(ToolRefused, match="in a submodule that is not checked out"):
        tools.predict_impact(file_path="core/lib.py")


def test_an_edit_in_a_submodule_brings_the_outer_projects_decision(outer, tools):
    agent = Claude(outer)
    id = tools.decide("A price is never negative", symbol="price")
    assert agent.edit("core/lib.py", "2 *", "3 *").verdict == "pass"
    assert ids(agent.edit("core/lib.py", "return item", "return -item").notice) == [id]


def test_what_a_submodule_excludes_is_not_in_the_graph(outer, tools):
    outer.put("core/.memex/config.toml", 'exclude = ["lib.py"]\n')
    assert "no symbol is called price" in tools.get_symbol_context(symbol_name="price")
