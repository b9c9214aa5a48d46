"""Compute a fact's confidence, which decays with time, and its rank. Neither is ever stored."""

import math

from memex_v1.knowledge.model.fact import Fact, FactKind
from memex_v1.knowledge.model.note import DEFAULT_IMPORTANCE, NoteType

DAY = 86_400
BASE, STALE = 0.6, 0.3

_HALF_LIFE = 30 * DAY  # so that the base reaches STALE in exactly that time
_VALIDATED_HALF_LIFE = 139 * DAY
_HALF_LIVES: dict[str, float] = {
    NoteType.WORKING: 0.5 * DAY,
    NoteType.SHORT_TERM: DAY,
    NoteType.EPISODIC: 30 * DAY,
    NoteType.LONG_TERM: 182 * DAY,
    NoteType.SEMANTIC: 20 * 365 * DAY,
}
_RECENCY = 3  # half-lives


def _decay_start(fact: Fact, now: float) -> float:
    """Return when the fact was last confirmed or looked up, which resets its confidence."""
    return max(fact.confirmed, fact.accessed if fact.accessed <= now else 0)


def confidence(fact: Fact, now: float) -> float:
    half_life = max(_half_life(fact), _VALIDATED_HALF_LIFE if fact.validated else 0)
    return BASE * math.pow(0.5, max(now - _decay_start(fact, now), 0) / half_life)


def is_stale(fact: Fact, now: float) -> bool:
    return confidence(fact, now) <= STALE


def lifetime(fact: Fact) -> float:
    """Return how long an unused fact lasts: longer by its importance, and for good at 5."""
    importance = fact.note.importance
    is_kept = fact.kind is not FactKind.NOTE or importance == 5
    return math.inf if is_kept else _half_life(fact) * (importance + 1)


def has_faded(fact: Fact, now: float) -> bool:
    return now - _decay_start(fact, now) > lifetime(fact)


def rank(fact: Fact, now: float) -> float:
    recency = math.exp(-max(now - fact.confirmed, 0) / (_RECENCY * _half_life(fact)))
    use, weight = 1 + 0.1 * math.log1p(fact.accesses), fact.note.importance / DEFAULT_IMPORTANCE
    return confidence(fact, now) * recency * use * weight


def _half_life(fact: Fact) -> float:
    return _HALF_LIVES.get(fact.note.type, _HALF_LIFE) if fact.kind is FactKind.NOTE else _HALF_LIFE
