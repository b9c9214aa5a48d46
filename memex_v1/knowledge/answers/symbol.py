"""Describe one symbol: its signature, what uses it, what it uses, and the facts about it."""

from collections.abc import Iterable
from functools import partial

from memex_v1.code import lockfiles, quoting
from memex_v1.code.resolve import language_at
from memex_v1.knowledge.answers import render
from memex_v1.knowledge.answers.budget import Section, fit, section
from memex_v1.knowledge.answers.packet import ContextPacket, Item
from memex_v1.knowledge.answers.unread import unread_files
from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.model.fact import FactKind
from memex_v1.knowledge.model.paths import is_test
from memex_v1.knowledge.model.rows import PACKAGE, Edge, Node, Place, Relation
from memex_v1.knowledge.query import lookup
from memex_v1.knowledge.query.view import ProjectView, distinct, helped_places
from memex_v1.knowledge.search.context_search import ranked_nodes
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.knowledge.text.terms import distinct_terms
from memex_v1.util.errors import MemexError
from memex_v1.util.paths import imported_name

_CAVEAT = "Calls through values whose type the syntax does not tell are not listed."
_NAMESAKES = "Namesakes; for one, give its qualified name or `file`"


def symbol(view: ProjectView, name: str, file: str | None) -> ContextPacket:
    within = None
    if file and file.strip() and (within := lookup.path_named(view, file)) is None:
        advice = "Give its path from the root."
        raise MemexError(f"There is no file {quoting.name(file)} here. {advice}")
    if not (nodes := lookup.symbols_named(view, name, within)):
        return _missing(view, name, within)
    node, *namesakes = lookup.likeliest(nodes)[:20]
    if namesakes:
        node = max([node, *namesakes], key=lambda n: len(callers(view.graph, n.place)))
    facts = view.about([node.place, *_helped(view, node)], FactFilter())
    if node.kind == "class":
        in_file = view.of_each_kind(FactFilter(paths=[node.path]))
        inner = [f for f in in_file if any(p.name.startswith(f"{node.name}.") for p in f.places)]
        facts = distinct([*facts, *view.ranked(inner)])
    place = node.place
    facts.sort(key=lambda f: (place not in f.places, not f.is_trusted, f.kind is FactKind.NOTE))
    others = [other for other in nodes if other != node]
    sections = [
        section("", [node], partial(render.of_node, view, lines=30)),
        render.fact_section(view, "Facts", facts, lines=6, most=12),
        *_relations(view, node),
        _broken(view, view.graph.dangling(node.path)),
        section(_NAMESAKES, others, lambda n: render.of_place(view, n.place, n.kind), 8),
    ]
    called = imported_name(node.path) if node.name == "default" else node.name
    opening = f"{quoting.name(called)}, {render.revision_label(view)}."
    return fit(opening, sections, closing=_CAVEAT)


def _helped(view: ProjectView, node: Node) -> list[Place]:
    """Return the decided functions that a symbol is a helper of."""
    edges = view.graph.edges_to(*node.place) if node.kind == "function" else []
    if {edge.path for edge in edges} != {node.path}:
        return []
    decisions = view.facts(FactFilter(kind=FactKind.DECISION, trusted=True, paths=[node.path]))
    return helped_places(decisions, node.path, view.code.read(node.path), [node.name])


def callers(graph: Graph, place: Place) -> list[Edge]:
    """Return the calls of a symbol; for a constructor, also those that build its class."""
    owner, _, leaf = place.name.rpartition(".")
    builds = leaf in (*language_at(place.path).constructors, owner.rpartition(".")[2])
    names = [place.name, owner] if builds and owner else [place.name]
    edges = (edge for name in names for edge in graph.edges_to(place.path, name))
    return [edge for edge in edges if edge.relation == Relation.CALLS]


def _relations(view: ProjectView, node: Node) -> list[Section]:
    graph = view.graph

    def places(title: str, found: Iterable[Place], most: int = 25) -> Section:
        ordered = sorted(set(found), key=lambda p: (is_test(p.path), p.path != node.path, p))
        return section(title, ordered, partial(render.of_place, view), most)

    def nodes(title: str, found: Iterable[Place]) -> Section:
        return section(title, list(dict.fromkeys(found)), partial(render.of_symbol, view), 15)

    if node.kind == PACKAGE:
        return [places("Imported by", _importers(graph, node))]
    incoming, outgoing = graph.edges_to(*node.place), graph.edges_from(*node.place)
    inside = graph.nodes_of(node.path) if node.kind in ("class", "namespace") else []
    members = [n.place for n in inside if n.name == f"{node.name}.{n.leaf}" and n.kind != "field"]
    calling = {edge.source for edge in callers(graph, node.place)}
    return [
        places("Callers", calling) if calling else unread_files(view, [node.leaf]),
        nodes("Callees", (e.target for e in outgoing if e.relation == Relation.CALLS)),
        nodes("Bases", (e.target for e in outgoing if e.relation == Relation.INHERITS)),
        places("Subclasses", (e.source for e in incoming if e.relation == Relation.INHERITS), 10),
        places("Members", members, 20),
        places("Imported by", (e.source for e in incoming if e.relation == Relation.IMPORTS), 10),
    ]


def _broken(view: ProjectView, edges: list[Edge]) -> Section:
    def describe(edge: Edge) -> Item:
        return render.of_place(view, edge.source, f"{edge.relation} {quoting.name(edge.to_name)}")

    return section("Still using what has been renamed or removed there", edges, describe, 15)


def _importers(graph: Graph, package: Node) -> list[Place]:
    ecosystem = lock.ecosystem if (lock := lockfiles.format_of(package.path)) else ""
    edges = graph.edges_to("")
    names = {e.to_name for e in edges}
    provided = {name for name in names if package.name in lockfiles.providers(ecosystem, name)}
    return [edge.source for edge in edges if edge.to_name in provided]


def _missing(view: ProjectView, name: str, within: str | None) -> ContextPacket:
    """Answer for an unknown name, with facts that outlived their code and may say where it went."""
    leaf = name.strip().rpartition(".")[2]
    mentioning = view.facts(FactFilter(terms=distinct_terms(leaf), limit=100))
    facts = [f for f in mentioning if any(p.name.rpartition(".")[2] == leaf for p in f.places)]
    graph = view.graph
    files = {node.path for node in graph.store.nodes(graph.at, "leaf", [leaf], 20)}
    dangling = [edge for path in sorted(files) for edge in graph.dangling(path)]
    near = [node for node, _ in ranked_nodes(view, name) if node.name]
    sections = [
        render.fact_section(view, "Facts about a symbol that had this name", facts, most=5),
        _broken(view, [edge for edge in dangling if edge.to_name.rpartition(".")[2] == leaf]),
        unread_files(view, [leaf] if leaf.isidentifier() else []),
        section("Nearest", near[:5], lambda node: render.of_place(view, node.place, node.kind)),
    ]
    where = f" in {quoting.name(within)}" if within else ""
    opening = f"no symbol{where} is called {quoting.name(name)}, {render.revision_label(view)}."
    return fit(opening, sections)
