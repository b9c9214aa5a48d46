"""Find the way through a project's folders and manifests, to locate a module."""

import posixpath
from collections.abc import Iterator

from memex_v1.util.json_types import Json


def join(folder: str, path: str) -> str:
    """Join and normalise two paths. The worktree's root is the empty string."""
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined


def folders_above(path: str) -> Iterator[str]:
    while path:
        yield (path := posixpath.dirname(path))


def table_at(table: Json, *keys: str) -> Json:
    """Return the table under nested `keys` of a manifest, or an empty one if there is none."""
    for key in keys:
        table = inner if isinstance(inner := table.get(key), dict) else {}
    return table
