"""Facts that the repository states itself come and go with their sources."""

import pytest

from tests.support.asking import ids

pytestmark = pytest.mark.usefixtures("shop")
DECIDE = (
    "sed -i s/min/max/ lib.py && git commit -qam 'Raise prices' -m 'Decision: the limit is a floor'"
)
TODO = "sed -i '8i\\    # FIXME: negative counts give a refund' lib.py"
COMMIT = "git add -A && git commit -qm change"
ADR = "# 1. Money\n\n## Status\n\n{}\n\n## Decision\n\nWe will keep `price` in cents.\n"


def test_a_commit_gives_a_decision_on_the_symbols_that_it_changed(shop, tools):
    shop.run(DECIDE)
    answer = tools.get_symbol_context(symbol_name="price")
    assert "decision on lib.py:7 price (from commit" in answer and "limit is a floor" in answer
    assert ids(tools.get_symbol_context(symbol_name="total")) == []


def test_it_outlasts_a_rebase_and_leaves_with_its_commit(shop, tools):
    shop.run(f"git checkout -qb work && {DECIDE}")
    [id] = ids(tools.get_recent_decisions())
    shop.run("git checkout -q main && git commit -q --allow-empty -m other")
    assert ids(tools.get_recent_decisions()) == []
    shop.run("git rebase -q main work")
    assert ids(tools.get_recent_decisions()) == [id]
    shop.run("git reset -q --hard main")
    assert ids(tools.get_recent_decisions()) == []


def test_a_linked_worktree_sees_the_decisions_of_its_own_commits(shop, tools):
    shop.run(f"git worktree add -q ../side && cd ../side && {DECIDE}")
    assert len(ids(tools.get_recent_decisions(repo="../side"))) == 1
    assert ids(tools.get_recent_decisions()) == []


def test_a_comment_is_a_problem_for_as_long_as_it_is_on_the_disk(shop, tools):
    shop.run(TODO)
    assert "medium problem on lib.py:7 price (from a comment" in tools.get_open_problems()
    [id] = ids(tools.get_open_problems())
    shop.run(f"{COMMIT} && git tag marked")
    assert ids(tools.get_open_problems()) == [id]
    shop.run("sed -i /FIXME/d lib.py")
    assert ids(tools.get_open_problems()) == []
    shop.run(COMMIT)
    assert ids(tools.get_open_problems()) == []
    assert ids(tools.get_open_problems(as_of="marked")) == [id]
    shop.run(f"{TODO} && {COMMIT}")
    assert ids(tools.get_open_problems()) == [id]


@pytest.mark.parametrize("first", ["true", COMMIT])
def test_a_comment_that_was_resolved_stays_so(shop, tools, first):
    shop.run(f"{TODO} && {first}")
    [id] = ids(tools.get_open_problems())
    assert "Remove its comment" in tools.resolve_problem(problem_id=id, resolution_text="Clamped")
    assert ids(tools.get_open_problems()) == []
    shop.run(f"echo 'RATE = 1' >> lib.py && {COMMIT}")
    assert ids(tools.get_open_problems()) == []


def test_an_adr_holds_until_its_status_says_otherwise(shop, tools):
    shop.put("docs/adr/0001-money.md", ADR.format("Accepted"))
    shop.run(COMMIT)
    answer = tools.get_symbol_context(symbol_name="price")
    assert "from docs/adr/0001-money.md" in answer and "in cents" in answer
    shop.put("docs/adr/0001-money.md", ADR.format("Superseded by 0002"))
    assert ids(tools.get_recent_decisions()) == []
    shop.run(COMMIT)
    assert ids(tools.get_recent_decisions()) == []
    assert "superseded decision" in tools.search_context(query=ids(answer)[0])
