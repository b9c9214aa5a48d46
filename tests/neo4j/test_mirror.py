"""Teammates whose tools use one Neo4j directly. Their hooks read a copy."""

from contextlib import closing

import pytest

from memex_v1.knowledge.library import Library
from memex_v1.knowledge.team.channels import Mirror
from tests.support.laptops import (  # noqa: F401
    NEW,
    OLD,
    PROJECT,
    check_that_a_reversal_holds,
    laptop,
)


@pytest.fixture
def choose(neo4j):
    def choose(machine):
        password = {k: v for k, v in neo4j.environment.items() if k != "NEO4J_URI"}
        machine.memex("init", "--neo4j-uri", neo4j.login.uri, **password)
        return machine

    return choose


def mirror(machine, login=None):
    with closing(Library(machine.home, login=login)) as library:
        Mirror(library, PROJECT).run()


def test_a_decision_that_a_teammate_supersedes_holds_an_edit_once(laptop, choose):  # noqa: F811
    ana, ben = choose(laptop("ana")), choose(laptop("ben"))
    assert "by Claude Code" in check_that_a_reversal_holds(ana, ben)


def test_the_guard_goes_on_without_neo4j_and_the_copy_catches_up(laptop, choose, neo4j):  # noqa: F811
    ana, ben = choose(laptop("ana")), choose(laptop("ben"))
    old, session = ana.tools.decide(OLD, symbol="price"), ben.new_session()
    ben.wait_until(lambda: ben.fact(old))
    neo4j.kill()
    ben.read(session, "lib.py")
    assert OLD in ben.edit(session)[1]
    assert ben.holds(ben.stale_session())

    neo4j.start()
    new = ana.tools.decide(NEW, supersedes=old)
    ben.read(session, "lib.py")
    ben.wait_until(lambda: ben.fact(new))
    held, notice = ben.edit(session)
    assert old in held and NEW in notice


def test_the_files_own_facts_go_up_only_once_the_choice_is_stored(laptop, choose, neo4j, store):  # noqa: F811
    ana = laptop("ana")
    id = ana.tools.decide(OLD)
    mirror(ana, neo4j.login)
    assert store.acts(PROJECT) == []
    mirror(choose(ana))
    assert id in [act.id for act in store.acts(PROJECT)]


def test_a_neo4j_that_was_emptied_gets_its_facts_back(laptop, choose, neo4j, store):  # noqa: F811
    ana = choose(laptop("ana"))
    id = ana.tools.decide(OLD)
    mirror(ana)
    neo4j.empty()
    mirror(ana)
    assert [act.id for act in store.acts(PROJECT)] == [id]
