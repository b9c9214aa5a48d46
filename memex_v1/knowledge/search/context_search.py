"""Search code and facts together: by keyword, by meaning and along the graph, merged by rank.

The weights here are fitted to what real commits touched: `python -m bench graph search`.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from memex_v1.code.languages import DATA, language_of
from memex_v1.knowledge.model import confidence
from memex_v1.knowledge.model.fact import ID_PATTERN, Fact
from memex_v1.knowledge.model.paths import is_test, module_name
from memex_v1.knowledge.model.rows import Node, Place, Relation
from memex_v1.knowledge.query.commit_log import focused_commits
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.search.ranking import MINED_WEIGHT, Keywords, fuse
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.knowledge.text.terms import distinct_terms
from memex_v1.util.errors import MemexError

Hit = Place | str  # a symbol, or a fact's id
_Weights = Mapping[str, float]  # by term
_Ranked = list[tuple[Node, float]]

_TERMS, _CANDIDATES, _FACTS, _COMMITS, _SEEDS = 24, 150, 30, 1_000, 4
_COMMON = 2.4  # the weight of a term that one node in ten has
_RECALLED = 5  # files that are candidates for their commits alone
# A node's points for having all of the query in each of these. They add up.
_IN_BODY, _IN_NAME, _IN_OWNER, _IN_PATH, _IN_MODULE, _IN_HISTORY = 4.2, 3.0, 0.7, 3.0, 2.6, 4.3
_EXACT = 10.0  # for being called just what was asked
_SIZE = 0.15  # for each e-fold of terms: of two that match alike, the larger does the work
_TEST, _DATA = 0.65, 1.5  # taken off
_CROWDING = 1.0  # taken off each time that the hits in one file, or the facts, double
# Words that say what is to be done, and little of where.
_TASK_WORDS = frozenset(
    distinct_terms("add allow bump chore feat fix improve make refactor remove support update use")
)
_TASK_WEIGHT = 0.3  # of such a word's weight
_GRAPH_WEIGHT = 0.6
_MEANING_WEIGHT, _MEANT = 0.9, 3  # and the most facts that come by their meaning
_HUB = 50  # callers, past which being one says nothing


def find(view: ProjectView, query: str, where: FactFilter) -> tuple[list[Hit], dict[str, Fact]]:
    """Return the hits, the best first, and the facts among them by id."""
    if not query.strip():
        raise MemexError("The query is empty. Give some words, a symbol's name or a fact's id.")
    weights = _weights(view, query)
    nodes = _ranked(view, query, weights)
    keywords = Keywords(view, _specific_terms(weights))
    matching = keywords.matching(replace(where, limit=_FACTS), enough=1)
    facts = {fact.id: fact for fact in matching}
    scores: dict[Hit, float] = {node.place: score for node, score in nodes}
    scores |= _fact_scores(view, query, matching, weights, nodes)
    by_keyword = sorted(scores, key=lambda hit: -scores[hit])
    by_graph = _neighbours(view, by_keyword[:_SEEDS], scores, facts, where)
    named = view.facts(FactFilter(ids=re.findall(ID_PATTERN, query), ended=True))
    near = view.semantic.near(view.project, query, replace(where, trusted=True, limit=_MEANT))
    meant = view.facts(replace(where, ids=[each.id for each in near])) if near else []
    facts |= {fact.id: fact for fact in (*named, *meant)}
    by_meaning: list[Hit] = [each.id for each in near if each.id in facts]
    fused = fuse([(by_keyword, 1.0), (by_graph, _GRAPH_WEIGHT), (by_meaning, _MEANING_WEIGHT)])
    return list(dict.fromkeys([*(fact.id for fact in named), *by_keyword[:1], *fused])), facts


def ranked_nodes(view: ProjectView, query: str) -> _Ranked:
    """Rank code here, and not in the store, so that uncommitted code competes on equal terms."""
    return _ranked(view, query, _weights(view, query))


def _weights(view: ProjectView, query: str) -> dict[str, float]:
    terms = distinct_terms(re.sub(ID_PATTERN, " ", query[:2_000]))[:_TERMS]
    rarity = view.store.rarity(view.project, terms)
    return {term: rarity[term] * (_TASK_WEIGHT if term in _TASK_WORDS else 1) for term in terms}


def _specific_terms(weights: _Weights) -> list[str]:
    return [term for term in weights if term not in _TASK_WORDS] or list(weights)


def _ranked(view: ProjectView, query: str, weights: _Weights) -> _Ranked:
    history, name = _history(view, weights), _as_name(query)
    bodies = {node: node.terms.split() for node in _candidates(view, name, weights, history)}
    held = {node: weights.keys() & body for node, body in bodies.items()}
    total = _sum(weights, set[str]().union(*held.values())) or sum(weights.values()) or 1
    shares = {term: weight / total for term, weight in weights.items()}
    paths = {node.path for node in bodies}
    files = {path: _file_score(path, shares, history.get(path, 0) / total) for path in paths}
    scores = {
        node: files[node.path]
        + _IN_BODY * _sum(shares, held[node])
        + _IN_NAME * _naming(shares, node.leaf)
        + _IN_OWNER * _sum(shares, _terms_of(node.name) - _terms_of(node.leaf))
        + _EXACT * _is_called(node, name)
        + _SIZE * math.log1p(len(body))
        for node, body in bodies.items()
    }
    return _decrowded(scores)


def _as_name(query: str) -> str:
    return query.strip().removesuffix("()")


def _is_called(node: Node, name: str) -> bool:
    return node.name == name or node.name.endswith(f".{name}")


def _candidates(
    view: ProjectView, name: str, weights: _Weights, history: Mapping[str, float]
) -> list[Node]:
    graph, terms = view.graph, _specific_terms(weights)
    # To rank every node that has a common word is slow, and needless if rare ones give enough.
    rare = [term for term in terms if weights[term] > _COMMON]
    nodes = graph.matching(rare, _CANDIDATES) if rare else []
    if rare != terms and len(nodes) < _CANDIDATES:
        nodes = graph.matching(terms, _CANDIDATES)
    if len(name.split()) == 1:  # fields are in no index of terms
        nodes += [n for n in graph.nodes("leaf", name.rpartition(".")[2]) if n.name][:_CANDIDATES]
    others = sorted(history.keys() - {node.path for node in nodes}, key=lambda p: (-history[p], p))
    return [*nodes, *filter(None, (graph.node(Place(path)) for path in others[:_RECALLED]))]


def _history(view: ProjectView, weights: _Weights) -> dict[str, float]:
    """Score files by the commit subjects that have the query's words, which code often lacks."""
    commits, touched = focused_commits(view, None, _COMMITS), defaultdict(list)
    for commit in commits:
        for term in weights.keys() & _terms_of(commit.subject):
            touched[term].append(commit.paths)
    found: dict[str, float] = defaultdict(float)
    for _, each in sorted(touched.items()):
        worth = math.log(1 + len(commits) / len(each)) / (len(each) + 2)
        for path in (path for paths in each for path in paths):
            found[path] += worth
    return found


