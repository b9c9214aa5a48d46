"""Teammates whose tools use one Neo4j directly. Their hooks read a copy."""

from contextlib import closing

import pytest

from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.team.channels import MirrorChannel
from tests.support.teammates import (
    NEW,
    OLD,
    PROJECT,
    check_that_a_reversal_holds,
    teammate,  # noqa: F401
)


@pytest.fixture
def choose(neo4j):
    def choose(machine):
        password = {k: v for k, v in neo4j.environment.items() if k != "NEO4J_URI"}
        machine.memex("init", "--neo4j-uri", neo4j.store_config.uri, **password)
        return machine

    return choose


def mirror(machine, store_config=None):
    with closing(ProjectManager(machine.home, store_config=store_config)) as manager:
        MirrorChannel(manager, PROJECT).run()


def test_a_decision_that_a_teammate_supersedes_holds_an_edit_once(teammate, choose):  # noqa: F811
    ana, ben = choose(teammate("ana")), choose(teammate("ben"))
    assert "by Claude Code" in check_that_a_reversal_holds(ana, ben)


def test_the_guard_goes_on_without_neo4j_and_the_copy_catches_up(teammate, choose, neo4j):  # noqa: F811
    ana, ben = choose(teammate("ana")), choose(teammate("ben"))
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


def test_the_files_own_facts_go_up_only_once_the_choice_is_stored(teammate, choose, neo4j, store):  # noqa: F811
    ana = teammate("ana")
    id = ana.tools.decide(OLD)
    mirror(ana, neo4j.store_config)
    assert store.events(PROJECT) == []
    mirror(choose(ana))
    assert id in [act.id for act in store.events(PROJECT)]


def test_a_neo4j_that_was_emptied_gets_its_facts_back(teammate, choose, neo4j, store):  # noqa: F811
    ana = choose(teammate("ana"))
    id = ana.tools.decide(OLD)
    mirror(ana)
    neo4j.empty()
    mirror(ana)
    assert [act.id for act in store.events(PROJECT)] == [id]
