"""Find the facts that repeat a given one, contradict it, or are about the same thing."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from memex_v1.knowledge.model.fact import Fact, FactKind
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.search.ranking import Keywords
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.knowledge.text.sentences import names_in, sentences
from memex_v1.knowledge.text.similarity import disagree, similarity
from memex_v1.knowledge.text.terms import distinct_terms

_CANDIDATES, _TERMS, _POSTINGS, _NAMES = 6, 10, 400, 1_000
_SAME, _CONTRADICTING, _RELATED = 0.92, 0.8, 0.65  # by `similarity`
_SAME_CODE = 0.15  # added to that, for two that are about one symbol
_STATEMENT, _SENTENCES = 300, 2  # in a longer text, some clause will seem to deny another's
_SPECIFIC = re.compile(r"\b(?=\w*\d)\w(?:[\w.]*\w)?|\b[A-Z]\b(?<!I)")
_DENIAL = re.compile(
    r"(?i)\b(?:not|never|no|nicht|nie|kein\w*|non|pas|jamais|nunca|não|niet|\u043d\u0435)\b"
    r"|n['\u2019]t\b|ない|ません|[不没別别勿않못]|ไม่|ห้าม"
)
_PIVOT = re.compile(r"\b(?:from|to|into|before|after|than|over|under|instead of)\b")


class Resemblance(Enum):
    SAME = auto()
    CONTRADICTS = auto()
    RELATED = auto()


def similar_facts(view: ProjectView, fact: Fact) -> list[tuple[Resemblance, Fact]]:
    """Return the similar trusted facts, the nearest first. `fact` need not be stored."""
    where = FactFilter(trusted=True, limit=_CANDIDATES)
    keywords = Keywords.of(view, fact.text)  # similar facts share its rarest terms
    others = keywords.rarest(_TERMS).matching(where, _POSTINGS + keywords.total // 25)
    said = f"{fact.text} {fact.rationale}"
    paraphrases = set(view.semantic.duplicates(view.project, said, where))
    others += view.facts_by_id(paraphrases - {other.id for other in others})
    scored = [(similarity(fact.text, other.text), other) for other in others if other.id != fact.id]
    scored.sort(key=lambda pair: -pair[0])
    found = (
        (_resemblance(fact, other, max(score, _SAME * (other.id in paraphrases))), other)
        for score, other in scored
        if not other.note.is_composed
    )
    return [(how, other) for how, other in found if how]


def have_one_subject(fact: Fact, other: Fact) -> bool:
    topics = {fact.topic.casefold(), other.topic.casefold()} - {""}
    return len(topics) < 2 or not set(fact.places).isdisjoint(other.places)


def _resemblance(fact: Fact, other: Fact, score: float) -> Resemblance | None:
    shares_code = any(place.name and place in other.places for place in fact.places)
    closeness = score + _SAME_CODE * shares_code
    if closeness >= _CONTRADICTING and have_one_subject(fact, other):
        if _is_claim(fact) and _is_claim(other) and disagree(fact.text, other.text):
            return Resemblance.CONTRADICTS
        lasts = other.note.is_lasting or not fact.note.is_lasting  # or it is no substitute
        if score >= _SAME and lasts and _agree_in_detail(fact.text, other.text):
            return Resemblance.SAME
    return Resemblance.RELATED if closeness >= _RELATED else None


def _is_claim(fact: Fact) -> bool:
    """Whether a fact is a short, lasting statement. Accounts of events do not contradict."""
    is_short = len(fact.text) <= _STATEMENT and len(sentences(fact.text)) <= _SENTENCES
    is_plain = is_short and "://" not in fact.text  # or a link's numbers pass for amounts
    return is_plain and fact.note.is_lasting and fact.kind is not FactKind.PROBLEM


def _agree_in_detail(one: str, other: str) -> bool:
    """Whether no number, name, denial or direction makes one text another statement."""
    pivots = set(_PIVOT.findall(one)).intersection(_PIVOT.findall(other))
    halves = ((one.partition(f" {pivot} "), other.partition(f" {pivot} ")) for pivot in pivots)
    return not any(_is_reversed(*pair) for pair in halves) and _specifics(one) == _specifics(other)


def _is_reversed(one: Sequence[str], other: Sequence[str]) -> bool:
    """Whether the sides of a pivot are swapped, as in "a before b" and "b before a"."""
    (a, _, b), (c, _, d) = ([set(distinct_terms(side)) for side in text] for text in (one, other))
    return bool((a - b) & (d - c) and (b - a) & (c - d))


def _specifics(text: str) -> set[str]:
    words = *_SPECIFIC.findall(text), *_DENIAL.findall(text), *names_in(text, most=_NAMES)
    return {word.casefold() for word in words}
