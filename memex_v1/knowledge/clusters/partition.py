"""Partition files into groups: by the Leiden algorithm if it is installed, and else by folder."""

from __future__ import annotations

import math
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec
from typing import NamedTuple

from memex_v1.knowledge.model.rows import FileEdge

LEIDEN, FOLDERS = "leiden", "folders"

_DIRECTORY, _IMPORT = 1, 2
_SEED = 42
_ROUNDS = 4
_LARGEST = 40  # files, beyond which a cluster is divided if it can be
_SMALLEST = 4  # and below which the parts of one are put together
_COMMON = 15  # dependants, at the least
_STRIDES = 4  # each gives a file two of its folder's files to be tied to


class FileGroup(NamedTuple):
    paths: list[str]
    parts: Sequence[FileGroup] = ()  # which share out all of its paths


def best_method() -> str:
    return LEIDEN if find_spec("graspologic_native") else FOLDERS


def partition(
    paths: Sequence[str], file_edges: Iterable[FileEdge], method: str
) -> Sequence[FileGroup]:
    if method == FOLDERS:
        return _by_folder(paths)
    return _by_leiden(paths, sorted((*pair, w) for pair, w in weights(paths, file_edges).items()))


def strength(edge: FileEdge) -> float:
    return _IMPORT * edge.imports + math.log1p(edge.calls)


def weights(paths: Sequence[str], file_edges: Iterable[FileEdge]) -> dict[tuple[str, str], float]:
    """Weigh the connection of each related pair of files, keyed with the lesser path first."""
    known = set(paths)
    found: dict[tuple[str, str], float] = defaultdict(float)
    for pair in {_ordered(*pair) for pair in _neighbours(paths)}:
        found[pair] += _DIRECTORY
    own = [edge for edge in file_edges if edge.path in known and edge.to_path in known]
    users = Counter(edge.to_path for edge in own)
    for edge in own:
        # What everything uses would tie everything together, so it is only tied to those near it.
        is_common = users[edge.to_path] > max(_COMMON, math.sqrt(len(paths)))
        if not is_common or edge.path.startswith(folder_of(edge.to_path)):
            found[_ordered(edge.path, edge.to_path)] += strength(edge)
    return found


def folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]


def folders_of(path: str) -> Iterator[str]:
    """Yield the folders around a path, innermost first, with slashes. The root is empty."""
    while path:
        path = path.rpartition("/")[0]
        yield path and f"{path}/"


def common_folder(paths: Iterable[str]) -> str:
    return folder_of(posixpath.commonprefix(list(paths)))


def _ordered(one: str, other: str) -> tuple[str, str]:
    return min(one, other), max(one, other)


def _neighbours(paths: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield the pairs of files that are connected for sharing a folder.

    In a small folder that is every pair. In a large one, where pairs would outweigh all imports, it
    is eight a file, spread so that the alphabet makes no clusters. One more joins it to its parent.
    """
    files: dict[str, list[str]] = defaultdict(list)
    firsts: dict[str, str] = {}
    for path in sorted(paths, key=lambda path: (path.count("/"), path)):
        files[folder_of(path)].append(path)
        for folder in filter(None, folders_of(path)):
            if (first := firsts.setdefault(folder, path)) != path:
                if len(files[folder_of(path)]) == 1:
                    yield path, first
                break
    for own in (own for own in files.values() if len(own) > 1):
        for stride in {1 + n * (len(own) // 2 - 1) // (_STRIDES - 1) for n in range(_STRIDES)}:
            yield from zip(own, own[stride:] + own[:stride], strict=True)


def _by_leiden(paths: Sequence[str], edges: Sequence[tuple[str, str, float]]) -> list[FileGroup]:
    """Divide recursively. The library's hierarchy has one resolution, which shatters low levels."""
    homes = _communities(edges, len(paths))
    members: dict[int | str, list[str]] = defaultdict(list)
    for path in paths:
        members[homes.get(path, path)].append(path)
    inner = defaultdict(list)
    for edge in edges:
        if homes[edge[0]] == homes[edge[1]]:
            inner[edge[0]].append(edge)
    groups = []
    for own in members.values():
        is_divided = _LARGEST < len(own) < len(paths)
        parts = _by_leiden(own, [e for path in own for e in inner[path]]) if is_divided else []
        groups.append(FileGroup(own, _merge_small(parts)))
    return _largest_first(groups)


def _communities(edges: Sequence[tuple[str, str, float]], files: int) -> dict[str, int]:
    # Given a list, it loads neither numpy nor scipy, so it may run in a process that lives all day.
    from graspologic_native import leiden  # type: ignore[import-untyped]

    # At 1, a large project's parts come out too few and too mixed to be told apart by a name.
    resolution = max(1, math.log10(files + 1) - 1)
    return leiden(edges, resolution=resolution, iterations=_ROUNDS, seed=_SEED)[1] if edges else {}


def _merge_small(groups: list[FileGroup]) -> list[FileGroup]:
    small = sorted(path for g in groups if len(g.paths) < _SMALLEST for path in g.paths)
    groups = [g for g in groups if len(g.paths) >= _SMALLEST]
    if small:
        groups.append(FileGroup(small))
    return list(groups[0].parts) if len(groups) == 1 else groups


def _by_folder(paths: Sequence[str]) -> list[FileGroup]:
    """Group by folder. One that has most of the files, such as `src`, gives way to its parts."""
    groups = []
    for own in _split_by_folder(paths):
        is_most = len(own) * 2 > len(paths)
        is_divided = (is_most or len(own) > _LARGEST) and len(_split_by_folder(own)) > 1
        parts = _by_folder(own) if is_divided else []
        groups += parts if parts and is_most else [FileGroup(own, parts)]
    return _largest_first(groups)


def _split_by_folder(paths: Sequence[str]) -> list[list[str]]:
    """Split paths by the subfolders of their common folder. Its own files are one more group."""
    start, found = len(common_folder(paths)), defaultdict(list)
    for path in paths:
        found[path[: path.find("/", start) + 1]].append(path)
    return list(found.values())


def _largest_first(groups: Iterable[FileGroup]) -> list[FileGroup]:
    ordered = sorted(groups, key=lambda group: (-len(group.paths), group.paths))
    return [FileGroup(group.paths, _largest_first(group.parts)) for group in ordered]
