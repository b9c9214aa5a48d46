"""Clones that share one store, as teammates do on Neo4j: right answers, and no tug of war."""

import time

import pytest

from memex_v1.knowledge.graph import file_index, indexed_history
from memex_v1.knowledge.query.commit_log import latest_commits
from memex_v1.knowledge.storage.protocol import FactFilter
from tests.knowledge.test_graph import FILES, TO_TAX, callee

DAY = 86_400
DECIDED = "Use tax instead of price, because totals include it"


def commit(subject, days=0):
    return (
        f"GIT_COMMITTER_DATE='@{int(time.time() + days * DAY)} +0000' git commit -qam '{subject}'"
    )


@pytest.fixture
def clones(world, project):
    """Neither fetches from the other."""
    for name, text in FILES.items():
        world.put(name, text)
    world.run(f"git init -qb main && git add -A && {commit('start', -9)}")
    ann = project()
    world.run("git clone -q --no-local . ../bob")
    return ann, project(world.repo.parent / "bob")


def run(world, clone, command):
    world.run(command, cwd=clone.worktree.root)
    return clone.view()


def settled_tip(*clones):
    """It stays where it is, however often they ask."""
    tips = [(clone.view(), clone.store.tip(clone.id))[1] for clone in clones * 3]
    assert len(set(tips[len(clones) :])) == 1
    return tips[-1]


def decisions(view):
    return [fact.text for fact in view.facts(FactFilter())]


def test_each_gets_its_own_branch_though_it_lacks_the_tip(world, clones):
    ann, bob = clones
    anns = run(
        world, ann, f"git checkout -qb tax && {TO_TAX} && {commit(DECIDED)}"
    ).repo_view.commit
    run(world, bob, f"sed -i s/price/cost/ *.py && {commit('cost')}")
    assert settled_tip(ann, bob).commit == anns
    assert (callee(ann.view()), callee(bob.view())) == ("tax", "cost")
    assert (decisions(ann.view()), decisions(bob.view())) == ([DECIDED], [])


def test_one_that_takes_the_line_over_drops_the_commits_that_it_never_had(world, clones):
    ann, bob = clones
    run(world, ann, f"{TO_TAX} && {commit(DECIDED, -5)}")
    view = run(world, bob, f"sed -i s/price/cost/ *.py && {commit('cost')}")
    assert settled_tip(ann, bob).commit == view.repo_view.commit
    assert [each.subject for each in latest_commits(bob.view())] == ["cost", "start"]
    assert (callee(ann.view()), callee(bob.view())) == ("tax", "cost")
    assert (decisions(ann.view()), decisions(bob.view())) == ([DECIDED], [])


def test_commits_that_are_dated_ahead_do_not_take_turns(world, clones):
    for clone, name in zip(clones, ("tax", "cost"), strict=True):
        run(world, clone, f"sed -i s/price/{name}/ *.py && {commit(name, 3)}")
    assert settled_tip(*clones).commit == clones[0].view().repo_view.commit


def test_exclusions_of_ones_own_do_not_move_the_line_and_committed_ones_do(world, clones):
    ann, bob = clones
    tip = settled_tip(ann, bob)
    exclude = """mkdir .memex && echo 'exclude = ["app.py"]' > .memex/config.toml"""
    view = run(world, bob, f"{exclude} && {TO_TAX} && {commit('tax', -9)}")
    assert settled_tip(ann, bob) == tip
    assert "app.py" not in view.graph.modules
    assert callee(ann.view()) == "price"
    view = run(world, bob, f"git add -A && {commit('exclude', -9)}")
    assert settled_tip(ann, bob).commit == view.repo_view.commit
    assert callee(ann.view()) == "price"


def test_a_later_memex_takes_the_line_and_an_earlier_one_leaves_it(world, clones, monkeypatch):
    ann, bob = clones
    ann.view()
    with monkeypatch.context() as later:
        later.setattr(file_index, "FORMAT", file_index.FORMAT + 1)
        run(world, bob, f"{TO_TAX} && {commit('tax', -9)}")
    pull = "git pull -q --ff-only ../bob main"
    view = run(world, ann, f"{pull} && sed -i s/tax/vat/ *.py && {commit('vat', -9)}")
    assert indexed_history.format_of(ann.store.tip(ann.id).recipe) == file_index.FORMAT + 1
    assert callee(view) == "vat"
