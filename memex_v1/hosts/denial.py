"""Paths that a host's settings keep from the model."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from pathspec import GitIgnoreSpec

Rule = tuple[Path, str]  # a pattern as in .gitignore, and the folder that it is relative to


def denier(find_rules: Callable[[], Iterable[Rule]]) -> Callable[[Path], bool]:
    """The settings are read only if a notice has something to show."""

    @cache
    def specs() -> list[tuple[Path, GitIgnoreSpec]]:
        found = []
        for folder, pattern in find_rules():
            with suppress(ValueError):
                found.append((folder.resolve(), GitIgnoreSpec.from_lines([pattern])))
        return found

    return lambda path: any(
        path.is_relative_to(folder) and spec.match_file(path.relative_to(folder).as_posix())
        for folder, spec in specs()
    )
