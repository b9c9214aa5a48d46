"""Rank facts of every kind for a question: by keyword and by meaning, and then by circumstance.

The fusion is fitted to real commit messages: `python -m bench memory`.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from memex_v1.knowledge.model import confidence
from memex_v1.knowledge.model.fact import Fact
from memex_v1.knowledge.query.lookup import path_of
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.search.ranking import Keywords, fuse, varied
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.util.errors import MemexError

_CANDIDATES = 24  # of each ranking, at least
_MEANING = 0.8  # its weight, beside the keywords' 1
_HALF = 5  # steep, so that the best hit by meaning alone is ahead of the third by keyword alone
_IN_SIGHT = 1.4  # for being about a file that the agent has seen
_STANDING = 0.35  # how much of a score depends on age, use and importance
_MINED = 0.8


def find(
    view: ProjectView,
    query: str,
    wanted: FactFilter,
    count: int,
    module: str = "",
    seen: Collection[str] = (),
) -> list[Fact]:
    """`seen` are the paths in the asker's snapshot."""
    if not query.strip():
        raise MemexError("The query is empty. Give some words, or a name as the code spells it.")
    wanted = replace(wanted, limit=max(_CANDIDATES, 2 * count))
    keywords, facts = Keywords.of(view, query), dict[str, Fact]()
    rankings: list[tuple[Sequence[str], float]] = []
    for wish in _wishes(view, wanted, module):
        matching = {fact.id: fact for fact in keywords.matching(wish, enough=count)}
        near = [each.id for each in view.semantic.near(view.project, query, wish)]
        facts |= matching
        rankings += (list(matching), 1.0), (near, _MEANING)
    scores = fuse(rankings, _HALF)
    if others := scores.keys() - facts.keys():
        facts |= {fact.id: fact for fact in view.facts(FactFilter(ids=others))}
    scores = {id: scores[id] * _boost(view, fact, seen) for id, fact in facts.items()}
    return list(islice(varied(facts, scores), count))


def _wishes(view: ProjectView, wanted: FactFilter, module: str) -> Iterator[FactFilter]:
    """A module is the label that a writer gave, or the code that it names."""
    yield replace(wanted, topic=module) if module else wanted
    if path := path_of(view, module):
        yield replace(wanted, under=path) if path.endswith("/") else replace(wanted, paths=[path])


def _boost(view: ProjectView, fact: Fact, seen: Collection[str]) -> float:
    """Enough to pass a few neighbours in rank, and never to make up for a poor match."""
    standing = math.sqrt(min(confidence.rank(fact, view.now) / confidence.BASE, 2))
    is_in_sight = any(place.path in seen for place in fact.places)
    return (
        (1 - _STANDING + _STANDING * standing)
        * (_IN_SIGHT if is_in_sight else 1)
        * (1 if fact.is_trusted else _MINED)
    )
