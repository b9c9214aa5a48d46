"""The benchmark of `check`, on a history that is small enough to count by hand."""

from dataclasses import replace

import pytest
from typer.testing import CliRunner

from bench import case_files, merges
from bench.__main__ import app
from bench.merges import Case
from bench.tree import scratch_copy
from tests.bench.test_accuracy import APP, LIB, figures

MENDED = APP.replace("price(item)", "price(item, 'EUR')")


@pytest.fixture
def cases(world):
    """One commit gives `price` a parameter and mends its caller. A branch adds another caller."""
    world.start({"lib.py": LIB, "app.py": APP})
    world.run("git checkout -qb side")
    world.put("row.py", "from lib import price\n\nROW = price(1)\n")
    world.run("git add -A && git commit -qm 'Add a row' && git checkout -q main")
    world.put("lib.py", LIB.replace("price(item)", "price(item, currency)"))
    world.put("app.py", MENDED)
    world.run("git commit -qam 'Take a currency'")
    parent, commit, side = world.run("git rev-parse main~ main side").split()
    return [
        Case("shop", "merge", side, commit, errors={"row.py": [3]}),
        Case("shop", "mended", parent, commit, "app.py", "total", [4, 5], [4, 5], {"app.py": [5]}),
        Case("shop", "kept", parent, commit, "app.py", "title", [8, 9], [8, 9]),
    ]


@pytest.fixture
def bench(world, tmp_path):
    def run(cases):
        case_files.save(cases, tmp_path / "cases.jsonl")
        arguments = ["merges", str(world.repo), "--cases", str(tmp_path / "cases.jsonl")]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).output

    return run


def test_a_split_merges_into_the_commit_with_the_old_function(world, cases):
    with scratch_copy(world.repo) as tree:
        ours, theirs = cases[1].branches(tree)
        merged = tree.git("merge-tree", "--write-tree", ours, theirs).strip()
        assert "total" not in tree.show(theirs, "app.py")
        assert tree.show(merged, "app.py") == APP
        assert "currency" in tree.show(merged, "lib.py")


def test_breaks_and_clean_merges_are_counted_by_kind(bench, cases):
    output = bench(cases)
    assert figures(output, "real merges") == ("1/1", "0/0")
    assert figures(output, "all") == ("2/2", "0/1")


def test_a_finding_counts_only_where_the_judge_saw_an_error(bench, cases):
    output = bench([replace(cases[0], errors={"lib.py": [1]}), replace(cases[1], errors={})])
    assert figures(output, "all") == ("0/1", "1/1")
    assert "missed: shop merge" in output
    assert "false alarm: shop mended" in output


def test_an_exception_is_the_wrong_answer(bench, cases, monkeypatch):
    monkeypatch.setattr(merges, "check_merges", lambda *_: 1 / 0)
    output = bench(cases)
    assert figures(output, "all") == ("0/2", "1/1")
    assert "ZeroDivisionError" in output
