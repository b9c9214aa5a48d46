"""Compute, store and refresh a project's clustering, keeping cluster ids from one to the next."""

import json
import math
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from hashlib import blake2b
from itertools import count

from memex_v1.code.languages import DATA, language_named
from memex_v1.knowledge.clusters.assign import assign_clusters
from memex_v1.knowledge.clusters.partition import LEIDEN, FileGroup, best_method, partition
from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.model.paths import is_test
from memex_v1.knowledge.model.rows import GraphVersion, HistoryStep, ModuleRow
from memex_v1.knowledge.storage.protocol import Store
from memex_v1.util.cache import Cache

_KEY, _DIGEST = "clusters", "clusters digest"
_SAME = 0.5  # Jaccard
_COMMITS = 20
_TURNOVER = 0.1  # of the files, come or gone


@dataclass(frozen=True, eq=False)
class Clustering:
    """Which files go together. It is stored as JSON, so its fields must never change."""

    method: str = ""
    commit: str = ""
    time: float = 0  # these two are of the step that it was made from
    recipe: str = ""
    issued: int = 0  # ids so far; none is ever used again
    parents: dict[str, str] = field(default_factory=dict)  # by id, each after its parent
    homes: dict[str, str] = field(default_factory=dict)  # each file's innermost cluster
    weights: dict[str, int] = field(default_factory=dict)  # of each file that is not a test

    def lineage(self, id: str) -> Iterator[str]:
        while id:
            yield id
            id = self.parents[id]


CACHED_FILES = 40_000  # that a cache of clusterings has room for, among a server's many projects

_loaded: Cache[str, Clustering] = Cache(CACHED_FILES, lambda clustering: len(clustering.homes) + 10)


def load(store: Store, project: str) -> Clustering | None:
    """Return the stored clustering: the same object for as long as it is unchanged."""
    if (digest := store.get_meta(project, _DIGEST)) is None:
        return None
    if found := _loaded.get(digest):
        return found
    fields = store.get_meta(project, _KEY)  # which another process may have replaced by now
    return fields and _loaded.add(_digest(fields), Clustering(**fields))


def save(store: Store, project: str, clustering: Clustering) -> None:
    fields = asdict(clustering)
    store.put_meta(project, {_KEY: fields, _DIGEST: _digest(fields)})


def compute_latest(store: Store, project: str) -> Clustering | None:
    """Cluster the last indexed commit, if there is one. Uncommitted work is never stored."""
    if not (tip := store.tip(project)):
        return None
    return compute(Graph(store, _at(project, tip), {}), best_method(), tip, load(store, project))


def refresh(store: Store, project: str, always: bool = False) -> None:
    if (always or is_due(store, project)) and (clustering := compute_latest(store, project)):
        save(store, project, clustering)


def is_due(store: Store, project: str) -> bool:
    last, tip = load(store, project), store.tip(project)
    if not last or not tip:
        return bool(tip)
    if last.recipe != tip.recipe or last.method not in (best_method(), LEIDEN):
        return True
    if last.commit == tip.commit:
        return False
    at = _at(project, tip)
    latest = store.commits(at, None, _COMMITS)
    if sum(c.id != last.commit and c.time >= int(last.time) for c in latest) == _COMMITS:
        return True
    turnover = last.homes.keys() ^ {module.path for module in store.modules(at)}
    return len(turnover) > _TURNOVER * len(last.homes)


def compute(
    graph: Graph, method: str, step: HistoryStep | None = None, last: Clustering | None = None
) -> Clustering:
    last, code = last or Clustering(), _code(graph)
    groups = list(_flattened(partition(code, graph.file_edges, method)))
    kept, numbers = _inherited_ids([group for group, _ in groups], last), count(last.issued + 1)
    ids = [kept.get(index) or f"c{next(numbers)}" for index in range(len(groups))]
    parents = {id: ids[at] if at >= 0 else "" for id, (_, at) in zip(ids, groups, strict=True)}
    homes = {path: id for id, (group, _) in zip(ids, groups, strict=True) for path in group.paths}
    tests = [path for path in graph.modules if path not in homes]
    homes |= assign_clusters(tests, homes, set(code), graph.file_edges)
    commit, time, recipe = (step.commit, step.time, step.recipe) if step else ("", 0, "")
    issued, weights = next(numbers) - 1, _weights(graph, code)
    return Clustering(method, commit, time, recipe, issued, parents, homes, weights)


def _code(graph: Graph) -> list[str]:
    """List the non-test files. A test-like folder counts if code uses it, as a test client."""
    code = {path for path in graph.modules if not is_test(path)}
    used = {posixpath.dirname(edge.to_path) for edge in graph.file_edges if edge.path in code}
    split = ((path, *posixpath.split(path)) for path in graph.modules)
    found = [p for p, folder, name in split if p in code or (folder in used and not is_test(name))]
    return found or list(graph.modules)


def _weights(graph: Graph, code: Sequence[str]) -> dict[str, int]:
    """Weigh each file's say in its cluster, by its size and by how much it is used."""
    known = set(code)
    users = Counter(edge.to_path for edge in graph.file_edges if edge.path in known)
    return {p: round(_size_weight(graph.modules[p]) * math.log(math.e + users[p])) for p in code}


def _size_weight(module: ModuleRow) -> float:
    is_code = language_named(module.language) and module.language not in DATA
    return math.sqrt(1 + min(module.size, 40_000 if is_code else 400))


def _flattened(groups: Sequence[FileGroup]) -> Iterator[tuple[FileGroup, int]]:
    """Yield the groups level by level, each with the index of its parent."""
    queue = [(group, -1) for group in groups]
    for index, (group, parent) in enumerate(queue):
        yield group, parent
        queue += ((part, index) for part in group.parts)


def _inherited_ids(groups: Sequence[FileGroup], last: Clustering) -> Mapping[int, str]:
    """Map a group's index to the old id that it takes over. The closest pairs choose first."""
    before: dict[str, list[str]] = defaultdict(list)
    for path in last.weights:
        before[path] += last.lineage(last.homes[path])
    sizes = Counter(id for ids in before.values() for id in ids)
    pairs = []
    for index, group in enumerate(groups):
        for id, shared in Counter(id for path in group.paths for id in before[path]).items():
            if (overlap := shared / (len(group.paths) + sizes[id] - shared)) >= _SAME:
                pairs.append((-overlap, index, id))
    kept: dict[int, str] = {}
    for _, index, id in sorted(pairs):
        if index not in kept and id not in kept.values():
            kept[index] = id
    return kept


def _at(project: str, step: HistoryStep) -> GraphVersion:
    return GraphVersion(project, step.time, math.inf)


def _digest(fields: object) -> str:
    return blake2b(json.dumps(fields).encode(), digest_size=8).hexdigest()
