"""Search of code and facts together: by keyword, by meaning and along the graph, merged by rank.

The weights here are fitted to what real commits touched: `python -m bench graph search`.
"""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from memex_v1.code import quoting
from memex_v1.code.languages import DATA, language_of
from memex_v1.errors import MemexError
from memex_v1.knowledge import items
from memex_v1.knowledge.answers.impact import focused_commits, module_name
from memex_v1.knowledge.areas import is_test
from memex_v1.knowledge.facts import confidence
from memex_v1.knowledge.facts.model import ID_PATTERN, Fact
from memex_v1.knowledge.graph.rows import Node, Place, Relation
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.packet import ContextPacket, Item
from memex_v1.knowledge.ranking import Keywords, fuse
from memex_v1.knowledge.selector import BUDGET, offer, select
from memex_v1.knowledge.store import Wanted
from memex_v1.knowledge.terms import distinct_terms

Hit = Place | str  # a symbol, or a fact's id

_TERMS, _CANDIDATES, _FACTS, _COMMITS, _SEEDS = 24, 150, 30, 1_000, 4
_COMMON = 2.4  # the weight of a term that one node in ten has
_RECALLED = 5  # files that are candidates for their commits alone
# A node's points for having all of the query in each of these. They add up.
_IN_BODY, _IN_NAME, _IN_OWNER, _IN_PATH, _IN_MODULE, _IN_HISTORY = 4.2, 3.0, 0.7, 3.0, 2.6, 4.3
_EXACT = 10.0  # for being called just what was asked
_SIZE = 0.15  # for each e-fold of terms: of two that match alike, the larger does the work
_TEST, _DATA = 0.65, 1.5  # taken off
_CROWDING = 1.0  # taken off each time that the hits in one file, or the facts, double
_MINED = 0.8  # of a recorded fact's score
# Words that say what is to be done, and little of where.
_CHORES = frozenset(
    distinct_terms("add allow bump chore feat fix improve make refactor remove support update use")
)
_CHORE = 0.3  # of such a word's weight
_GRAPH_WEIGHT = 0.6
_MEANING_WEIGHT, _MEANT = 0.9, 3  # and the most facts that come by their meaning
_NOTHING = "There are none. Try other words, or a name as the code spells it."
_HUB = 50  # callers, past which being one says nothing


def search(outlook: Outlook, query: str, count: int) -> ContextPacket:
    hits, facts = find(outlook, query, Wanted())
    found = offer("", hits[:count], partial(_item, outlook, query, facts))
    opening = f"best matches for {quoting.name(query[:120])}, {items.vantage(outlook)}."
    return select(opening, [found], 4_000, empty=_NOTHING)


