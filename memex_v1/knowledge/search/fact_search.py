"""Rank facts of every kind for a query: by keyword and by meaning, and then by age and use.

The fusion is fitted to real commit messages: `python -m bench memory`.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from memex_v1.knowledge.model import confidence
from memex_v1.knowledge.model.fact import Fact
from memex_v1.knowledge.query.lookup import path_of
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.search.ranking import MINED_WEIGHT, Keywords, diversified, fuse
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.util.errors import MemexError

_CANDIDATES = 24  # of each ranking, at least
_MEANING = 0.8  # its weight, beside the keywords' 1
_HALF = 5  # steep, so that the best hit by meaning alone is ahead of the third by keyword alone
_SEEN = 1.4  # for being about a file that the agent has seen
_RANK_SHARE = 0.35  # how much of a score depends on age, use and importance


def find(
    view: ProjectView,
    query: str,
    where: FactFilter,
    count: int,
    module: str = "",
    seen: Collection[str] = (),
) -> list[Fact]:
    """Return the best facts. `seen` lists the paths in the asking agent's snapshot."""
    if not query.strip():
        raise MemexError("The query is empty. Give some words, or a name as the code spells it.")
    where = replace(where, limit=max(_CANDIDATES, 2 * count))
    keywords, facts = Keywords.of(view, query), dict[str, Fact]()
    rankings: list[tuple[Sequence[str], float]] = []
    for narrowed in _filters(view, where, module):
        matching = {fact.id: fact for fact in keywords.matching(narrowed, enough=count)}
        near = [each.id for each in view.semantic.near(view.project, query, narrowed)]
        facts |= matching
        rankings += (list(matching), 1.0), (near, _MEANING)
    scores = fuse(rankings, _HALF)
    facts |= {fact.id: fact for fact in view.facts_by_id(scores.keys() - facts.keys())}
    scores = {id: scores[id] * _boost(view, fact, seen) for id, fact in facts.items()}
    return list(islice(diversified(facts, scores), count))


def _filters(view: ProjectView, where: FactFilter, module: str) -> Iterator[FactFilter]:
    """Yield a filter for `module` as a writer's label, and one for the code that it names."""
    yield replace(where, topic=module) if module else where
    if path := path_of(view, module):
        yield replace(where, under=path) if path.endswith("/") else replace(where, paths=[path])


def _boost(view: ProjectView, fact: Fact, seen: Collection[str]) -> float:
    """Return a factor that can pass a few neighbours in rank, but not make up for a poor match."""
    relative = math.sqrt(min(confidence.rank(fact, view.now) / confidence.BASE, 2))
    boost = 1 - _RANK_SHARE + _RANK_SHARE * relative
    if any(place.path in seen for place in fact.places):
        boost *= _SEEN
    return boost if fact.is_trusted else boost * MINED_WEIGHT
