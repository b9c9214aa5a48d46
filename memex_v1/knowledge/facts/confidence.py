"""How far a fact can be trusted, and how it ranks. Worked out on reading, and never stored."""

import math

from memex_v1.knowledge.facts.model import Fact

DAY = 86_400
BASE, STALE = 0.6, 0.3

_HALF_LIFE = 30 * DAY  # so that the base reaches STALE in exactly that time
_VALIDATED_HALF_LIFE = 139 * DAY
_RECENCY = 90 * DAY


def clock(fact: Fact, now: float) -> float:
    """When its confidence was last at the base: it was confirmed, or someone looked it up."""
    return max(fact.confirmed, fact.accessed if fact.accessed <= now else 0)


def confidence(fact: Fact, now: float) -> float:
    half_life = _VALIDATED_HALF_LIFE if fact.validated else _HALF_LIFE
    return BASE * math.pow(0.5, max(now - clock(fact, now), 0) / half_life)


def is_stale(fact: Fact, now: float) -> bool:
    return confidence(fact, now) <= STALE


def rank(fact: Fact, now: float) -> float:
    recency = math.exp(-max(now - fact.confirmed, 0) / _RECENCY)
    return confidence(fact, now) * recency * (1 + 0.1 * math.log1p(fact.accesses))
