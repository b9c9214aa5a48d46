"""Rank facts of every kind for a question: by keyword and by meaning, and then by circumstance.

The fusion is fitted to real commit messages: `python -m bench memory`.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from memex_v1.errors import MemexError
from memex_v1.knowledge.facts import confidence
from memex_v1.knowledge.facts.model import Fact
from memex_v1.knowledge.notes.subjects import path_of
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.ranking import Keywords, fuse, varied
from memex_v1.knowledge.store import Wanted

_CANDIDATES = 24  # of each ranking, at least
_MEANING = 0.8  # its weight, beside the keywords' 1
_HALF = 5  # steep, so that the best hit by meaning alone is ahead of the third by keyword alone
_IN_SIGHT = 1.4  # for being about a file that the agent has seen
_STANDING = 0.35  # how much of a score depends on age, use and importance
_MINED = 0.8


def find(
    outlook: Outlook,
    query: str,
    wanted: Wanted,
    count: int,
    module: str = "",
    seen: Collection[str] = (),
) -> list[Fact]:
    """`seen` are the paths in the asker's snapshot."""
    if not query.strip():
        raise MemexError("The query is empty. Give some words, or a name as the code spells it.")
    wanted = replace(wanted, limit=max(_CANDIDATES, 2 * count))
    keywords, facts = Keywords.of(outlook, query), dict[str, Fact]()
    rankings: list[tuple[Sequence[str], float]] = []
    for wish in _wishes(outlook, wanted, module):
        matching = {fact.id: fact for fact in keywords.matching(wish, enough=count)}
        near = [each.id for each in outlook.meaning.near(outlook.project, query, wish)]
        facts |= matching
        rankings += (list(matching), 1.0), (near, _MEANING)
    scores = fuse(rankings, _HALF)
    if others := scores.keys() - facts.keys():
        facts |= {fact.id: fact for fact in outlook.facts(Wanted(ids=others))}
    scores = {id: scores[id] * _boost(outlook, fact, seen) for id, fact in facts.items()}
    return list(islice(varied(facts, scores), count))


def _wishes(outlook: Outlook, wanted: Wanted, module: str) -> Iterator[Wanted]:
    """A module is the label that a writer gave, or the code that it names."""
    yield replace(wanted, topic=module) if module else wanted
    if path := path_of(outlook, module):
        yield replace(wanted, under=path) if path.endswith("/") else replace(wanted, paths=[path])


def _boost(outlook: Outlook, fact: Fact, seen: Collection[str]) -> float:
    """Enough to pass a few neighbours in rank, and never to make up for a poor match."""
    standing = math.sqrt(min(confidence.rank(fact, outlook.now) / confidence.BASE, 2))
    is_in_sight = any(place.path in seen for place in fact.places)
    return (
        (1 - _STANDING + _STANDING * standing)
        * (_IN_SIGHT if is_in_sight else 1)
        * (1 if fact.is_vouched else _MINED)
    )
