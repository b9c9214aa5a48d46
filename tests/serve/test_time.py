"""`as_of` is valid time, and `known_at` is recorded time."""

from datetime import UTC, datetime

import pytest

from tests.support.mcp_client import ids, section

pytestmark = pytest.mark.usefixtures("shop")


def now():
    return datetime.now(UTC).isoformat()


def commit(world, command, date=""):
    dated = f"export GIT_COMMITTER_DATE='{date}';" * bool(date)
    return world.run(
        f"{dated} {command} && git add -A && git commit -qm step --allow-empty"
        " && git rev-parse HEAD"
    ).strip()


def callers(tools, **when):
    answer = tools.get_symbol_context(symbol_name="price", **when)
    return [line.split()[1] for line in section(answer, "Callers")]


def test_code_as_of_a_commit_a_branch_or_a_date(shop, tools):
    shop.run(
        "GIT_COMMITTER_DATE=2020-01-01T12:00:00 git commit -q --amend --no-edit && git tag old"
    )
    commit(shop, "echo 'def a(): price(1)' >> lib.py", "2021-06-01T12:00:00")
    shop.run("git checkout -qb side")
    commit(shop, "echo 'def b(): price(1)' >> lib.py")
    shop.run("git checkout -q main && echo 'def c(): price(1)' >> lib.py")
    assert callers(tools) == ["Cart.total", "a", "c"]
    assert callers(tools, as_of="HEAD") == callers(tools, as_of="2021-06-01") == ["Cart.total", "a"]
    assert callers(tools, as_of="old") == callers(tools, as_of="2021-05-31") == ["Cart.total"]
    assert callers(tools, as_of="side") == ["Cart.total", "a", "b"]
    assert "no symbol" in tools.get_symbol_context(symbol_name="price", as_of="2019-01-01")


def test_a_commit_from_before_the_line(shop, tools):
    shop.run("git tag old && for i in $(seq 35); do git commit -q --allow-empty -m $i; done")
    commit(shop, "echo 'def a(): price(1)' >> lib.py")
    assert callers(tools, as_of="old") == ["Cart.total"]


def test_an_old_commit_that_memex_learned_of_late(shop, tools):
    before = now()
    assert callers(tools) == ["Cart.total"]
    between = now()
    late = commit(shop, "echo 'def a(): price(1)' >> lib.py", "2020-01-01T12:00:00")
    assert callers(tools, as_of=late) == callers(tools, known_at=now()) == ["Cart.total", "a"]
    assert callers(tools, known_at=between) == ["Cart.total"]
    assert callers(tools, known_at=before) == []


def test_facts_in_both_times(shop, tools):
    first_commit = commit(shop, "true")
    old = tools.decide("Prices are capped at the limit", symbol="price")
    second_commit, between = commit(shop, "sed -i s/min/max/ lib.py"), now()
    new = tools.decide("Prices are at least the limit", supersedes=old)

    def decided(**when):
        return tools.get_symbol_context(symbol_name="price", **when)

    assert ids(decided()) == [new]
    assert ids(decided(as_of=first_commit)) == []
    assert ids(decided(as_of=second_commit)) == ids(decided(as_of=between)) == [old]
    assert f"replaced with {new}" in decided(as_of=between)
    assert ids(decided(known_at=between)) == [old] and new not in decided(known_at=between)
