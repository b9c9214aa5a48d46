"""The benchmarks' counts, on a history that is small enough to count by hand."""

import json
import re

import pytest
from typer.testing import CliRunner

from bench import case_files
from bench.__main__ import app
from bench.agent import Agent, Answer
from bench.languages import GO, PYTHON, TYPESCRIPT
from bench.noise_edits import recent_commits
from bench.replay_cases import Case
from bench.tree import scratch_copy
from memex_v1.guard.handlers.news import WITH_WRITE

LIB = "def price(item):\n    return item\n\n\ndef name(item):\n    return str(item)\n"
APP = """\
from lib import name, price


def total(item):
    return price(item)


def title(item):
    return name(item)
"""


@pytest.fixture
def commits(world):
    """`price` gains a parameter; then one commit mends its caller and adds a note."""
    world.start({"lib.py": LIB, "app.py": APP})
    converting = "price(item, currency):\n    return item * currency.rate"
    world.put("lib.py", LIB.replace("price(item):\n    return item", converting))
    world.run("git commit -qam 'Take a currency'")
    world.put("app.py", APP.replace("price(item)", "price(item, 'EUR')"))
    world.put("notes.txt", "Prices are in euros.\n")
    world.run("git add -A && git commit -qm 'Give the currency'")
    return world.run("git rev-list --reverse HEAD").split()


@pytest.fixture
def replay(world, commits, tmp_path):
    def run(*options):
        common = ("shop", commits[0], commits[1], "app.py")
        cases = [
            Case(*common, "total", 4, 5, ["lib.py"], "hold", ["price"]),
            Case(*common, "title", 8, 9, ["lib.py"], "pass", []),
            Case(*common, "title", 8, 9, ["lib.py"], "hold", []),  # mislabelled, to be missed
        ]
        case_files.save(cases, tmp_path / "cases.jsonl")
        return bench("replay", world.repo, "--cases", tmp_path / "cases.jsonl", *options)

    return run


@pytest.fixture
def broken_guard(monkeypatch):
    def fail(agent, edit):
        raise RuntimeError("out of order")

    monkeypatch.setattr(Agent, "make", fail)


def bench(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def figures(output, guard):
    row = re.search(rf"(?m)^\| {guard} +\| (\S+).*?\| (\S+)", output)
    return row[1], row[2]


def test_replay_counts_each_guard_and_names_the_miss(replay):
    output = replay()
    assert figures(output, "memex") == ("1/2", "0/1")
    assert figures(output, "same-file guard") == ("0/2", "0/1")
    assert figures(output, "whole-file guard") == ("2/2", "1/1")
    assert re.findall(r"missed: shop \w+ (.*)", output) == ["app.py:8 title"]


def test_only_memex_sees_a_change_in_a_file_that_was_not_read(replay):
    output = replay("--unread")
    assert figures(output, "memex") == ("1/2", "0/1")
    assert figures(output, "whole-file guard") == ("0/2", "0/1")


def test_a_failure_in_replay_is_a_miss_of_either_kind(replay, broken_guard):
    output = replay()
    assert figures(output, "memex") == ("0/2", "1/1")
    assert re.findall(r"failed: shop \w+ \S+ (\w+)", output) == ["total", "title"]
    assert "RuntimeError: out of order" in output


def test_replay_by_script_counts_the_edits_told_of(replay):
    output = replay("--script")
    assert re.search(r"\| all +\| 1/2 .*\| 0/1 ", output)
    assert re.findall(r"missed: shop \w+ (.*)", output) == ["app.py:8 title, by perl"]


@pytest.mark.parametrize(
    ("notice", "told"),
    [
        ("memex: app.py and lib.py changed while your command ran.", "0/2"),
        ("app.py:4 total: body changed\n| +     return price(item)", "0/2"),
        ("| + def price(item, currency):", "2/2"),
        ("lib.py:1 price: removed", "1/2"),
        (f"memex: {WITH_WRITE}\n\nlib.py:1 price: removed", "0/2"),
        (f"memex: {WITH_WRITE}\n\nmemex: the edit was made.\n\nlib.py:1 price: removed", "1/2"),
    ],
)
def test_only_a_notice_that_shows_the_change_tells_of_it(replay, monkeypatch, notice, told):
    def turn(agent, calls):
        calls[0].perform()
        return [Answer(notice=notice)]

    monkeypatch.setattr(Agent, "turn", turn)
    assert figures(replay("--script"), "all")[0] == told


def test_noise_counts_holds_and_finds_their_labels(world, commits, tmp_path):
    holds, labels = tmp_path / "holds.txt", tmp_path / "labels.jsonl"
    output = bench("noise", world.repo, "--holds", holds)
    assert "2 edits from 1 commits" in output
    assert figures(output, "memex") == ("50.0", "0.0")
    assert figures(output, "same-file guard") == ("0.0", "0.0")
    assert figures(output, "whole-file guard") == ("50.0", "0.0")
    assert "needless 0.0 (0), unlabelled 50.0 (1)" in output

    heading, *rest = holds.read_text().splitlines()
    key = {"commit": commits[2][:10], "file": "app.py", "symbol": "price"}
    assert json.loads(heading.removeprefix("=== ")) == key | {"label": "unlabelled"}
    assert "+    return price(item, 'EUR')" in rest
    assert "| + def price(item, currency):" in rest

    labels.write_text(json.dumps(key | {"label": "needless", "reason": "A test."}))
    assert "needless 50.0 (1), unlabelled 0.0 (0)" in bench("noise", world.repo, "--labels", labels)


def test_a_failure_in_noise_is_a_needless_hold(world, commits, broken_guard):
    output = bench("noise", world.repo)
    assert "needless 100.0 (2)" in output
    assert "RuntimeError: out of order" in output


def test_the_edits_of_a_commit_add_up_to_the_commit(world, commits):
    lines = ["x = 1"] * 40  # so that no hunk is unique by itself
    world.put("same.py", "\n".join(lines) + "\n")
    world.run("git add -A && git commit -qm before")
    final = "\n".join(["first = 0", *lines[:20], "y = 2", *lines[22:], "last = 3"])
    world.put("same.py", final)
    world.run("git rm -q notes.txt && git commit -qam after")
    with scratch_copy(world.repo) as tree:
        removal, *edits = next(recent_commits(tree, PYTHON)).edits
    assert (removal.path, removal.after) == ("notes.txt", None)
    text = "\n".join(lines) + "\n"
    for edit in edits:
        assert text.count(edit.old) == 1
        text = text.replace(edit.old, edit.new)
        assert text == edit.after
    assert text == final


@pytest.mark.parametrize(
    ("language", "function", "copy"),
    [
        (PYTHON, "@get\ndef get(): get()", "@get\ndef get_again(): get()"),
        (GO, "func (s *get[T]) get() {", "func (s *get[T]) get_again() {"),
        (TYPESCRIPT, "@get() async get<T>() {", "@get() async get_again<T>() {"),
        (TYPESCRIPT, "const get = () => get()", "const get_again = () => get()"),
    ],
)
def test_a_copy_differs_only_in_its_declared_name(language, function, copy):
    assert language.copy(function, "get") == copy


def test_a_scratch_copy_has_no_branch_that_shows_the_future(world, commits):
    with scratch_copy(world.repo, commits[0]) as tree:
        assert tree.git("for-each-ref") == ""
    assert world.run("git rev-parse main").strip() == commits[-1]
