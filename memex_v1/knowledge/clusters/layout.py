"""Lay out the clusters of one project view: each file is in one, and each cluster has a name."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import blake2b
from weakref import WeakKeyDictionary

from memex_v1.knowledge.clusters import clusterings, naming
from memex_v1.knowledge.clusters.assign import assign_clusters
from memex_v1.knowledge.clusters.clusterings import Clustering
from memex_v1.knowledge.clusters.file_edges import file_edges_from
from memex_v1.knowledge.clusters.overrides import ClusterOverrides, read_overrides
from memex_v1.knowledge.clusters.partition import FOLDERS
from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.model.paths import is_test
from memex_v1.knowledge.model.rows import GraphVersion
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.util.cache import Cache


@dataclass(eq=False)
class Cluster:
    id: str
    name: str
    code: list[str] = field(default_factory=list)  # these two with those of its parts
    tests: list[str] = field(default_factory=list)
    parts: list[Cluster] = field(default_factory=list)  # which share out all of its files

    @property
    def paths(self) -> list[str]:
        return self.code + self.tests

    def below(self) -> Iterator[Cluster]:
        for part in self.parts:
            yield part
            yield from part.below()


@dataclass
class ClusterLayout:
    root: Cluster  # the whole project, without an id
    clustering: Clustering
    overrides: ClusterOverrides

    def named(self, text: str) -> Cluster | None:
        """Find a cluster by name, or else by id."""
        clusters = list(self.root.below())
        known = {c.id.casefold(): c for c in clusters} | {c.name.casefold(): c for c in clusters}
        return known.get(text.casefold())

    def weight(self, path: str) -> float:
        return self.clustering.weights.get(path, 1)


_NO_OVERRIDES = ClusterOverrides()
_layouts: WeakKeyDictionary[Graph, ClusterLayout] = WeakKeyDictionary()
_by_folders: Cache[GraphVersion, Clustering] = Cache(
    clusterings.CACHED_FILES, lambda each: len(each.homes) + 10
)
_moved: Cache[tuple[Clustering, ClusterOverrides], dict[str, str]] = Cache(
    clusterings.CACHED_FILES, lambda homes: len(homes) + 10
)


def layout_of(view: ProjectView, clustering: Clustering | None = None) -> ClusterLayout:
    """Lay out a view by the given or the stored clustering, or by folders if there is none."""
    graph, checkout = view.graph, view.code.checkout
    overrides = read_overrides(checkout.disk) if checkout else _NO_OVERRIDES
    clustering = clustering or clusterings.load(view.store, view.project)
    if not clustering or clustering.homes.keys().isdisjoint(graph.modules):
        clustering = _folders(graph)
    last = _layouts.get(graph)
    if not last or (last.clustering, last.overrides) != (clustering, overrides):
        root = _tree(graph, clustering, overrides)
        last = _layouts[graph] = ClusterLayout(root, clustering, overrides)
    return last


def _folders(graph: Graph) -> Clustering:
    """Cluster the commit by folders, so that a change to one file does not start it over."""
    if graph.at.valid > -math.inf:
        found = _by_folders.get(graph.at) or _by_folders.add(
            graph.at, clusterings.compute(Graph(graph.store, graph.at, {}, graph), FOLDERS)
        )
        if not found.homes.keys().isdisjoint(graph.modules):
            return found
    return clusterings.compute(graph, FOLDERS)


def _tree(graph: Graph, clustering: Clustering, overrides: ClusterOverrides) -> Cluster:
    names = _names(clustering, overrides)
    clusters = {id: Cluster(id, name) for id, name in {"": "", **names}.items()}
    tests = {
        path
        for path in graph.modules
        if path not in clustering.weights and (path in clustering.homes or is_test(path))
    }
    homes = _homes(graph, clustering, overrides, tests)
    for path in graph.modules:
        home = clusters[homes[path]]
        (home.tests if path in tests else home.code).append(path)
    for id in reversed(names):
        cluster, parent = clusters[id], clusters[clustering.parents.get(id, "")]
        if len(cluster.parts) == 1:
            cluster.parts = cluster.parts[0].parts
        if cluster.code or cluster.tests:
            parent.parts.append(cluster)
            parent.code += cluster.code
            parent.tests += cluster.tests
    weights = clustering.weights
    for cluster in clusters.values():
        cluster.parts.sort(key=lambda part: (-sum(weights.get(p, 1) for p in part.code), part.name))
    return clusters[""]


def _homes(
    graph: Graph, clustering: Clustering, overrides: ClusterOverrides, tests: set[str]
) -> dict[str, str]:
    known = _overridden(graph, clustering, overrides) if overrides.names else clustering.homes
    homes = {path: known[path] for path in graph.modules if path in known}
    homes |= _claimed((path for path in graph.modules if path not in known), overrides)
    if newer := [path for path in graph.modules if path not in homes]:
        code = homes.keys() - tests
        edges = file_edges_from(graph, [*sorted(code), *newer])
        homes |= assign_clusters(newer, homes, code, edges)
    return homes


def _overridden(
    graph: Graph, clustering: Clustering, overrides: ClusterOverrides
) -> dict[str, str]:
    """Apply the overrides. A cluster that loses files has its tests reassigned to follow them."""
    if homes := _moved.get((clustering, overrides)):
        return homes
    claimed = _claimed(clustering.homes, overrides)
    shrunk = {clustering.homes[path] for path in claimed if path in clustering.weights}
    homes = {
        path: id
        for path, id in clustering.homes.items()
        if path in clustering.weights or id not in shrunk
    } | claimed
    tests = sorted(clustering.homes.keys() - homes)
    homes |= assign_clusters(tests, homes, clustering.weights, graph.file_edges)
    return _moved.add((clustering, overrides), homes)


def _claimed(paths: Iterable[str], overrides: ClusterOverrides) -> dict[str, str]:
    return {path: _override_id(name) for path in paths if (name := overrides.claim(path))}


def _override_id(name: str) -> str:
    """Return the id of a cluster that the overrides name. It is the same on every machine."""
    return "n" + blake2b(name.encode(errors="replace"), digest_size=3).hexdigest()


@lru_cache(maxsize=8)
def _names(clustering: Clustering, overrides: ClusterOverrides) -> dict[str, str]:
    """Name the clusters by id, parents first. Newer files have no say, so that names hold still."""
    files: dict[str, dict[str, float]] = defaultdict(dict)
    for path, weight in clustering.weights.items():
        if not overrides.claim(path):
            for id in clustering.lineage(clustering.homes[path]):
                files[id][path] = weight
    children = defaultdict(list)
    for id, parent in clustering.parents.items():
        children[parent].append(id)
    names = {_override_id(name): name for name in overrides.names}
    taken = {name.casefold() for name in overrides.names}
    for parent, ids in children.items():
        siblings = [files[id] for id in ids]
        if clustering.method == FOLDERS:
            found = naming.by_folder(siblings, taken)
        else:
            found = naming.by_words(siblings, taken, names.get(parent, ""))
        names.update(zip(ids, found, strict=True))
    return names
