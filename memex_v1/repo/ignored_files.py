"""List the ignored files of a worktree that are somebody's work. No view has them."""

import os
import stat
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from memex_v1.code.secrets import is_secret_file
from memex_v1.repo.work_files import FileState, by_value, is_build, is_cache
from memex_v1.util import limits
from memex_v1.util.paths import folders_above, is_below

_PROGRAM_BYTES = 100_000  # an executable of this size with no suffix was compiled


class IgnoredFiles:
    """Lists them once, and again after `note`. `watch` begins to watch one of their folders."""

    def __init__(self, root: Path, watch: Callable[[str], object]) -> None:
        self._root, self._watch = root, watch
        self._entries: Sequence[str] = ()  # as git gives them: a folder ends in "/"
        self._listed: tuple[object, Mapping[str, FileState]] = None, {}

    def reset(self, entries: Iterable[str]) -> None:
        """Take all that git ignores, as `git status` lists it."""
        wanted = set(filter(_may_hold_work, entries))
        topmost = (
            e for e in wanted if not any(f"{f}/" in wanted for f in folders_above(e.rstrip("/")))
        )
        self._entries = by_value(sorted(topmost))

    def note(self, entries: Iterable[str] = ()) -> None:
        """Take note that something ignored may have changed, and that these entries are new."""
        self.reset([*self._entries, *entries])

    def states(self) -> Mapping[str, FileState]:
        entries, (listed_for, states) = self._entries, self._listed
        if listed_for is not entries:
            most = limits.IGNORED_FILES
            paths = islice(ignored_work(self._root, entries, most, visit=self._watch), most)
            found = ((path, FileState.of(f"{self._root}/{path}")) for path in by_value(paths))
            states = {path: state for path, state in found if state}
            self._listed = entries, states
        return states

    def below(self, path: str, most: int) -> Iterator[str]:
        """Yield the work in one file or folder, as it is now."""
        return ignored_work(self._root, self._entries, most, path)


def ignored_work(
    root: Path,
    entries: Iterable[str],
    most: int,
    below: str = "",
    visit: Callable[[str], object] = bool,
) -> Iterator[str]:
    """Yield the work among ignored files and folders, looking at about `most` names.

    Shallow files come first, and no folder takes more than half of the names. With `below`, only
    that file or folder is searched. `visit` is given each folder of work before it is listed.
    """
    waiting, left = deque[str](), most
    for entry in filter(_may_hold_work, entries):
        if not is_build(_name_of(entry)) or not entry.endswith("/"):
            if not _is_program(root, entry):
                waiting.append(entry)
        elif is_below(entry, below) or is_below(below, entry):  # only a secret at its top is work
            names = _names(root, entry, below, most)
            waiting += (entry + name for name in names if is_secret_file(name))
    while waiting:
        path = waiting.popleft()
        if is_cache(path) or not (is_below(path, below) or is_below(below, path)):
            continue
        if not path.endswith("/"):
            yield path
        elif left > 0 and not _is_made_by_tool(root / path):
            visit(path[:-1])
            names = _names(root, path, below, most // 2)
            left -= len(names) + 1
            waiting += (path + name for name in names)


def _may_hold_work(entry: str) -> bool:
    is_output = is_build(_name_of(entry)) and not (entry.endswith("/") or is_secret_file(entry))
    return not (is_output or is_cache(entry))


def _name_of(entry: str) -> str:
    """Return the last part of an ignored path: the folders above it say nothing about it."""
    return entry[entry.rstrip("/").rfind("/") + 1 :]


def _is_made_by_tool(folder: Path) -> bool:
    """Whether a folder is a virtual environment, says that it is a cache, or is a repository."""
    return any(os.path.lexists(folder / name) for name in ("pyvenv.cfg", "CACHEDIR.TAG", ".git"))


def _names(root: Path, folder: str, below: str, most: int) -> list[str]:
    """List a folder, or only its entry that leads to `below`."""
    if below.startswith(folder) and below != folder:
        name = below.removeprefix(folder).partition("/")[0]
        return [f"{name}/" if os.path.isdir(root / folder / name) else name]
    try:
        with os.scandir(root / folder) as entries:
            return sorted(
                e.name + "/" * e.is_dir(follow_symlinks=False) for e in islice(entries, most)
            )
    except OSError:
        return []


def _is_program(root: Path, path: str) -> bool:
    if "." in path.rpartition("/")[2]:
        return False
    state = FileState.of(root / path)
    return bool(state and state.mode & stat.S_IXUSR and state.size > _PROGRAM_BYTES)
