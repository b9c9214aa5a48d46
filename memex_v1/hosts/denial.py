"""Paths that a host's settings keep from the model."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

Rule = tuple[Path, str]  # a pattern as in .gitignore, and the folder that it is relative to

_PLAIN_FOLDERS = re.compile(r"/(?:[^*?\[\\/]+/)+(?=.)")


def denier(find_rules: Callable[[], Iterable[Rule]]) -> Callable[[Path], bool]:
    """The settings are read only if a notice has something to show. Case is ignored."""

    @cache
    def matchers() -> list[Callable[[Path], bool]]:
        found = []
        for rule in find_rules():
            with suppress(ValueError, re.error):
                found.append(_matcher(*rule))
        return found

    return lambda path: any(matches(path) for matches in matchers())


def _matcher(folder: Path, pattern: str) -> Callable[[Path], bool]:
    # The guard knows files by their real paths, and a pattern may lead through a symbolic link.
    if start := _PLAIN_FOLDERS.match(pattern):
        folder, pattern = folder / start[0][1:], pattern[start.end() - 1 :]
    base, spec = (
        _folded(Path(os.path.realpath(folder))),
        GitIgnoreSpec.from_lines([pattern.lower()]),
    )

    def matches(path: Path) -> bool:
        folded = _folded(path)
        return folded.is_relative_to(base) and spec.match_file(folded.relative_to(base))

    return matches


def _folded(path: Path) -> PurePosixPath:
    return PurePosixPath(path.as_posix().lower())
