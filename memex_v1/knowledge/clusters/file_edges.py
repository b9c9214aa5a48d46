"""Find the edges from given files to others, at a cost that follows the change, not the graph."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.model.rows import FileEdge, FileGraph, GraphVersion, Relation
from memex_v1.util.cache import Cache

_committed: Cache[GraphVersion, dict[str, list[FileEdge]]] = Cache(
    100_000, lambda file_edges: sum(map(len, file_edges.values())) + 10
)
# By the `id` of an overlay's graph. Holding the graph keeps that id from being used again.
_overlaid: Cache[int, tuple[FileGraph, list[FileEdge]]] = Cache(2_000)


def file_edges_from(graph: Graph, paths: Iterable[str]) -> list[FileEdge]:
    stored, overlay, found = _stored(graph), graph.overlay, list[FileEdge]()
    for path in paths:
        found += _of_overlay(overlay[path]) if path in overlay else stored.get(path, ())
    return found


def _stored(graph: Graph) -> dict[str, list[FileEdge]]:
    if (found := _committed.get(graph.at)) is None:
        found = defaultdict(list)
        for edge in Graph(graph.store, graph.at, {}, graph).file_edges:
            found[edge.path].append(edge)
    return _committed.add(graph.at, found)


def _of_overlay(file: FileGraph | None) -> Sequence[FileEdge]:
    if file is None:
        return ()
    if cached := _overlaid.get(id(file)):
        return cached[1]
    path = file.module.path
    counts = Counter((edge.to_path, edge.relation == Relation.IMPORTS) for edge in file.edges)
    others = sorted({other for other, _ in counts} - {"", path})
    edges = [FileEdge(path, to, min(counts[to, True], 1), counts[to, False]) for to in others]
    return _overlaid.add(id(file), (file, edges))[1]
