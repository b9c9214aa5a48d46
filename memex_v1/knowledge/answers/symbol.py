"""One symbol: what it is, who uses it, what it uses, and what is known about it."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from memex_v1.code import locks, quoting
from memex_v1.code.resolve import language_at
from memex_v1.errors import MemexError
from memex_v1.knowledge import areas, items
from memex_v1.knowledge.answers.search import ranked_nodes
from memex_v1.knowledge.facts.model import Kind
from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.graph.rows import PACKAGE, Edge, Node, Place, Relation
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.packet import ContextPacket, Item
from memex_v1.knowledge.selector import Offer, offer, select
from memex_v1.knowledge.store import Wanted
from memex_v1.knowledge.terms import distinct_terms

_CAVEAT = "Calls through values whose type the syntax does not tell are not listed."


def symbol(outlook: Outlook, name: str, file: str | None) -> ContextPacket:
    within = areas.path_named(outlook, file) if file and file.strip() else None
    if file and file.strip() and within is None:
        raise MemexError(
            f"There is no file {quoting.name(file)} here. Give its path from the root."
        )
    nodes = areas.symbols_named(outlook, name, within)
    if not nodes:
        return _missing(outlook, name, within)
    first = areas.likeliest(nodes)
    node = (
        max(first[:20], key=lambda n: len(callers(outlook.graph, n.place)))
        if first[1:]
        else first[0]
    )
    others = [other for other in nodes if other != node]
    facts = outlook.about([node.place], Wanted())
    if node.kind == "class":
        mine = outlook.of_each_kind(Wanted(paths=[node.path]))
        inner = [f for f in mine if any(p.name.startswith(f"{node.name}.") for p in f.places)]
        facts = list({fact.id: fact for fact in (*facts, *outlook.ranked(inner))}.values())
    facts.sort(
        key=lambda fact: (
            node.place not in fact.places,
            not fact.is_vouched,
            fact.kind is Kind.NOTE,
        )
    )
    offers = [
        offer("", [node], partial(items.of_node, outlook, lines=30)),
        offer("Facts", facts, partial(items.of_fact, outlook, lines=6), 12),
        *_relations(outlook, node),
        _broken(outlook, outlook.graph.dangling(node.path)),
        offer(
            "Namesakes; for one, give its qualified name or `file`",
            others,
            lambda n: items.of_place(outlook, n.place, n.kind),
            8,
        ),
    ]
    return select(f"{quoting.name(node.name)}, {items.vantage(outlook)}.", offers, closing=_CAVEAT)


def callers(graph: Graph, place: Place) -> list[Edge]:
    """A constructor is called by building its class."""
    owner, _, leaf = place.name.rpartition(".")
    builds = leaf in (*language_at(place.path).constructors, owner.rpartition(".")[2])
    names = [place.name, owner] if builds and owner else [place.name]
    edges = (edge for name in names for edge in graph.edges_to(place.path, name))
    return [edge for edge in edges if edge.relation == Relation.CALLS]


def _relations(outlook: Outlook, node: Node) -> list[Offer]:
    graph = outlook.graph

    def places(title: str, found: Iterable[Place], most: int = 25) -> Offer:
        ordered = sorted(set(found), key=lambda p: (areas.is_test(p.path), p.path != node.path, p))
        return offer(title, ordered, partial(items.of_place, outlook), most)

    def nodes(title: str, found: Iterable[Place]) -> Offer:
        return offer(title, list(dict.fromkeys(found)), partial(_signed, outlook), 15)

    if node.kind == PACKAGE:
        return [places("Imported by", _importers(graph, node))]
    incoming, outgoing = graph.edges_to(*node.place), graph.edges_from(*node.place)
    inside = graph.nodes_of(node.path) if node.kind in ("class", "namespace") else []
    members = [n.place for n in inside if n.name == f"{node.name}.{n.leaf}" and n.kind != "field"]
    return [
        places("Callers", (edge.source for edge in callers(graph, node.place))),
        nodes("Callees", (e.target for e in outgoing if e.relation == Relation.CALLS)),
        nodes("Bases", (e.target for e in outgoing if e.relation == Relation.INHERITS)),
        places("Subclasses", (e.source for e in incoming if e.relation == Relation.INHERITS), 10),
        places("Members", members, 20),
        places("Imported by", (e.source for e in incoming if e.relation == Relation.IMPORTS), 10),
    ]


def _broken(outlook: Outlook, edges: list[Edge]) -> Offer:
    def describe(edge: Edge) -> Item:
        return items.of_place(outlook, edge.source, f"{edge.relation} {quoting.name(edge.to_name)}")

    return offer("Still using what has been renamed or removed there", edges, describe, 15)


def _signed(outlook: Outlook, place: Place) -> Item:
    node = outlook.graph.node(place)
    return items.of_node(outlook, node) if node else items.of_place(outlook, place)


def _importers(graph: Graph, package: Node) -> list[Place]:
    ecosystem = lock.ecosystem if (lock := locks.format_of(package.path)) else ""
    edges = graph.edges_to("")
    names = {e.to_name for e in edges}
    provided = {name for name in names if package.name in locks.providers(ecosystem, name)}
    return [edge.source for edge in edges if edge.to_name in provided]


def _missing(outlook: Outlook, name: str, within: str | None) -> ContextPacket:
    """Facts outlive their code, and may say where it went."""
    leaf = name.strip().rpartition(".")[2]
    mentioning = outlook.facts(Wanted(terms=distinct_terms(leaf), limit=100))
    facts = [f for f in mentioning if any(p.name.rpartition(".")[2] == leaf for p in f.places)]
    graph = outlook.graph
    homes = {node.path for node in graph.store.nodes(graph.at, "leaf", [leaf], 20)}
    dangling = [edge for path in sorted(homes) for edge in graph.dangling(path)]
    near = [node for node, _ in ranked_nodes(outlook, name) if node.name]
    offers = [
        offer("Facts about a symbol that had this name", facts, partial(items.of_fact, outlook), 5),
        _broken(outlook, [edge for edge in dangling if edge.to_name.rpartition(".")[2] == leaf]),
        offer("Nearest", near[:5], lambda node: items.of_place(outlook, node.place, node.kind)),
    ]
    where = f" in {quoting.name(within)}" if within else ""
    return select(
        f"no symbol{where} is called {quoting.name(name)}, {items.vantage(outlook)}.", offers
    )
