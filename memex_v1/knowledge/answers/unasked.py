"""What a hook brings of the memory. It uses no graph and no vectors, and errs towards silence."""

from __future__ import annotations

import math
from collections.abc import Collection
from functools import partial

from memex_v1.code import quoting
from memex_v1.knowledge import items
from memex_v1.knowledge.facts.model import Fact
from memex_v1.knowledge.notes.composing import last_handoffs
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.packet import ContextPacket
from memex_v1.knowledge.ranking import Keywords
from memex_v1.knowledge.selector import offer, select
from memex_v1.knowledge.store import Wanted
from memex_v1.knowledge.terms import distinct_terms

_BUDGET = 500  # tokens
_BROUGHT, _CANDIDATES, _POSTINGS = 3, 8, 2_000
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


def handoff(outlook: Outlook) -> ContextPacket:
    """Sessions that ran side by side leave one each, so the others are named."""
    handoffs = last_handoffs(outlook)
    branch = handoffs[0].note.metadata.get("branch") if handoffs else None
    elsewhere = ", on another branch" * (branch not in (None, outlook.view.branch))
    offers = [offer("", handoffs[:1], partial(items.of_fact, outlook, lines=2))]
    others = quoting.listed([other.id for other in handoffs[1:]], 3)
    closing = f"memory_get has others from the day before it: {others}." if others else ""
    opening = f"the last session left this handoff{elsewhere}."
    return select(opening, offers, _BUDGET, closing, in_full=1)


def topic_of(prompt: str) -> list[str]:
    return [term for term in distinct_terms(prompt[:_PROMPT]) if term not in _CHATTER]


def for_topic(outlook: Outlook, topic: list[str], known: Collection[str]) -> ContextPacket:
    keywords = Keywords(outlook, topic)
    found = keywords.matching(Wanted(vouched=True, limit=_CANDIDATES), _POSTINGS)
    fitting = [f for f in found if not f.note.is_of_a_session and _matches_well(f, keywords)]
    offers = [
        offer(
            "",
            [f for f in fitting[:_BROUGHT] if f.id not in known],
            partial(items.of_fact, outlook),
        )
    ]
    return select("recorded earlier, and perhaps of use here.", offers, _BUDGET)


def _matches_well(fact: Fact, keywords: Keywords) -> bool:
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
