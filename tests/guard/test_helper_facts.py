"""A decision on a function also covers the private helpers that only it uses."""

import pytest

from tests.support.mcp_client import ids
from tests.support.sessions import Claude

LIB = """\
def price(item):
    return _rounded(_cost(item))


def refund(item):
    return -_cost(item)


def _rounded(amount):
    return round(amount, 2)


def _cost(item):
    return item.cost
"""


@pytest.fixture(params=["committed", "uncommitted"])
def agent(request, world):
    world.start({"lib.py": LIB if request.param == "committed" else ""})
    world.put("lib.py", LIB)
    return Claude(world)


@pytest.fixture
def decision(agent, tools):
    return tools.decide("Prices have two decimals", symbol="price")


def shown(tools):
    return tools.get_symbol_context(symbol_name="price")


def test_an_edit_of_the_helper_brings_the_decision(agent, decision):
    assert agent.edit("lib.py", "item.cost", "item.cost + 1").verdict == "pass"
    answer = agent.edit("lib.py", "amount, 2", "amount, 3")
    assert (answer.verdict, ids(answer.notice)) == ("advise", [decision])


def test_a_change_of_the_helper_marks_the_decision_until_it_is_confirmed(world, tools, decision):
    world.run("sed -i 's/amount, 2)/amount,2)  # cents/; s/item.cost/item.price/' lib.py")
    assert "code unchanged" in shown(tools)
    world.run("sed -i 's/amount,2/amount, 3/' lib.py")
    assert "code changed since in its helper _rounded" in shown(tools)
    tools.record_decision(text="Prices have two decimals", corroborates=decision)
    assert "code unchanged" in shown(tools)


def test_a_cosmetic_change_of_the_function_marks_nothing(world, tools, decision):
    world.run("sed -i 's/_cost(item))/_cost( item ))/' lib.py")
    assert "code unchanged" in shown(tools)


def test_the_helpers_context_has_the_decision(tools, decision):
    assert ids(tools.get_symbol_context(symbol_name="_rounded")) == [decision]
    assert ids(tools.get_symbol_context(symbol_name="_cost")) == []
