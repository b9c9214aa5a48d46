"""Find the trusted facts that match a user's prompt well enough to be shown unasked."""

import math

from memex_v1.knowledge.model.fact import Fact
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.search.ranking import Keywords
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.knowledge.text.terms import distinct_terms

_CANDIDATES, _POSTINGS = 8, 2_000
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


def matching_facts(view: ProjectView, topic: list[str]) -> list[Fact]:
    keywords = Keywords(view, topic)
    found = keywords.matching(FactFilter(trusted=True, limit=_CANDIDATES), _POSTINGS)
    return [f for f in found if not f.note.is_about_session and _matches_well(f, keywords)]


def _matches_well(fact: Fact, keywords: Keywords) -> bool:
    """Whether the fact has much of the prompt's topic, or the prompt much of the fact's.

    A long note has a little of everything, so only its summary, its labels and its start count.
    """
    labels = [fact.topic, fact.note.area, *fact.note.tags, *(place.name for place in fact.places)]
    gist, weights = set(topic_of(fact.gist)), keywords.weights
    central = weights.keys() & {*gist, *topic_of(" ".join(labels))}
    common = central | (weights.keys() & topic_of(fact.text))
    of_prompt = math.fsum(map(weights.__getitem__, common)) / math.fsum(weights.values())
    share = max(of_prompt, len(central) / (len(gist) or 1))
    return len(central) > 1 and min(len(common), 4) * share >= _MATCH
