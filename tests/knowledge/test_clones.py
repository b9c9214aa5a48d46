"""Clones that share one store, as teammates do on Neo4j: right answers, and no tug of war."""

import time

import pytest

from memex_v1.knowledge.graph import atlas, line
from memex_v1.knowledge.store import Wanted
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
    return clone.outlook()


def settled_tip(*clones):
    """It stays where it is, however often they ask."""
    tips = [(clone.outlook(), clone.store.tip(clone.id))[1] for clone in clones * 3]
    assert len(set(tips[len(clones) :])) == 1
    return tips[-1]


def decisions(outlook):
    return [fact.text for fact in outlook.facts(Wanted())]


def test_each_gets_its_own_branch_though_it_lacks_the_tip(world, clones):
    ann, bob = clones
    anns = run(world, ann, f"git checkout -qb tax && {TO_TAX} && {commit(DECIDED)}").view.commit
    run(world, bob, f"sed -i s/price/cost/ *.py && {commit('cost')}")
    assert settled_tip(ann, bob).commit == anns
    assert (callee(ann.outlook()), callee(bob.outlook())) == ("tax", "cost")
    assert (decisions(ann.outlook()), decisions(bob.outlook())) == ([DECIDED], [])


def test_one_that_takes_the_line_over_drops_the_commits_that_it_never_had(world, clones):
    ann, bob = clones
    run(world, ann, f"{TO_TAX} && {commit(DECIDED, -5)}")
    outlook = run(world, bob, f"sed -i s/price/cost/ *.py && {commit('cost')}")
    assert settled_tip(ann, bob).commit == outlook.view.commit
    assert [each.subject for each in bob.outlook().commits()] == ["cost", "start"]
    assert (callee(ann.outlook()), callee(bob.outlook())) == ("tax", "cost")
    assert (decisions(ann.outlook()), decisions(bob.outlook())) == ([DECIDED], [])


def test_commits_that_are_dated_ahead_do_not_take_turns(world, clones):
    for clone, name in zip(clones, ("tax", "cost"), strict=True):
        run(world, clone, f"sed -i s/price/{name}/ *.py && {commit(name, 3)}")
    assert settled_tip(*clones).commit == clones[0].outlook().view.commit


def test_exclusions_of_ones_own_do_not_move_the_line_and_committed_ones_do(world, clones):
    ann, bob = clones
    tip = settled_tip(ann, bob)
    exclude = """mkdir .memex && echo 'exclude = ["app.py"]' > .memex/config.toml"""
    outlook = run(world, bob, f"{exclude} && {TO_TAX} && {commit('tax', -9)}")
    assert settled_tip(ann, bob) == tip
    assert "app.py" not in outlook.graph.modules
    assert callee(ann.outlook()) == "price"
    outlook = run(world, bob, f"git add -A && {commit('exclude', -9)}")
    assert settled_tip(ann, bob).commit == outlook.view.commit
    assert callee(ann.outlook()) == "price"


def test_a_later_memex_takes_the_line_and_an_earlier_one_leaves_it(world, clones, monkeypatch):
    ann, bob = clones
    ann.outlook()
    with monkeypatch.context() as later:
        later.setattr(atlas, "FORMAT", atlas.FORMAT + 1)
        run(world, bob, f"{TO_TAX} && {commit('tax', -9)}")
    pull = "git pull -q --ff-only ../bob main"
    outlook = run(world, ann, f"{pull} && sed -i s/tax/vat/ *.py && {commit('vat', -9)}")
    assert line.format_of(ann.store.tip(ann.id).recipe) == atlas.FORMAT + 1
    assert callee(outlook) == "vat"
