"""Match paths against the rules by which a host's settings keep files from its model."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

DenyRule = tuple[Path, str]  # a folder, and one or more lines of a .gitignore in it

_PLAIN_FOLDERS = re.compile(r"/(?:[^*?\[\\/\n]+/)+(?=.+\Z)")


def deny_matcher(find_rules: Callable[[], Iterable[DenyRule]]) -> Callable[[Path], bool]:
    """Build a test for denied paths, which ignores case. The rules are read on its first use."""

    @cache
    def matchers() -> list[Callable[[Path], bool]]:
        found = []
        for rule in find_rules():
            with suppress(ValueError):
                found.append(_matcher(*rule))
        return found

    return lambda path: any(matches(path) for matches in matchers())


def _matcher(folder: Path, pattern: str) -> Callable[[Path], bool]:
    # The guard knows files by their real paths, and a pattern may lead through a symbolic link.
    if start := _PLAIN_FOLDERS.match(pattern):
        folder, pattern = folder / start[0][1:], pattern[start.end() - 1 :]
    base = _folded(Path(os.path.realpath(folder)))
    spec = GitIgnoreSpec.from_lines(filter(_is_valid, pattern.lower().split("\n")))

    def matches(path: Path) -> bool:
        folded = _folded(path)
        return folded.is_relative_to(base) and spec.match_file(folded.relative_to(base))

    return matches


def _is_valid(pattern: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        return False
    return True


def _folded(path: Path) -> PurePosixPath:
    return PurePosixPath(path.as_posix().lower())
