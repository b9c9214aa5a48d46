"""`Graph`: reads the graph at one moment, from a store's rows with an overlay on top."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property, partial
from typing import TypeVar

from memex_v1.knowledge.model import rows
from memex_v1.knowledge.model.rows import Edge, FileEdge, GraphVersion, ModuleRow, Node, Place
from memex_v1.knowledge.storage.protocol import GraphStore

Row = TypeVar("Row", ModuleRow, Node, Edge, FileEdge)

_DANGLING = 300
_MOST = 5_000  # nodes of one look-up


class Graph:
    """One version of the graph. It never changes, so costly answers are cached."""

    def __init__(
        self,
        store: GraphStore,
        at: GraphVersion,
        overlay: rows.FileGraphs,
        last: Graph | None = None,
    ) -> None:
        self.store, self.at, self.overlay = store, at, overlay
        self._overlaid = [part for part in overlay.values() if part]
        self._modules: dict[str, ModuleRow | None] = {}
        self._stored_modules = cache(lambda: sorted(store.modules(at), key=lambda row: row.path))
        self._stored_edges = cache(lambda: sorted(store.file_edges(at)))
        if last and last.at == at:  # these scan the store, so they outlast a change of the overlay
            self._stored_modules, self._stored_edges = last._stored_modules, last._stored_edges

    def module(self, path: str) -> ModuleRow | None:
        if path in self.overlay:
            return part.module if (part := self.overlay[path]) else None
        if path not in self._modules:
            self._modules[path] = next(iter(self.store.modules(self.at, [path])), None)
        return self._modules[path]

    @cached_property
    def modules(self) -> dict[str, ModuleRow]:
        """All modules by path, in order, and without their `lines`."""
        found = self._joined(self._stored_modules(), (part.module for part in self._overlaid))
        return {module.path: module for module in sorted(found, key=lambda module: module.path)}

    def lines(self, place: Place) -> tuple[int, int] | None:
        module = self.module(place.path)
        found = module.lines.get(place.name) if module else None
        return (found[0], found[1]) if found else None

    def node(self, place: Place) -> Node | None:
        if place.path not in self.overlay:
            return self.store.node(self.at, *place)
        return next((node for node in self.nodes_of(place.path) if node.name == place.name), None)

    def nodes_of(self, path: str) -> list[Node]:
        if path in self.overlay:
            return list(part.nodes) if (part := self.overlay[path]) else []
        return self.store.nodes(self.at, "path", [path], _MOST)

    def nodes(self, field: str, value: str) -> list[Node]:
        """Return the nodes with this "leaf", in any case, or this "version"."""
        own = (n for n in self._nodes() if getattr(n, field).lower() == value.lower())
        return sorted(self._joined(self.store.nodes(self.at, field, [value], _MOST), own))

    def matching(self, terms: Collection[str], limit: int) -> list[Node]:
        """Return candidates for a search by terms, in no order."""
        wanted = set(terms)
        own = (node for node in self._nodes() if not wanted.isdisjoint(node.terms.split()))
        return self._joined(self.store.matching(self.at, terms, limit), own)

    def edges_from(self, path: str, name: str | None = None) -> list[Edge]:
        if path not in self.overlay:
            return sorted(self.store.edges_from(self.at, path, name))
        edges = part.edges if (part := self.overlay[path]) else ()
        return sorted(edge for edge in edges if name in (None, edge.name))

    def edges_of(self, paths: Collection[str]) -> list[Edge]:
        own = (edge for part in filter(None, map(self.overlay.get, paths)) for edge in part.edges)
        return sorted(self._joined(self.store.edges_of(self.at, paths), own))

    def edges_to(self, path: str, name: str | None = None) -> list[Edge]:
        own = (edge for edge in self._incoming.get(path, ()) if name in (None, edge.to_name))
        return sorted(self._joined(self.store.edges_to(self.at, path, name), own))

    def dangling(self, path: str) -> list[Edge]:
        """Return the edges from unchanged symbols to those that the overlay took from a file."""
        if path not in self.overlay:
            return []
        names = {node.name for node in self.nodes_of(path)}
        edges = [edge for edge in self.store.edges_to(self.at, path) if edge.to_name not in names]
        stored = partial(self.store.node, self.at)
        return sorted(e for e in edges[:_DANGLING] if self.node(e.source) == stored(*e.source))

    @cached_property
    def file_edges(self) -> list[FileEdge]:
        edges = [e for part in self._overlaid for e in part.edges if e.to_path not in ("", e.path)]
        imports = {(e.path, e.to_path) for e in edges if e.relation == rows.Relation.IMPORTS}
        calls = Counter((e.path, e.to_path) for e in edges if e.relation != rows.Relation.IMPORTS)
        own = (FileEdge(*pair, int(pair in imports), calls[pair]) for pair in {*imports, *calls})
        return sorted(self._joined(self._stored_edges(), own))

    @cached_property
    def _incoming(self) -> dict[str, list[Edge]]:
        found: dict[str, list[Edge]] = {}
        for part in self._overlaid:
            for edge in part.edges:
                found.setdefault(edge.to_path, []).append(edge)
        return found

    def _nodes(self) -> Iterator[Node]:
        return (node for part in self._overlaid for node in part.nodes)

    def _joined(self, stored: Iterable[Row], own: Iterable[Row]) -> list[Row]:
        return [row for row in stored if row.path not in self.overlay] + list(own)
