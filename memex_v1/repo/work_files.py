"""Tell uncommitted files that are somebody's work from those that a tool can make again.

It goes by names, and errs towards work: an ignored file of no known kind counts.
"""

import os
import re
import stat
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

from memex_v1.code.languages import DATA, language_of
from memex_v1.code.secrets import is_secret_file
from memex_v1.repo.disk import Stamp

# Caches and installed packages. They are nobody's work, whether or not git ignores them.
_CACHE = re.compile(
    r"(?:^|/)(?:node_modules|bower_components|__pycache__|__pypackages__|site-packages|DerivedData"
    r"|[^/]*\.egg-info|\.(?:[\w-]*[_-])?cache|\.(?:venv|tox|nox|eggs|hypothesis|gradle|turbo|vite"
    r"|next|nuxt|svelte-kit|angular|astro|docusaurus|dart_tool|pnpm-store|direnv|terraform"
    r"|stack-work|nyc_output|ipynb_checkpoints))(?:/|$)"
    r"|(?:\.(?:py[co]|sw[op]|tsbuildinfo|DS_Store|eslintcache|coverage)|Thumbs\.db)$"
)
# What builds and test runs leave. Such names are also given to source, so only ignored ones pass.
_BUILD = re.compile(
    r"(?:^|/)(?:[._]?build|builds|cmake-build-[^/]*|bazel-[^/]*|dist|target|out|\.output|bin|obj"
    r"|_?site|_*generated_*|gen|vendor|deps|Pods|\.yarn|\.bundle|venv|caches?|coverage|htmlcov"
    r"|logs?|pids|test-results|playwright-report|storybook-static|CMakeFiles)/"
    r"|(?:\.(?:[oad]|so|obj|lo|la|lib|dll|dylib|exe|pdb|class|jar|war|whl|wasm|rlib|beam|gcda|gcno"
    r"|map|log|pid|tmp|out|prof|aux|orig|rej|min\.\w+|log\.\d+)|coverage\.xml|lcov\.info|~)$"
)
_SETTINGS = re.compile(r"\.(?:claude|codex|gemini|cursor|kiro|idea|vscode)/|\.mcp\.json$")
_CROWD = 100  # files in one folder, from which on they look like a tool's output


class FileState(NamedTuple):
    """What `stat` says of a regular file. It is stored as text, to know the file again."""

    size: int
    inode: int
    modified: int
    changed: int
    mode: int

    @classmethod
    def of(cls, file: str | Path) -> Self | None:
        try:
            found = os.lstat(file)
        except (OSError, ValueError):
            return None
        if not stat.S_ISREG(found.st_mode):
            return None
        times = found.st_mtime_ns, found.st_ctime_ns
        return cls(found.st_size, found.st_ino, *times, stat.S_IMODE(found.st_mode))

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(*map(int, text.split()))

    def __str__(self) -> str:
        return f"{self.size} {self.inode} {self.modified} {self.changed} {self.mode}"

    @property
    def stamp(self) -> Stamp:
        return self.size, self.inode, self.modified, self.changed

    @property
    def identity(self) -> tuple[int, int, int]:
        """What stays the same when the file is renamed or gets another mode."""
        return self.size, self.inode, self.modified


def is_cache(path: str) -> bool:
    return bool(_CACHE.search(path))


def is_build(path: str) -> bool:
    return bool(_BUILD.search(path))


def is_bulk(path: str) -> bool:
    """Whether a file is among the last to be worth room or time."""
    return (is_cache(path) or is_build(path)) and not is_secret_file(path)


def is_tool_setting(path: str) -> bool:
    """Whether a file is one that an editor or a host writes by itself, as `install` does too."""
    return bool(_SETTINGS.match(path))


def by_value(paths: Iterable[str]) -> list[str]:
    """Sort paths so that secrets and source come first, and build output and crowds last."""
    paths = list(paths)
    siblings = Counter(path.rpartition("/")[0] for path in paths)

    def rank(path: str) -> tuple[bool, bool, bool, bool]:
        is_crowded = siblings[path.rpartition("/")[0]] > _CROWD
        return (
            is_bulk(path),
            not is_secret_file(path),
            is_crowded,
            language_of(path) in (None, *DATA),
        )

    return sorted(paths, key=rank)
