"""The clusters of one outlook: every file that it has in one, and each with a name."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import blake2b
from weakref import WeakKeyDictionary

from memex_v1.knowledge.areas import is_test
from memex_v1.knowledge.clusters import keeping, naming
from memex_v1.knowledge.clusters.keeping import Clustering
from memex_v1.knowledge.clusters.landing import land
from memex_v1.knowledge.clusters.overrides import Overrides, read_overrides
from memex_v1.knowledge.clusters.partition import FOLDERS
from memex_v1.knowledge.clusters.wiring import ties_from
from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.graph.rows import At
from memex_v1.knowledge.outlook import Outlook
from memex_v1.repo.cache import Cache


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
class Layout:
    root: Cluster  # the whole project, without an id
    clustering: Clustering
    overrides: Overrides

    def named(self, text: str) -> Cluster | None:
        """By name, or else by id."""
        clusters = list(self.root.below())
        known = {c.id.casefold(): c for c in clusters} | {c.name.casefold(): c for c in clusters}
        return known.get(text.casefold())

    def weight(self, path: str) -> float:
        return self.clustering.weights.get(path, 1)


_NO_OVERRIDES = Overrides()
_layouts: WeakKeyDictionary[Graph, Layout] = WeakKeyDictionary()
_by_folders: Cache[At, Clustering] = Cache(keeping.FILES, lambda each: len(each.homes) + 10)
_moved: Cache[tuple[Clustering, Overrides], dict[str, str]] = Cache(
    keeping.FILES, lambda homes: len(homes) + 10
)


def layout_of(outlook: Outlook, clustering: Clustering | None = None) -> Layout:
    """By the stored clustering, and by folders where there is none."""
    graph, checkout = outlook.graph, outlook.code.checkout
    overrides = read_overrides(checkout.disk) if checkout else _NO_OVERRIDES
    clustering = clustering or keeping.stored(outlook.store, outlook.project)
    if not clustering or clustering.homes.keys().isdisjoint(graph.modules):
        clustering = _folders(graph)
    last = _layouts.get(graph)
    if not last or (last.clustering, last.overrides) != (clustering, overrides):
        last = _layouts[graph] = Layout(_tree(graph, clustering, overrides), clustering, overrides)
    return last


def _folders(graph: Graph) -> Clustering:
    """Of the commit, so that a change of one file does not start it over."""
    if graph.at.valid > -math.inf:
        found = _by_folders.get(graph.at) or _by_folders.add(
            graph.at, keeping.make(Graph(graph.store, graph.at, {}, graph), FOLDERS)
        )
        if not found.homes.keys().isdisjoint(graph.modules):
            return found
    return keeping.make(graph, FOLDERS)


def _tree(graph: Graph, clustering: Clustering, overrides: Overrides) -> Cluster:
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
    for cluster in clusters.values():
        cluster.parts.sort(key=lambda part: (-_mass(part, clustering.weights), part.name))
    return clusters[""]


def _mass(cluster: Cluster, weights: Mapping[str, float]) -> float:
    return sum(weights.get(path, 1) for path in cluster.code)


def _homes(
    graph: Graph, clustering: Clustering, overrides: Overrides, tests: set[str]
) -> dict[str, str]:
    known = _overridden(graph, clustering, overrides) if overrides.names else clustering.homes
    homes = {path: known[path] for path in graph.modules if path in known}
    homes |= _claimed((path for path in graph.modules if path not in known), overrides)
    if newer := [path for path in graph.modules if path not in homes]:
        code = homes.keys() - tests
        homes |= land(newer, homes, code, ties_from(graph, [*sorted(code), *newer]))
    return homes


def _overridden(graph: Graph, clustering: Clustering, overrides: Overrides) -> dict[str, str]:
    """The tests of a cluster that has lost files land anew, so that they follow their code."""
    if homes := _moved.get((clustering, overrides)):
        return homes
    claimed = _claimed(clustering.homes, overrides)
    robbed = {clustering.homes[path] for path in claimed if path in clustering.weights}
    homes = {
        path: id
        for path, id in clustering.homes.items()
        if path in clustering.weights or id not in robbed
    } | claimed
    homes |= land(sorted(clustering.homes.keys() - homes), homes, clustering.weights, graph.ties)
    return _moved.add((clustering, overrides), homes)


def _claimed(paths: Iterable[str], overrides: Overrides) -> dict[str, str]:
    return {path: _own(name) for path in paths if (name := overrides.claim(path))}


def _own(name: str) -> str:
    """The id of a cluster that the overrides name: the same on every machine."""
    return "n" + blake2b(name.encode(errors="replace"), digest_size=3).hexdigest()


@lru_cache(maxsize=8)
def _names(clustering: Clustering, overrides: Overrides) -> dict[str, str]:
    """By id, each after its parent. Newer files have no say, so that names hold still."""
    files: dict[str, dict[str, float]] = defaultdict(dict)
    for path, weight in clustering.weights.items():
        for id in () if overrides.claim(path) else clustering.lineage(clustering.homes[path]):
            files[id][path] = weight
    children = defaultdict(list)
    for id, parent in clustering.parents.items():
        children[parent].append(id)
    names = {_own(name): name for name in overrides.names}
    taken = {name.casefold() for name in overrides.names}
    for parent, ids in children.items():
        siblings = [files[id] for id in ids]
        if clustering.method == FOLDERS:
            found = naming.by_folder(siblings, taken)
        else:
            found = naming.by_words(siblings, taken, names.get(parent, ""))
        names.update(zip(ids, found, strict=True))
    return names
