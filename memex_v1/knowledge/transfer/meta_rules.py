"""Decide which of a project's metadata is exported, and how an imported value merges."""

from itertools import chain, count
from typing import Any

from memex_v1.knowledge.mining import distill_log
from memex_v1.knowledge.model.meta_keys import MINED_KEY, MOVED_KEY, RENAMES_KEY, REVIEWED_KEY

SCRATCH = "scratch"  # the memory tool's files, by path
FORCED = "forced"  # when the last force push that moved a published history was fetched

_OF_THE_GRAPH = (MOVED_KEY, FORCED, MINED_KEY, RENAMES_KEY, "clusters", "clusters digest")


def is_exported(key: str, with_graph: bool) -> bool:
    """Exclude local keys, which fit only one database, and the graph's keys without the graph."""
    return not key.startswith("local ") and (with_graph or key not in _OF_THE_GRAPH)


def merged(key: str, ours: Any, theirs: Any) -> Any:
    if ours is None or theirs is None:
        return theirs if ours is None else ours
    if key == REVIEWED_KEY:
        return max(ours, theirs)
    if key == distill_log.META_KEY:  # so that no model is paid for a commit twice
        return [ours[0], ours[1] | {k: v for k, v in theirs[1].items() if k not in ours[1]}]
    return _files(ours, theirs) if key == SCRATCH else ours


def _files(ours: dict[str, str], theirs: dict[str, str]) -> dict[str, str]:
    """Merge scratch files. One whose path is taken goes into a folder `imported-N`."""
    files = dict(ours)
    for path, text in theirs.items():
        places = chain([path], (f"imported-{number}/{path}" for number in count(1)))
        files[next(p for p in places if files.get(p) == text or _is_free(p, files))] = text
    return files


def _is_free(path: str, files: dict[str, str]) -> bool:
    return not any(
        f"{path}/".startswith(f"{other}/") or other.startswith(f"{path}/") for other in files
    )
