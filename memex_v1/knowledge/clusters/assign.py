"""Assign to clusters the files that had no say in a clustering: tests, and newer files."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import product

from memex_v1.knowledge.clusters.naming import words_of
from memex_v1.knowledge.clusters.partition import folder_of, folders_of, strength
from memex_v1.knowledge.model.paths import is_test
from memex_v1.knowledge.model.rows import FileEdge

_SHARED_WORD = 4  # how much more an edge counts for each word that the two paths share


def assign_clusters(
    paths: Collection[str],
    homes: Mapping[str, str],
    code: Collection[str],
    file_edges: Sequence[FileEdge],
) -> dict[str, str]:
    """Return a cluster for each path. `homes` has the other files' clusters, `code` the non-tests.

    A test goes where its edges pull it, and so does code, but only among the clusters of its folder
    if that has any. A file without edges goes with most of the files nearest to it.
    """
    pulls, assigned = _pulls(set(paths), homes, code, file_edges), {}
    folders: dict[str, Counter[str]] = defaultdict(Counter)
    if own := {folder_of(path) for path in paths if not is_test(path)}:
        for path in code:
            if (folder := folder_of(path)) in own:
                folders[folder][homes[path]] += 1
    for path in paths:
        pull, near = pulls[path], None if is_test(path) else folders[folder_of(path)]
        if choices := near or pull:
            assigned[path] = max(sorted(choices), key=lambda id: (pull[id], choices[id]))
    rest = [path for path in paths if path not in assigned]
    return assigned | _by_nearness(rest, {**homes, **assigned}) if rest else assigned


def _pulls(
    paths: set[str], homes: Mapping[str, str], code: Collection[str], file_edges: Sequence[FileEdge]
) -> dict[str, dict[str, float]]:
    """Score the clusters for each path. An edge to a file that everything uses counts little."""
    pulls: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    own = [edge for edge in file_edges if edge.path in paths or edge.to_path in paths]
    users = Counter(edge.to_path for edge in file_edges) if own else Counter()
    for edge in own:
        path, other = edge[:2] if edge.path in paths else (edge.to_path, edge.path)
        if other in code:
            shared = len(set(words_of(path)).intersection(words_of(other)))
            pull = strength(edge) * _SHARED_WORD**shared / users[edge.to_path] ** 0.5
            pulls[path][homes[other]] += pull
    return pulls


def _by_nearness(paths: Sequence[str], homes: Mapping[str, str]) -> dict[str, str]:
    """Assign by majority in the nearest folder with any files, those of the same suffix first."""
    below: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    kinds = Counter((folder_of(path), path.rpartition(".")[2], id) for path, id in homes.items())
    for (place, ending, id), count in kinds.items():
        for key in product(folders_of(place or "/"), (ending, "")):
            below[key][id] += count
    assigned = {}
    for path in paths:
        keys = product(folders_of(path), (path.rpartition(".")[2], ""))
        if ids := next(filter(None, map(below.get, keys)), None):
            assigned[path] = max(sorted(ids), key=ids.__getitem__)
    return assigned
