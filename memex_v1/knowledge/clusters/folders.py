"""Describe where a cluster's files are, by a few folders."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache

from memex_v1.code import quoting
from memex_v1.knowledge.clusters.clusterings import Clustering
from memex_v1.knowledge.clusters.partition import folder_of, folders_of

_MOST_OF = 0.8


def main_folders(paths: Collection[str], clustering: Clustering, most: int = 2) -> list[str]:
    """Return the folders that best describe these files, and "…" if they leave out many."""
    return list(_main_folders(tuple(paths), clustering, most))


@lru_cache(maxsize=256)
def _main_folders(paths: tuple[str, ...], clustering: Clustering, most: int) -> list[str]:
    totals = _sizes(clustering, is_code=any(path in clustering.weights for path in paths))
    own, found = _below(paths, clustering), list[str]()
    total = own[""]
    while len(found) < most:
        # How much of the cluster is in a folder, by how much of that folder is the cluster's.
        scores = {f: size * (size / max(totals[f], size)) ** 1.5 for f, size in own.items()}
        free = (f for f in scores if f and not any(other.startswith(f) for other in found))
        best = max(free, key=lambda folder: (scores[folder], len(folder)), default="")
        if not best or own[best] < total / (10 if found else 20):
            break
        found.append(best)
        paths = tuple(path for path in paths if not path.startswith(best))
        own = _below(paths, clustering)
    names = [quoting.name(folder) for folder in found] or ["./"]
    return [*names, "…"] if found and own[""] > (1 - _MOST_OF) * total else names


@lru_cache(maxsize=8)
def _sizes(clustering: Clustering, is_code: bool) -> Counter[str]:
    paths = (path for path in clustering.homes if (path in clustering.weights) == is_code)
    return _below(paths, clustering)


def _below(paths: Iterable[str], clustering: Clustering) -> Counter[str]:
    """Sum the weights of these files for each folder around them."""
    own, found = Counter[str](), Counter[str]()
    for path in paths:
        own[folder_of(path)] += clustering.weights.get(path, 1)
    for place, weight in own.items():
        for folder in folders_of(place or "/"):
            found[folder] += weight
    return found
