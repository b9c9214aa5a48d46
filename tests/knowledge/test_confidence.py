import math

import pytest

from memex_v1.knowledge.model.confidence import DAY, confidence, is_stale, rank
from memex_v1.knowledge.model.fact import Evidence, Fact, FactKind, FactOrigin, Instant


def fact(**fields):
    return Fact(
        "d-1", FactKind.DECISION, FactOrigin.AGENT, "text", "Codex", Instant(0), 0, **fields
    )


def test_it_is_stale_at_exactly_thirty_days():
    assert confidence(fact(), 0) == 0.6
    assert not is_stale(fact(), 30 * DAY - 1)
    assert is_stale(fact(), 30 * DAY)


def test_validation_gives_a_half_life_of_139_days_from_then():
    validated = fact(validated=Evidence(10 * DAY, "Ann", ""))
    assert confidence(validated, 149 * DAY) == pytest.approx(0.3)
    assert not is_stale(validated, 148 * DAY)


@pytest.mark.parametrize(
    "renewed", [fact(evidence=[Evidence(40 * DAY, "Codex", "")]), fact(accessed=40 * DAY)]
)
def test_corroboration_and_look_ups_restart_the_clock(renewed):
    assert confidence(renewed, 40 * DAY) == 0.6
    assert is_stale(renewed, 70 * DAY)


def test_a_later_look_up_does_not_count_in_the_past():
    assert is_stale(fact(accessed=40 * DAY), 35 * DAY)


def test_rank():
    expected = 0.6 / 8 * math.exp(-1) * (1 + 0.1 * math.log(5))
    assert rank(fact(accesses=4), 90 * DAY) == pytest.approx(expected)
