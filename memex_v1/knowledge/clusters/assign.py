"""A home for the files that had no say in a clustering: tests, and files that are newer."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import product

from memex_v1.knowledge.clusters.naming import words_of
from memex_v1.knowledge.clusters.partition import folders_of, strength
from memex_v1.knowledge.model.paths import is_test
from memex_v1.knowledge.model.rows import FileEdge

_NAMESAKE = 4  # how much more a tie counts for each word that the two paths share


def assign_clusters(
    paths: Collection[str],
    homes: Mapping[str, str],
    code: Collection[str],
    file_edges: Sequence[FileEdge],
) -> dict[str, str]:
    """`homes` has the cluster of each file with one, and `code` those of them that are not tests.

    A test goes where its ties pull it, and so does code, but only among the clusters of its folder
    if that has any. A file without ties goes with most of the files nearest to it.
    """
    pulls, landed = _pulls(set(paths), homes, code, file_edges), {}
    folders: dict[str, Counter[str]] = defaultdict(Counter)
    own = {next(folders_of(path)) for path in paths if not is_test(path)}
    for path in code if own else ():
        if (folder := path[: path.rfind("/") + 1]) in own:
            folders[folder][homes[path]] += 1
    for path in paths:
        pull, near = pulls[path], None if is_test(path) else folders[next(folders_of(path))]
        if choices := near or pull:
            landed[path] = max(sorted(choices), key=lambda id: (pull[id], choices[id]))
    return landed | _by_nearness([p for p in paths if p not in landed], {**homes, **landed})


def _pulls(
    paths: set[str], homes: Mapping[str, str], code: Collection[str], file_edges: Sequence[FileEdge]
) -> dict[str, dict[str, float]]:
    """A tie to what everything uses says little of where a file belongs."""
    pulls: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    own = [tie for tie in file_edges if tie.path in paths or tie.to_path in paths]
    users = Counter(tie.to_path for tie in file_edges) if own else Counter()
    for tie in own:
        path, other = tie[:2] if tie.path in paths else (tie.to_path, tie.path)
        if other in code:
            shared = len(set(words_of(path)).intersection(words_of(other)))
            pull = strength(tie) * _NAMESAKE**shared / users[tie.to_path] ** 0.5
            pulls[path][homes[other]] += pull
    return pulls


def _by_nearness(paths: Sequence[str], homes: Mapping[str, str]) -> dict[str, str]:
    """In the nearest folder that has any, files with the same ending are asked first."""
    below: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    kinds = Counter((*_kind(path), id) for path, id in homes.items()) if paths else Counter()
    for (place, ending, id), count in kinds.items():
        for key in product(folders_of(place or "/"), (ending, "")):
            below[key][id] += count
    landed = {}
    for path in paths:
        keys = product(folders_of(path), (_kind(path)[1], ""))
        if ids := next(filter(None, map(below.get, keys)), None):
            landed[path] = max(sorted(ids), key=ids.__getitem__)
    return landed


def _kind(path: str) -> tuple[str, str]:
    return path[: path.rfind("/") + 1], path.rpartition(".")[2]
