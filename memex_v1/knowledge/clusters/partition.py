"""Which files go together: by Leiden where it is installed, and else by their folders."""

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


def strength(tie: FileEdge) -> float:
    return _IMPORT * tie.imports + math.log1p(tie.calls)


def weights(paths: Sequence[str], file_edges: Iterable[FileEdge]) -> dict[tuple[str, str], float]:
    """For each pair of these files that has any, the lesser path first."""
    known = set(paths)
    found: dict[tuple[str, str], float] = defaultdict(float)
    for pair in {_ordered(*pair) for pair in _neighbours(paths)}:
        found[pair] += _DIRECTORY
    own = [tie for tie in file_edges if tie.path in known and tie.to_path in known]
    users = Counter(tie.to_path for tie in own)
    for tie in own:
        # What everything uses would tie everything together, so it is only tied to those near it.
        is_common = users[tie.to_path] > max(_COMMON, math.sqrt(len(paths)))
        if not is_common or tie.path.startswith(next(folders_of(tie.to_path))):
            found[_ordered(tie.path, tie.to_path)] += strength(tie)
    return found


def folders_of(path: str) -> Iterator[str]:
    """From its own outwards, each with its slash. The last is the root, which is empty."""
    while path:
        path = path.rpartition("/")[0]
        yield path and f"{path}/"


def common_folder(paths: Iterable[str]) -> str:
    start = posixpath.commonprefix(list(paths))
    return start[: start.rfind("/") + 1]


def _ordered(one: str, other: str) -> tuple[str, str]:
    return min(one, other), max(one, other)


def _neighbours(paths: Sequence[str]) -> Iterator[tuple[str, str]]:
    """In a small folder every pair. In a large one, where pairs would outweigh all imports, eight
    for each file, spread so that the alphabet makes no clusters. One more joins it to its parent.
    """
    files: dict[str, list[str]] = defaultdict(list)
    firsts: dict[str, str] = {}
    for path in sorted(paths, key=lambda path: (path.count("/"), path)):
        files[next(folders_of(path))].append(path)
        for folder in filter(None, folders_of(path)):
            if (first := firsts.setdefault(folder, path)) != path:
                if len(files[next(folders_of(path))]) == 1:
                    yield path, first
                break
    for own in (own for own in files.values() if len(own) > 1):
        for stride in {1 + n * (len(own) // 2 - 1) // (_STRIDES - 1) for n in range(_STRIDES)}:
            yield from zip(own, own[stride:] + own[:stride], strict=True)


def _by_leiden(paths: Sequence[str], edges: Sequence[tuple[str, str, float]]) -> list[FileGroup]:
    """The library's own hierarchy has one resolution for all levels, which shatters the lower."""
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
        groups.append(FileGroup(own, _without_crumbs(parts)))
    return _largest_first(groups)


def _communities(edges: Sequence[tuple[str, str, float]], files: int) -> dict[str, int]:
    # Given a list, it loads neither numpy nor scipy, so it may run in a process that lives all day.
    from graspologic_native import leiden  # type: ignore[import-untyped]

    # At 1, a large project's parts come out too few and too mixed to be told apart by a name.
    resolution = max(1, math.log10(files + 1) - 1)
    return leiden(edges, resolution=resolution, iterations=_ROUNDS, seed=_SEED)[1] if edges else {}


def _without_crumbs(groups: list[FileGroup]) -> list[FileGroup]:
    crumbs = sorted(path for g in groups if len(g.paths) < _SMALLEST for path in g.paths)
    groups = [g for g in groups if len(g.paths) >= _SMALLEST] + [FileGroup(crumbs)] * bool(crumbs)
    return list(groups[0].parts) if len(groups) == 1 else groups


def _by_folder(paths: Sequence[str]) -> list[FileGroup]:
    """A folder that has most of the files, such as `src`, gives way to what is in it."""
    groups = []
    for own in _shared_out(paths):
        is_most = len(own) * 2 > len(paths)
        is_divided = (is_most or len(own) > _LARGEST) and len(_shared_out(own)) > 1
        parts = _by_folder(own) if is_divided else []
        groups += parts if parts and is_most else [FileGroup(own, parts)]
    return _largest_first(groups)


def _shared_out(paths: Sequence[str]) -> list[list[str]]:
    """The files of each folder within their common one, and those that lie in it."""
    start, found = len(common_folder(paths)), defaultdict(list)
    for path in paths:
        found[path[: path.find("/", start) + 1]].append(path)
    return list(found.values())


def _largest_first(groups: Iterable[FileGroup]) -> list[FileGroup]:
    ordered = sorted(groups, key=lambda group: (-len(group.paths), group.paths))
    return [FileGroup(group.paths, _largest_first(group.parts)) for group in ordered]
