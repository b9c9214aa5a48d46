"""Describe a project's graph and facts as JSON, for the page's `model.js`.

The graph is rows that refer to each other by index, because names would be most of the file.
"""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from textwrap import dedent
from typing import Any

from memex_v1.code.quoting import sanitized
from memex_v1.knowledge.answers import render
from memex_v1.knowledge.clusters.folders import main_folders
from memex_v1.knowledge.clusters.layout import Cluster, ClusterLayout, layout_of
from memex_v1.knowledge.facts.recording import MAX_LENGTH
from memex_v1.knowledge.graph.indexer import Progress, no_progress
from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.model import confidence
from memex_v1.knowledge.model.fact import Fact
from memex_v1.knowledge.model.rows import Edge, Node, Place, Relation, enclosing
from memex_v1.knowledge.query.anchoring import has_drifted
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.repo import config
from memex_v1.util.json_types import Json

_MAX_FACTS = 5_000
_BATCH = 200  # files whose symbols are asked for at once, since the store may be far away
_MAX_SIGNATURE = 400  # characters
_RELATIONS = [Relation.IMPORTS, Relation.CALLS, Relation.INHERITS]


def page_data(view: ProjectView, progress: Progress = no_progress) -> Json:
    """Return the page's data, without hidden files, their edges or the facts about them."""
    graph, layout = view.graph, layout_of(view)
    # The settings would name what they exclude.
    paths = [p for p in graph.modules if p != config.FILE and not view.is_hidden(p)]
    symbols: dict[str, list[list[Any]]] = {}
    edges: dict[str, list[Edge]] = {path: [] for path in paths}
    for start in range(0, len(paths), _BATCH):
        symbols |= _symbols(graph, some := paths[start : start + _BATCH])
        for edge in graph.edges_of(some):
            edges[edge.path].append(edge)
        progress("Reading symbols", len(symbols), len(paths))
    # Files come first, so that a file's index is the same among files and among all places.
    places = [*map(Place, paths), *(Place(p, row[0]) for p in paths for row in symbols[p])]
    indexes = {place: index for index, place in enumerate(places)}
    tests = set(layout.root.tests)
    facts = view.ranked(view.of_each_kind(FactFilter(limit=_MAX_FACTS)))[:_MAX_FACTS]
    return {
        "title": sanitized(view.code.name),
        "vantage": render.revision_label(view),
        "time": view.now,
        "method": layout.clustering.method,
        "clusters": _clusters(layout, layout.root.parts, indexes),
        "files": [
            [sanitized(p), int(p in tests), symbols[p], *_links(edges[p], indexes)] for p in paths
        ],
        "facts": [shown for fact in facts if (shown := _fact(view, fact, indexes))],
        "factsLeftOut": max(view.store.count(view.project, FactFilter()) - len(facts), 0),
    }


def _clusters(
    layout: ClusterLayout, parts: Sequence[Cluster], indexes: Mapping[Place, int]
) -> list[Json]:
    found = []
    for part in parts:
        if paths := [path for path in part.paths if Place(path) in indexes]:
            code = [path for path in part.code if Place(path) in indexes]
            found.append(
                {
                    "id": part.id,
                    "name": sanitized(part.name),
                    "where": ", ".join(main_folders(code or paths, layout.clustering, 3)),
                    "parts": _clusters(layout, part.parts, indexes),
                    "files": [] if part.parts else [indexes[Place(path)] for path in paths],
                }
            )
    return found


def _symbols(graph: Graph, paths: Sequence[str]) -> dict[str, list[list[Any]]]:
    """List each file's symbols in order, as rows of name, kind, line and signature."""
    stored = [path for path in paths if path not in graph.overlay]
    modules = graph.store.modules(graph.at, stored)
    nodes = graph.store.nodes(graph.at, "path", stored, sys.maxsize)
    for part in filter(None, map(graph.overlay.get, paths)):
        modules, nodes = [*modules, part.module], [*nodes, *part.nodes]
    lines = {(m.path, name): span[0] for m in modules for name, span in m.lines.items()}
    found: dict[str, list[list[Any]]] = {path: [] for path in paths}
    for line, node in sorted((lines.get(node.place, 0), node) for node in nodes if node.name):
        found[node.path].append([sanitized(node.name), node.kind, line, _signature(node)])
    return found


def _signature(node: Node) -> str:
    text = sanitized_lines(dedent(node.signature).rstrip())
    return f"{text[:_MAX_SIGNATURE]}…" if len(text) > _MAX_SIGNATURE else text


def _links(edges: Sequence[Edge], indexes: Mapping[Place, int]) -> tuple[list[int], list[str]]:
    """Return a file's edges, three numbers each, and the outside packages that it imports."""
    rows: list[int] = []
    for edge in (edge for edge in edges if edge.relation in _RELATIONS):
        source, target = _index(edge.source, indexes), _index(edge.target, indexes)
        if source is not None and target is not None:
            rows += _RELATIONS.index(Relation(edge.relation)), source, target
    return rows, sorted({sanitized(edge.to_name) for edge in edges if not edge.to_path})


def _index(place: Place, indexes: Mapping[Place, int]) -> int | None:
    """Return the index of a place, or else of the nearest one that encloses it."""
    if place in indexes:
        return indexes[place]
    return next((indexes[outer] for outer in enclosing(place) if outer in indexes), None)


def _fact(view: ProjectView, fact: Fact, indexes: Mapping[Place, int]) -> Json | None:
    anchors = tuple(
        anchor
        for anchor, status in zip(fact.anchors, view.anchor_statuses(fact), strict=True)
        if not view.is_hidden(anchor.path) and not view.is_hidden(status.place.path)
    )
    if fact.anchors and not anchors:
        return None
    fact = replace(fact, anchors=anchors)
    statuses, item = view.anchor_statuses(fact), render.of_fact(view, fact)
    return {
        "id": fact.id,
        "kind": fact.kind,
        "severity": fact.severity,
        "text": sanitized_lines(fact.gist if len(fact.text) > MAX_LENGTH else fact.text),
        "rationale": sanitized_lines(fact.rationale),
        "topic": sanitized(fact.topic),
        "source": item.provenance,
        "freshness": item.freshness,
        "confidence": round(confidence.confidence(fact, view.now), 2),
        "changed": has_drifted(statuses),
        "about": [[*map(sanitized, s.place), _index(s.place, indexes)] for s in statuses],
    }


def sanitized_lines(text: str) -> str:
    return "\n".join(map(sanitized, text.split("\n")))
