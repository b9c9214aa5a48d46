"""Tell uncommitted files that are somebody's work from those that a tool can make again.

It goes by names, and errs towards work: an ignored file of no known kind counts.
"""

import os
import re
import stat
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import islice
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
_PROGRAM_BYTES = 100_000  # an executable of this size with no suffix was compiled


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
        return " ".join(map(str, self))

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


def is_tool_setting(path: str) -> bool:
    """Whether a file is one that an editor or a host writes by itself, as `install` does too."""
    return bool(_SETTINGS.match(path))


def may_hold_work(entry: str) -> bool:
    """Whether an ignored file, or a folder that ends in "/", is worth a look."""
    name = entry[entry.rstrip("/").rfind("/") + 1 :]
    return not is_cache(name) and (
        name.endswith("/") or is_secret_file(entry) or not is_build(name)
    )


def by_value(paths: Iterable[str]) -> list[str]:
    """Sort paths so that secrets and source come first, and build output and crowds last."""
    paths = list(paths)
    siblings = Counter(path.rpartition("/")[0] for path in paths)

    def rank(path: str) -> tuple[bool, bool, bool, bool]:
        is_crowded = siblings[path.rpartition("/")[0]] > _CROWD
        is_bulk = (is_cache(path) or is_build(path)) and not is_secret_file(path)
        return is_bulk, not is_secret_file(path), is_crowded, language_of(path) in (None, *DATA)

    return sorted(paths, key=rank)


def ignored_work(root: Path, ignored: Iterable[str], most: int, below: str = "") -> Iterator[str]:
    """Yield the work among `ignored` files and folders, looking at about `most` entries.

    A folder ends in "/". Shallow files come first, and no folder takes more than a quarter of
    the entries. With `below`, only that file or folder is searched.
    """
    waiting = deque((path, path.rstrip("/").rfind("/") + 1) for path in ignored)
    left = most
    while waiting:
        path, start = waiting.popleft()
        name = path[start:]  # the folders above what is ignored say nothing about it
        if is_cache(name) or not (is_below(path, below) or is_below(below, path)):
            continue
        if not path.endswith("/"):
            if is_secret_file(path) or not (is_build(name) or _is_program(root, path)):
                yield path
        elif left > 0 and not is_build(name.rstrip("/").rpartition("/")[0] + "/"):
            names = _entries(root, path, below, most // 4)
            if "pyvenv.cfg" not in names and "CACHEDIR.TAG" not in names:
                left -= len(names) + 1
                waiting += ((path + each, start) for each in names)


def is_below(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies in it. The empty folder is the root."""
    return not folder or f"{path.rstrip('/')}/".startswith(f"{folder.rstrip('/')}/")


def _entries(root: Path, folder: str, below: str, most: int) -> list[str]:
    """List a folder, or only its entry that leads to `below`. Another repository is its own."""
    if below.startswith(folder) and below != folder:
        name = below.removeprefix(folder).partition("/")[0]
        return [f"{name}/" if os.path.isdir(root / folder / name) else name]
    try:
        with os.scandir(root / folder) as entries:
            found = [e.name + "/" * e.is_dir(follow_symlinks=False) for e in islice(entries, most)]
    except OSError:
        return []
    return [] if ".git" in found or ".git/" in found else sorted(found)


def _is_program(root: Path, path: str) -> bool:
    if "." in path.rpartition("/")[2]:
        return False
    state = FileState.of(root / path)
    return bool(state and state.mode & stat.S_IXUSR and state.size > _PROGRAM_BYTES)
