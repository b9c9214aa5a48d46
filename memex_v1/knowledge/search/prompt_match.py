from __future__ import annotations

import math

from memex_v1.knowledge.model.fact import Fact
from memex_v1.knowledge.search.ranking import Keywords
from memex_v1.knowledge.text.terms import distinct_terms

_PROMPT = 1_000  # characters; the rest is mostly pasted
_MATCH = 1.2  # common terms, up to four, times their share
_CHATTER = frozenset(
    distinct_terms(
        """about actually add after again ahead all also always any anything because before bit both
        change check code continue could each explain file find fix get give go going good got
        happen help here just know last let like look make many maybe me might more much must my
        need never new next no not now ok okay one only other out over please quick quickly really
        right run s see seem should show some something still sure t take tell thanks them thing
        think those too try up update use very want way why work write wrong yes yet your"""
    )
)


def topic_of(prompt: str) -> list[str]:
    return [term for term in distinct_terms(prompt[:_PROMPT]) if term not in _CHATTER]


def matches_well(fact: Fact, keywords: Keywords) -> bool:
    """It has much of what the prompt is about, or the prompt has much of what it is about.

    A long note has a little of everything, so only its summary, its labels and its start count.
    """
    labels = [fact.topic, fact.note.area, *fact.note.tags, *(place.name for place in fact.places)]
    gist, weights = set(topic_of(fact.gist)), keywords.weights
    central = weights.keys() & {*gist, *topic_of(" ".join(labels))}
    common = central | (weights.keys() & topic_of(fact.text))
    of_prompt = math.fsum(map(weights.__getitem__, common)) / math.fsum(weights.values())
    share = max(of_prompt, len(central) / (len(gist) or 1))
    return len(central) > 1 and min(len(common), 4) * share >= _MATCH
