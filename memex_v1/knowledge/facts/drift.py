"""How a fact's code stands as a whole."""

from collections.abc import Iterable

from memex_v1.knowledge.facts.anchoring import Standing, State


def overall(standings: Iterable[Standing]) -> State:
    """It is gone only if all of it is. An anchor without a version does not count."""
    states = {standing.state for standing in standings} - {State.UNKNOWN}
    return State.CHANGED if len(states) > 1 else next(iter(states), State.UNKNOWN)


def has_drifted(standings: Iterable[Standing]) -> bool:
    return overall(standings) in (State.CHANGED, State.GONE)
