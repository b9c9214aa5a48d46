"""Facts that the repository states itself come and go with their sources."""

import pytest

from memex_v1.knowledge.facts.recording import FactRecorder
from memex_v1.knowledge.model.fact import FactOrigin
from memex_v1.repo.location import locate
from tests.support.mcp_client import ids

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


@pytest.mark.parametrize("was_seen", [True, False])
def test_a_reverted_decision_is_gone(shop, tools, was_seen):
    shop.run(DECIDE)
    assert not was_seen or ids(tools.get_recent_decisions())
    shop.run("git revert --no-edit HEAD")
    assert ids(tools.get_recent_decisions()) == []


def test_a_choice_in_the_docs_alone_is_no_decision(shop, tools):
    shop.run("echo Hi > README.md && git add -A && git commit -qm 'Use Markdown instead of reST'")
    assert ids(tools.get_recent_decisions()) == []


def test_the_same_comment_in_two_functions_is_two_problems(shop, tools):
    shop.put("two.py", "".join(f"def {f}():\n    # TODO: handle errors\n    pass\n" for f in "ab"))
    first, second = ids(tools.get_open_problems())
    tools.resolve_problem(problem_id=first, resolution_text="Handled")
    assert ids(tools.get_open_problems()) == [second]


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


@pytest.mark.parametrize("then", ["true", COMMIT])
def test_a_comment_is_resolved_after_its_removal_and_is_open_if_it_returns(shop, tools, then):
    shop.run(f"{TODO} && {COMMIT}")
    [id] = ids(tools.get_open_problems())
    shop.run(f"sed -i /FIXME/d lib.py && {then}")
    assert "resolved medium problem" in tools.resolve_problem(problem_id=id, resolution_text="Done")
    shop.run("git commit -qa --allow-empty -m done")
    assert ids(tools.get_open_problems()) == []
    for command in (TODO, COMMIT):
        shop.run(command)
        assert ids(tools.get_open_problems()) == [id]


def test_a_comment_that_was_ruled_out_stays_so_when_its_file_moves(shop, tools):
    shop.run(f"{TODO} && {COMMIT}")
    tools.invalidate_edge(edge_id=ids(tools.get_open_problems())[0], reason="Counts are checked")
    shop.run(f"git mv lib.py money.py && {COMMIT}")
    assert ids(tools.get_open_problems()) == []


def test_a_decision_of_one_branch_is_not_anothers(shop, tools):
    shop.run(f"git checkout -qb work && {DECIDE} && git worktree add -q ../trunk main")
    assert len(ids(tools.get_recent_decisions())) == 1
    assert ids(tools.get_recent_decisions(as_of="main")) == []
    briefing = tools.get_context_briefing(repo="../trunk")
    assert ids(briefing) == [] and "Raise prices" not in briefing and "| start" in briefing


def test_each_of_two_clones_has_its_own_comments_and_commits(shop, tools):
    shop.run(f"{TODO} && {COMMIT}")
    [ours] = ids(tools.get_open_problems())
    other = shop.repo.parent / "other"
    shop.run("git clone -q . ../other")
    shop.run(
        "sed -i s/negative/odd/ lib.py && git commit -qam Odd -m 'Decision: counts are even'",
        cwd=other,
    )
    assert len(ids(tools.get_context_briefing(repo="../other"))) == 2
    assert ids(tools.get_context_briefing()) == [ours]
    shop.run(DECIDE)
    assert "limit is a floor" in tools.get_recent_decisions()


def test_a_validated_adr_follows_its_file_and_its_words(shop, tools, manager):
    shop.put("docs/adr/0001-money.md", ADR.format("Accepted"))
    shop.run(COMMIT)
    [id] = ids(tools.get_recent_decisions())
    FactRecorder(manager.project(locate(shop.repo)).view(), "Ann", FactOrigin.PERSON).validate(id)
    shop.run(f"git mv docs/adr/0001-money.md docs/adr/0001-cents.md && {COMMIT}")
    answer = tools.get_recent_decisions()
    assert len(ids(answer)) == 1 and "0001-cents.md" in answer and "validated by Ann" in answer
    shop.put("docs/adr/0001-old.md", ADR.format("Superseded by 0002"))
    shop.run(f"git rm -q docs/adr/0001-cents.md && {COMMIT}")
    assert ids(tools.get_recent_decisions()) == []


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
