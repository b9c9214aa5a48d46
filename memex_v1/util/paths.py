"""Work with paths as git writes them: relative to a worktree, with slashes, and "" for the root."""

import posixpath
from collections.abc import Iterator

COMPONENT_SUFFIXES = (".vue", ".svelte", ".astro")


def join(folder: str, path: str) -> str:
    """Join and normalise two paths."""
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined


def folders_above(path: str) -> Iterator[str]:
    while path:
        yield (path := posixpath.dirname(path))


def imported_name(path: str) -> str:
    """Return the word that a file is imported by: its stem, or its folder's name for an index."""
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0]
    return posixpath.basename(folder) if folder and stem == "index" else stem


def is_below(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies in it. Either may end in a slash."""
    return not folder or f"{path.rstrip('/')}/".startswith(f"{folder.rstrip('/')}/")
