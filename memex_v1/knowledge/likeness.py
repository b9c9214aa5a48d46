"""Whether two facts say the same, and whether two decisions disagree."""

from memex_v1.knowledge.terms import distinct_terms


def similarity(one: str, other: str) -> float:
    """From 0 to 1: the share of their terms that both have."""
    ours, theirs = set(distinct_terms(one)), set(distinct_terms(other))
    if not ours or not theirs:
        return float(one.casefold().split() == other.casefold().split())
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def disagree(one: str, other: str) -> bool:
    """Whether two decisions about the same code may conflict."""
    return similarity(one, other) < 0.4
