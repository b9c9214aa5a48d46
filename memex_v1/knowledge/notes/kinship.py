"""Which facts say the same as a text, say otherwise, or are about the same thing."""

from __future__ import annotations

import re
from enum import Enum, auto

from memex_v1.knowledge.facts.model import Fact, Kind
from memex_v1.knowledge.facts.note import ARTICLE, HANDOFF, TRACE
from memex_v1.knowledge.likeness import disagree, similarity
from memex_v1.knowledge.mining.mined import names_in, sentences
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.ranking import Keywords
from memex_v1.knowledge.store import Wanted

_CANDIDATES, _POSTINGS = 8, 2_500
_SAME, _AT_ODDS, _RELATED = 0.92, 0.8, 0.65  # by `similarity`
_SAME_CODE = 0.15  # added to that, for two that are about one symbol
_STATEMENT, _SENTENCES = 300, 2  # in a longer text, some clause will seem to deny another's
_SPECIFIC = re.compile(r"\w*\d[\w.]*\w|\d|\b[A-Z]\b(?<!I)|(?i:\b(?:not|never|no)\b|n['\u2019]t\b)")


class Kin(Enum):
    SAME = auto()
    AT_ODDS = auto()
    RELATED = auto()


def kin_of(outlook: Outlook, fact: Fact) -> list[tuple[Kin, Fact]]:
    """Of those that someone vouches for, the nearest first. `fact` need not be stored."""
    wanted = Wanted(vouched=True, limit=_CANDIDATES)
    others = Keywords.of(outlook, fact.text).matching(wanted, _POSTINGS)
    near = outlook.meaning.near(outlook.project, f"{fact.text} {fact.rationale}", wanted)
    if paraphrases := {each.id for each in near if each.is_same}:
        others += outlook.facts(Wanted(ids=paraphrases - {other.id for other in others}))
    scored = [(similarity(fact.text, other.text), other) for other in others if other.id != fact.id]
    scored.sort(key=lambda pair: -pair[0])
    found = (
        (_kin(fact, other, max(score, _SAME * (other.id in paraphrases))), other)
        for score, other in scored
        if not is_composed(other)
    )
    return [(kin, other) for kin, other in found if kin]


def is_composed(fact: Fact) -> bool:
    """Such a note repeats others, or its like, as a matter of course."""
    return not {ARTICLE, HANDOFF, TRACE}.isdisjoint(fact.note.tags)


def have_one_subject(fact: Fact, other: Fact) -> bool:
    topics = fact.topic.casefold(), other.topic.casefold()
    return (
        topics[0] == topics[1] or not all(topics) or not set(fact.places).isdisjoint(other.places)
    )


def _kin(fact: Fact, other: Fact, score: float) -> Kin | None:
    shares_code = any(place.name and place in other.places for place in fact.places)
    closeness = score + _SAME_CODE * shares_code
    if closeness >= _AT_ODDS and have_one_subject(fact, other):
        if _is_claim(fact) and _is_claim(other) and disagree(fact.text, other.text):
            return Kin.AT_ODDS
        lasts = other.note.is_lasting or not fact.note.is_lasting  # or it is no substitute
        if score >= _SAME and lasts and _specifics(fact.text) == _specifics(other.text):
            return Kin.SAME
    return Kin.RELATED if closeness >= _RELATED else None


def _is_claim(fact: Fact) -> bool:
    """Two accounts of what happened do not contradict each other."""
    is_short = len(fact.text) <= _STATEMENT and len(sentences(fact.text)) <= _SENTENCES
    is_plain = is_short and "://" not in fact.text  # or a link's numbers pass for amounts
    return is_plain and fact.note.is_lasting and fact.kind is not Kind.PROBLEM


def _specifics(text: str) -> set[str]:
    """Numbers, names and denials, of which one is enough to make it another statement."""
    return {word.casefold() for word in (*_SPECIFIC.findall(text), *names_in(text))}