def for_task(
    outlook: Outlook, query: str, count: int, historical: bool, purpose: str, budget: int = BUDGET
) -> ContextPacket:
    """Code can be found in other ways, so up to half of the places go to facts first.

    Those are the ones that match, and those that someone recorded about the code that does.
    """
    wanted = Wanted(ended=historical)
    hits, facts = find(outlook, query, wanted)
    places = [hit for hit in hits if isinstance(hit, Place)]
    binding = outlook.about(places[: count // 2], replace(wanted, vouched=True, limit=50))
    facts |= {fact.id: fact for fact in binding}
    matching = (hit for hit in hits[: 3 * count] if isinstance(hit, str))
    ids = list(dict.fromkeys([*matching, *(fact.id for fact in binding)]))
    ids = ids[: max(-(-count // 2), count - len(places))]
    describe = partial(_item, outlook, query, facts)
    offers = [offer("Facts", ids, describe), offer("Code", places[: count - len(ids)], describe)]
    opening = f"context for {quoting.name(query[:120])}{purpose}, {items.vantage(outlook)}."
    return select(opening, offers, budget, empty=_NOTHING)


def _item(outlook: Outlook, query: str, facts: Mapping[str, Fact], hit: Hit) -> Item:
    if isinstance(hit, str):
        return items.of_fact(outlook, facts[hit], lines=40 if hit in query else 4)
    node = outlook.graph.node(hit)
    return items.of_node(outlook, node) if node else items.of_place(outlook, hit)


def find(outlook: Outlook, query: str, wanted: Wanted) -> tuple[list[Hit], dict[str, Fact]]:
    """The hits in order, and the facts among them."""
    if not query.strip():
        raise MemexError("The query is empty. Give some words, a symbol's name or a fact's id.")
    weights = _weights(outlook, query)
    nodes = _ranked(outlook, query, weights)
    matching = Keywords(outlook, _telling(weights)).matching(
        replace(wanted, limit=_FACTS), enough=1
    )
    facts = {fact.id: fact for fact in matching}
    scores: dict[Hit, float] = {node.place: score for node, score in nodes}
    scores |= _fact_scores(outlook, query, matching, weights, nodes)
    by_keyword = sorted(scores, key=lambda hit: -scores[hit])
    by_graph = _neighbours(outlook, by_keyword[:_SEEDS], scores, facts, wanted)
    named = outlook.facts(Wanted(ids=re.findall(ID_PATTERN, query), ended=True))
    near = outlook.meaning.near(outlook.project, query, replace(wanted, vouched=True, limit=_MEANT))
    meant = outlook.facts(replace(wanted, ids=[each.id for each in near])) if near else []
    facts |= {fact.id: fact for fact in (*named, *meant)}
    by_meaning: list[Hit] = [each.id for each in near if each.id in facts]
    fused = fuse([(by_keyword, 1.0), (by_graph, _GRAPH_WEIGHT), (by_meaning, _MEANING_WEIGHT)])
    return list(dict.fromkeys([*(fact.id for fact in named), *by_keyword[:1], *fused])), facts


def ranked_nodes(outlook: Outlook, query: str) -> list[tuple[Node, float]]:
    """Scored here and not by the store, so that uncommitted code competes on equal terms."""
    return _ranked(outlook, query, _weights(outlook, query))


def _weights(outlook: Outlook, query: str) -> dict[str, float]:
    terms = distinct_terms(re.sub(ID_PATTERN, " ", query[:2_000]))[:_TERMS]
    rarity = outlook.store.rarity(outlook.project, terms)
    return {term: rarity[term] * (_CHORE if term in _CHORES else 1) for term in terms}


def _telling(weights: Mapping[str, float]) -> list[str]:
    """The terms that are worth a look-up."""
    return [term for term in weights if term not in _CHORES] or list(weights)


def _ranked(outlook: Outlook, query: str, weights: Mapping[str, float]) -> list[tuple[Node, float]]:
    history, name = _history(outlook, weights), _as_name(query)
    bodies = {node: node.terms.split() for node in _candidates(outlook, name, weights, history)}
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
    return _spread(scores)


def _as_name(query: str) -> str:
    return query.strip().removesuffix("()")


def _is_called(node: Node, name: str) -> bool:
    return node.name == name or node.name.endswith(f".{name}")


def _candidates(
    outlook: Outlook, name: str, weights: Mapping[str, float], history: Mapping[str, float]
) -> list[Node]:
    graph, terms = outlook.graph, _telling(weights)
    # To rank every node that has a common word is slow, and needless if rare ones give enough.
    rare = [term for term in terms if weights[term] > _COMMON]
    nodes = graph.matching(rare, _CANDIDATES) if rare else []
    if rare != terms and len(nodes) < _CANDIDATES:
        nodes = graph.matching(terms, _CANDIDATES)
    if len(name.split()) == 1:  # fields are in no index of terms
        nodes += [n for n in graph.nodes("leaf", name.rpartition(".")[2]) if n.name][:_CANDIDATES]
    others = sorted(history.keys() - {node.path for node in nodes}, key=lambda p: (-history[p], p))
    return [*nodes, *filter(None, (graph.node(Place(path)) for path in others[:_RECALLED]))]


def _history(outlook: Outlook, weights: Mapping[str, float]) -> dict[str, float]:
    """How much of the query leads to each file, by the commits whose subjects had its words.

    Subjects are in the words of those who ask, where the code often has others.
    """
    commits, touched = focused_commits(outlook, None, _COMMITS), defaultdict(list)
    for commit in commits:
        for term in weights.keys() & _terms_of(commit.subject):
            touched[term].append(commit.paths)
    found: dict[str, float] = defaultdict(float)
    for _, each in sorted(touched.items()):
        worth = math.log(1 + len(commits) / len(each)) / (len(each) + 2)
        for path in (path for paths in each for path in paths):
            found[path] += worth
    return found


def _file_score(path: str, shares: Mapping[str, float], history: float) -> float:
    return (
        _IN_PATH * _sum(shares, _terms_of(path))
        + _IN_MODULE * _naming(shares, module_name(path))
        + _IN_HISTORY * math.sqrt(history)
        - _TEST * (is_test(path) and "test" not in shares)
        - _DATA * (language_of(path) in (None, *DATA))
    )


def _naming(shares: Mapping[str, float], name: str) -> float:
    """How much of the query is in a name, times how much of the name is in the query."""
    terms = _terms_of(name)
    common = shares.keys() & terms
    return _sum(shares, common) * len(common) / len(terms) if common else 0


def _spread(scores: dict[Node, float]) -> list[tuple[Node, float]]:
    """Whoever opens a file sees its other symbols, so those give way to other files."""

    def order(node: Node) -> tuple[float, str, str]:
        return -scores[node], node.path, node.name

    counts: Counter[str] = Counter()
    for node in sorted(scores, key=order):
        counts[node.path] += 1
        scores[node] -= _CROWDING * math.log2(counts[node.path])
    return [(node, scores[node]) for node in sorted(scores, key=order)]


def _fact_scores(
    outlook: Outlook,
    query: str,
    facts: Iterable[Fact],
    weights: Mapping[str, float],
    nodes: Sequence[tuple[Node, float]],
) -> dict[Hit, float]:
    """A fact that has as much of the query as the best node has is level with it."""
    # A third of the query, or of a long one more than any single word.
    least = min(sum(weights.values()) / 3, 1.5 * max(weights.values(), default=0))
    level, par = 1.0, least
    for node, score in nodes[:1]:
        level = max(score - _EXACT * _is_called(node, _as_name(query)), level)
        par = max(_sum(weights, node.terms.split()), par)
    found = ((fact, _sum(weights, fact.terms)) for fact in facts)
    worths = [(much / par * _trust(outlook, f), f.id) for f, much in found if much > least]
    ranked = enumerate(sorted(worths, reverse=True), 1)
    return {id: level * worth - _CROWDING * math.log2(rank) for rank, (worth, id) in ranked}


def _trust(outlook: Outlook, fact: Fact) -> float:
    standing = min(confidence.rank(fact, outlook.now) / confidence.BASE, 1.5)
    return (0.9 + 0.15 * standing) * (1 if fact.is_vouched else _MINED)


def _sum(weights: Mapping[str, float], terms: Iterable[str]) -> float:
    return math.fsum(weights[term] for term in weights.keys() & terms)  # the same in any order


@lru_cache(maxsize=16_384)
def _terms_of(text: str) -> frozenset[str]:
    return frozenset(distinct_terms(text))


def _neighbours(
    outlook: Outlook,
    seeds: Sequence[Hit],
    scores: Mapping[Hit, float],
    facts: dict[str, Fact],
    wanted: Wanted,
) -> list[Hit]:
    """The best hits' recorded facts, those hits, and the best in each file that they lead to."""
    places = [seed for seed in seeds if isinstance(seed, Place)]
    about = outlook.about(places[:2], replace(wanted, vouched=True, limit=_FACTS))
    about = [fact for fact in about if not set(places).isdisjoint(fact.places)][:2]
    facts |= {fact.id: fact for fact in about}
    votes: dict[Place, float] = {}
    for seed in seeds:
        near = facts[seed].places if isinstance(seed, str) else list(_tied_to(outlook, seed))
        for place in near:
            votes[place] = votes.get(place, scores.get(place, 0)) + scores[seed] / len(near) ** 0.5
    files: dict[str, Place] = {place.path: place for place in reversed(places)}
    for place in sorted(votes, key=lambda place: (-votes[place], place))[:_HUB]:
        if place.path not in files and outlook.graph.lines(place):
            files[place.path] = place
    return list(dict.fromkeys([*(fact.id for fact in about), *seeds, *files.values()]))


def _tied_to(outlook: Outlook, place: Place) -> Iterator[Place]:
    if place.name:
        incoming = [e for e in outlook.graph.edges_to(*place) if e.relation != Relation.IMPORTS]
        yield from (edge.source for edge in incoming if len(incoming) <= _HUB)
        yield from (edge.target for edge in outlook.graph.edges_from(*place))
