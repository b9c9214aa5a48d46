"""Search of code and facts together: by keyword and along the graph, merged by reciprocal rank."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from memex_v1.code import quoting
from memex_v1.errors import MemexError
from memex_v1.knowledge import items
from memex_v1.knowledge.areas import is_test
from memex_v1.knowledge.facts import confidence
from memex_v1.knowledge.facts.model import ID_PATTERN, Fact
from memex_v1.knowledge.graph.rows import Node, Place, Relation
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.packet import ContextPacket, Item
from memex_v1.knowledge.selector import offer, select
from memex_v1.knowledge.store import Wanted
from memex_v1.knowledge.terms import distinct_terms

Hit = Place | str  # a symbol, or a fact's id

_TERMS, _CANDIDATES, _SEEDS = 24, 200, 6
_IN_NAME, _IN_PATH, _IN_FACT = 3.0, 1.6, 2.6  # a term's weight there; in a body it is 1
_IN_TESTS = 0.6
_FUSION = 10  # the rank at which a hit counts half as much as the first
_GRAPH_WEIGHT = 0.6
_NOTHING = "There are none. Try other words, or a name as the code spells it."
_HUB = 50  # callers, past which being one says nothing


def search(outlook: Outlook, query: str, count: int) -> ContextPacket:
    hits, facts = find(outlook, query, Wanted())
    found = offer("", hits[:count], partial(_item, outlook, query, facts))
    opening = f"best matches for {quoting.name(query[:120])}, {items.vantage(outlook)}."
    return select(opening, [found], 4_000, empty=_NOTHING)


def for_task(
    outlook: Outlook, query: str, count: int, historical: bool, purpose: str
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
    return select(opening, offers, empty=_NOTHING)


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
    facts = {f.id: f for f in outlook.facts(replace(wanted, terms=weights.keys(), limit=50))}
    scores: dict[Hit, float] = {node.place: score for node, score in ranked_nodes(outlook, query)}
    scores |= {id: _fact_score(outlook, fact, weights) for id, fact in facts.items()}
    by_keyword = sorted(scores, key=lambda hit: -scores[hit])
    by_graph = _neighbours(outlook, by_keyword[:_SEEDS], scores, facts, wanted)
    named = outlook.facts(Wanted(ids=re.findall(ID_PATTERN, query), ended=True))
    facts |= {fact.id: fact for fact in named}
    fused = fuse([(by_keyword, 1.0), (by_graph, _GRAPH_WEIGHT)])
    return list(dict.fromkeys([*(fact.id for fact in named), *by_keyword[:1], *fused])), facts


def fuse(rankings: Iterable[tuple[Sequence[Hit], float]]) -> list[Hit]:
    scores: dict[Hit, float] = {}
    for ranking, weight in rankings:
        for rank, hit in enumerate(ranking):
            scores[hit] = scores.get(hit, 0) + weight / (_FUSION + rank)
    return sorted(scores, key=lambda hit: -scores[hit])


def ranked_nodes(outlook: Outlook, query: str) -> list[tuple[Node, float]]:
    """Scored here and not by the store, so that uncommitted code competes on equal terms."""
    weights = _weights(outlook, query)
    nodes = outlook.graph.matching(weights.keys(), _CANDIDATES) if weights else []
    if len(query.split()) == 1:  # fields are in no index of terms
        nodes += outlook.graph.nodes("leaf", query.strip().rpartition(".")[2])[:_CANDIDATES]
    scored = ((node, _node_score(node, weights)) for node in set(nodes))
    return sorted(scored, key=lambda pair: (-pair[1], pair[0].place))


def _weights(outlook: Outlook, query: str) -> dict[str, float]:
    return outlook.store.rarity(distinct_terms(re.sub(ID_PATTERN, " ", query[:2_000]))[:_TERMS])


def _node_score(node: Node, weights: Mapping[str, float]) -> float:
    body = node.terms.split()
    name = distinct_terms(node.leaf or node.path.rpartition("/")[2].partition(".")[0])
    path = distinct_terms(f"{node.path} {node.name}")
    in_body = 1 / (0.75 + 0.25 * len(body) / 40)  # a long body has many words by chance
    score = sum(
        weight
        * (_IN_NAME if term in name else _IN_PATH if term in path else in_body * (term in body))
        for term, weight in weights.items()
    )
    named = sum(term in weights for term in name) / (len(name) or 1)
    return (
        score
        * (0.8 + 0.2 * named)
        * (_IN_TESTS if is_test(node.path) and "test" not in weights else 1)
    )


def _fact_score(outlook: Outlook, fact: Fact, weights: Mapping[str, float]) -> float:
    found = sum(weights.get(term, 0) for term in distinct_terms(fact.searched))
    standing = min(confidence.rank(fact, outlook.now) / confidence.BASE, 1.5)
    return _IN_FACT * found * (0.8 + 0.3 * standing) * (1 if fact.is_vouched else 0.8)


def _neighbours(
    outlook: Outlook,
    seeds: Sequence[Hit],
    scores: Mapping[Hit, float],
    facts: dict[str, Fact],
    wanted: Wanted,
) -> list[Hit]:
    """What the best hits lead to: callers, callees, a symbol's facts, a fact's symbols."""
    votes: Counter[Hit] = Counter()
    for seed in seeds:
        if isinstance(seed, str):
            near: list[Hit] = [s.place for s in outlook.standings(facts[seed])]
        else:
            about = [
                f for f in outlook.about([seed], replace(wanted, limit=50)) if seed in f.places
            ]
            facts |= {fact.id: fact for fact in about}
            votes.update({fact.id: round(200 * scores[seed]) for fact in about[:2]})
            near = list(_tied_to(outlook, seed))
        near = [hit for hit in near if isinstance(hit, str) or outlook.graph.lines(hit)]
        for hit in near:
            votes[hit] += round(100 * (scores[seed] / len(near) ** 0.5 + scores.get(hit, 0)))
    return sorted(votes, key=lambda hit: (-votes[hit], str(hit)))


def _tied_to(outlook: Outlook, place: Place) -> Iterator[Place]:
    if place.name:
        incoming = outlook.graph.edges_to(*place)
        incoming = [e for e in incoming if e.relation != Relation.IMPORTS and not is_test(e.path)]
        yield from (edge.source for edge in incoming if len(incoming) <= _HUB)
        yield from (edge.target for edge in outlook.graph.edges_from(*place))
