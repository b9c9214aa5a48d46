"""What all searches of facts share: keywords, rank fusion, and diversity."""

from __future__ import annotations

import heapq
import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import accumulate, islice
from typing import TypeVar

from memex_v1.knowledge.model.fact import Fact
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.knowledge.text.terms import distinct_terms

T = TypeVar("T", bound=Hashable)

MINED_WEIGHT = 0.8  # of a trusted fact's score

_READ, _TERMS = 4_000, 48  # characters of a text, and terms of those
_POSTINGS = 8_000  # pairs of a term and a fact that has it, which a store ranks in some 20 ms
_FUSION = 10  # the rank at which a hit counts half as much as the first
_DIVERSITY = 0.3  # 1 - lambda, in the usual formula


class Keywords:
    """The terms of a query, each weighted by its rarity among the stored facts."""

    def __init__(self, view: ProjectView, terms: Sequence[str]) -> None:
        self._view = view
        counts, self.total = view.store.frequencies(view.project, terms[:_TERMS])
        self.weights = {t: math.log(1 + (self.total + 1) / max(n, 1)) for t, n in counts.items()}
        self._counts = dict(sorted(counts.items(), key=lambda pair: pair[1]))

    @classmethod
    def of(cls, view: ProjectView, text: str) -> Keywords:
        return cls(view, distinct_terms(text[:_READ]))

    def rarest(self, count: int) -> Keywords:
        """Keep the rarest terms that any stored fact has."""
        fewer = copy(self)
        fewer._counts = dict(islice((pair for pair in self._counts.items() if pair[1]), count))
        return fewer

    def matching(self, where: FactFilter, postings: int = _POSTINGS, enough: int = 0) -> list[Fact]:
        """Find facts, the best first. Common terms are slow and vague, so they come in last."""
        sums = accumulate(self._counts.values())
        rare = [term for term, upto in zip(self._counts, sums, strict=True) if upto <= postings]
        facts = self._view.facts(replace(where, terms=rare)) if rare else []
        if len(facts) < enough and len(rare) < len(self._counts):
            return self._view.facts(replace(where, terms=list(self._counts)))
        return facts


def fuse(rankings: Iterable[tuple[Sequence[T], float]], half: int = _FUSION) -> dict[T, float]:
    """Merge weighted rankings by reciprocal rank, and return the scores, the best first."""
    scores: dict[T, float] = {}
    for ranking, weight in rankings:
        for rank, hit in enumerate(ranking):
            scores[hit] = scores.get(hit, 0) + weight / (half + rank)
    return dict(sorted(scores.items(), key=lambda pair: -pair[1]))


def diversified(facts: Mapping[str, Fact], scores: Mapping[str, float]) -> Iterator[Fact]:
    """Order by maximal marginal relevance: a fact drops for being like one before it."""
    best, taken = max(scores.values(), default=1), list[Fact]()
    worths = {id: (1 - _DIVERSITY) * score / best for id, score in scores.items()}
    queue = sorted((-worth, id, 0) for id, worth in worths.items())
    while queue:
        _, id, compared = heapq.heappop(queue)
        if compared == len(taken):  # a worth can only fall, so the others need no second look
            taken.append(facts[id])
            yield facts[id]
        else:
            repeats = max(_overlap(facts[id].terms, other.terms) for other in taken)
            heapq.heappush(queue, (_DIVERSITY * repeats - worths[id], id, len(taken)))


def _overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    common = len(ours & theirs)
    return common / (len(ours) + len(theirs) - common or 1)
