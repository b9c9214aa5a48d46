"""Mining and counting harmless changes, on a commit that has one of each kind."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from bench import harmless, replay
from bench.agent import Answer
from bench.baselines import MEMEX
from bench.project_tests import offline
from bench.replay_cases import CHANGES, Case
from bench.replay_mining import mine, recent_commits
from bench.tree import scratch_copy

BEFORE = """\
class Cart:
    size = 0


def price(item):
    return item


def tax(item):
    return item * 2


def rate(item):
    return 1


def label(item):
    return "a"
"""
AFTER = """\
class Cart:
    size = 0
    owner = None


def price(item: int, currency=None):
    \"\"\"A docstring is no change of the body.\"\"\"
    return item


def tax(item):
    return item + item


def rate(item):
    return 2


def label(item, locale):
    return "a"
"""
USERS = {
    "test_type": "cart = Cart()\n    assert cart",
    "test_signature": "paid = price(1)\n    assert paid == 1",
    "test_body": "paid = price(tax(1))\n    assert paid == 2",
    "test_that_now_fails": "found = rate(1)\n    assert found == 1",
    "test_that_no_longer_checks": "if not sum([1]):\n        label(1)",
    "never_run": "paid = price(2)\n    return paid\n\n\ndef test_something_else(): ...",
}


@pytest.fixture
def isolated_pytest(monkeypatch, tmp_path):
    if not shutil.which("unshare") or offline("true", cwd=tmp_path).returncode:
        pytest.skip("A project's tests run only in a network of their own.")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def test_a_harmless_case_checks_and_has_tests_that_run_it_and_pass(world, isolated_pytest):
    imports = "from lib import Cart, label, price, rate, tax"
    files = {
        f"{name}.py": f"{imports}\n\n\ndef {name}():\n    {code}\n" for name, code in USERS.items()
    }
    world.start({"lib.py": BEFORE, **files})
    world.put("lib.py", AFTER)
    world.run("git commit -qam 'Change everything'")
    with scratch_copy(world.repo) as tree:
        assert recent_commits(tree, removing="class ") == []
        commits = recent_commits(tree, removing="def ")
        cases = list(mine(tree, "shop", commits, dict.fromkeys(CHANGES, 9), seconds=600))
    assert [(case.change, case.cause, case.tests) for case in cases] == [
        ("body", ["tax"], "test_body.py::test_body"),
        ("signature", ["price"], "test_signature.py::test_signature"),
        ("type", ["Cart"], "test_type.py::test_type"),
    ]


def test_signatures_and_types_count_as_interface_only():
    def outcome(expect, change, held):
        case = Case("shop", "a", "b", "app.py", "total", 1, 3, [], expect, [], change)
        return replay.Outcome(case, {MEMEX: Answer(held)})

    go = [outcome("pass", "signature", True), outcome("pass", "type", False)]
    rust = [outcome("pass", "body", True), outcome("hold", None, False)]
    rows = harmless.summary({"Go": go, "Rust": rust}).splitlines()[2:]
    assert [re.findall(r"\d+/\d+", row) for row in rows] == [
        ["1/2", "1/1", "0/0", "0/0"],
        ["0/0", "0/0", "1/1", "0/1"],
        ["1/2", "1/1", "1/1", "0/1"],
    ]