def _file_score(path: str, shares: _Weights, history: float) -> float:
    return (
        _IN_PATH * _sum(shares, _terms_of(path))
        + _IN_MODULE * _naming(shares, module_name(path))
        + _IN_HISTORY * math.sqrt(history)
        - _TEST * (is_test(path) and "test" not in shares)
        - _DATA * (language_of(path) in (None, *DATA))
    )


def _naming(shares: _Weights, name: str) -> float:
    """Multiply the share of the query that is in a name by that of the name in the query."""
    terms = _terms_of(name)
    common = shares.keys() & terms
    return _sum(shares, common) * len(common) / len(terms) if common else 0


def _decrowded(scores: dict[Node, float]) -> _Ranked:
    """Lower a file's further hits, since whoever opens it sees them anyway, and sort."""

    def order(node: Node) -> tuple[float, str, str]:
        return -scores[node], node.path, node.name

    counts: Counter[str] = Counter()
    for node in sorted(scores, key=order):
        counts[node.path] += 1
        scores[node] -= _CROWDING * math.log2(counts[node.path])
    return [(node, scores[node]) for node in sorted(scores, key=order)]


def _fact_scores(
    view: ProjectView, query: str, facts: Iterable[Fact], weights: _Weights, nodes: _Ranked
) -> dict[Hit, float]:
    """Score facts so that one with as much of the query as the best node is level with it."""
    # A third of the query, or of a long one more than any single word.
    least = min(sum(weights.values()) / 3, 1.5 * max(weights.values(), default=0))
    level, par = 1.0, least
    for node, score in nodes[:1]:
        level = max(score - _EXACT * _is_called(node, _as_name(query)), level)
        par = max(_sum(weights, node.terms.split()), par)
    found = ((fact, _sum(weights, fact.terms)) for fact in facts)
    worths = [(much / par * _trust(view, f), f.id) for f, much in found if much > least]
    ranked = enumerate(sorted(worths, reverse=True), 1)
    return {id: level * worth - _CROWDING * math.log2(rank) for rank, (worth, id) in ranked}


def _trust(view: ProjectView, fact: Fact) -> float:
    relative = min(confidence.rank(fact, view.now) / confidence.BASE, 1.5)
    return (0.9 + 0.15 * relative) * (1 if fact.is_trusted else MINED_WEIGHT)


def _sum(weights: _Weights, terms: Iterable[str]) -> float:
    return math.fsum(weights[term] for term in weights.keys() & terms)  # the same in any order


@lru_cache(maxsize=16_384)
def _terms_of(text: str) -> frozenset[str]:
    return frozenset(distinct_terms(text))


def _neighbours(
    view: ProjectView,
    seeds: Sequence[Hit],
    scores: Mapping[Hit, float],
    facts: dict[str, Fact],
    where: FactFilter,
) -> list[Hit]:
    """Rank the seeds' trusted facts, the seeds, and the best symbol of each file they lead to."""
    places = [seed for seed in seeds if isinstance(seed, Place)]
    about = view.about(places[:2], replace(where, trusted=True, limit=_FACTS))
    about = [fact for fact in about if not set(places).isdisjoint(fact.places)][:2]
    facts |= {fact.id: fact for fact in about}
    votes: dict[Place, float] = {}
    for seed in seeds:
        near = facts[seed].places if isinstance(seed, str) else list(_connected(view, seed))
        for place in near:
            votes[place] = votes.get(place, scores.get(place, 0)) + scores[seed] / len(near) ** 0.5
    files: dict[str, Place] = {place.path: place for place in reversed(places)}
    for place in sorted(votes, key=lambda place: (-votes[place], place))[:_HUB]:
        if place.path not in files and view.graph.lines(place):
            files[place.path] = place
    return list(dict.fromkeys([*(fact.id for fact in about), *seeds, *files.values()]))


def _connected(view: ProjectView, place: Place) -> Iterator[Place]:
    if place.name:
        incoming = [e for e in view.graph.edges_to(*place) if e.relation != Relation.IMPORTS]
        yield from (edge.source for edge in incoming if len(incoming) <= _HUB)
        yield from (edge.target for edge in view.graph.edges_from(*place))
