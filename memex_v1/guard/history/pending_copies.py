"""Exact copies of the files that a running call could destroy. Few are ever needed.

A copy is a file in an owner-only folder. Its name follows from the file's path and `stat`, so that
it is made once, and is found again after a restart.
"""

import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from memex_v1.code.secrets import is_secret_file
from memex_v1.repo.disk import is_settled
from memex_v1.repo.work_files import FileState, is_bulk
from memex_v1.util.digests import digest
from memex_v1.util.home import make_private

_SMALL_BYTES = 1_000_000
_USUAL_BYTES = 200_000  # of a source file
_FEW = 200
_BYTES_PER_SECOND = 200_000_000  # to tell beforehand whether a copy will be made in time
_VERSIONS = 3  # of one file, as several calls may be running
_SPARE_BYTES = 256_000  # that stay free on the disk, for the list of backups
_SPARE_FOR_LARGE = 200_000_000  # or a tenth of the disk


def copy_name(root: Path, path: str, version: FileState | str) -> str:
    """Return the name of the copy of one version of a file: its state, or its blob's id."""
    return digest([str(root), path, str(version)], size=16)


class PendingCopies:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._users = 0
        self._names: dict[tuple[Path, str], list[str]] = {}  # of a file's copies, oldest first
        self._latest: dict[tuple[Path, str], FileState] = {}  # where the state vouches for it

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Keep `purge` from deleting anything meanwhile."""
        with self._lock:
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1

    def file(self, name: str) -> Path:
        return self._folder / name

    def take(self, root: Path, files: Mapping[str, FileState], until: float, room: float) -> None:
        """Copy the files in their order, the large ones later, as far as time and `room` allow."""
        new = (item for item in files.items() if self._latest.get((root, item[0])) != item[1])
        room -= sum(s.size for path, s in files.items() if self._latest.get((root, path)) == s)
        for path, state in sorted(
            new, key=lambda item: (is_bulk(item[0]), item[1].size > _USUAL_BYTES)
        ):
            if state.size > room:
                continue
            room -= state.size
            if time.time() + state.size / _BYTES_PER_SECOND < until:
                with suppress(OSError):  # whoever needs the copy will say that there is none
                    self._copy(root, path, state)

    def put(self, name: str, data: bytes) -> None:
        """Make a copy of something that is not a file, if there is room."""
        with suppress(OSError), self._new_file(name, len(data)) as draft:
            draft.write_bytes(data)

    def _copy(self, root: Path, path: str, state: FileState) -> None:
        name = copy_name(root, path, state)
        with self._new_file(name, state.size) as draft:
            shutil.copyfile(root / path, draft)
        with self._lock:
            if is_settled(state.stamp) or state.size > _SMALL_BYTES:
                self._latest[root, path] = state
            names = [each for each in self._names.get((root, path), ()) if each != name] + [name]
            self._names[root, path] = names[-_VERSIONS:]
        for old in names[:-_VERSIONS]:
            self.file(old).unlink(missing_ok=True)

    @contextmanager
    def _new_file(self, name: str, size: int) -> Iterator[Path]:
        """Yield an owner-only file to fill. It is not synced: most are deleted within minutes."""
        disk = shutil.disk_usage(make_private(self._folder))
        spare = min(_SPARE_FOR_LARGE, disk.total // 10) if size > _SMALL_BYTES else 0
        if disk.free - size < max(spare, _SPARE_BYTES):
            raise OSError("no room")
        draft = self.file(f"{name}.{threading.get_ident()}")
        try:
            draft.touch(0o600)
            yield draft
            draft.replace(self.file(name))
        finally:
            draft.unlink(missing_ok=True)

    def purge(self, is_needed: Callable[[], bool], costly_too: bool) -> None:
        """Delete the copies, unless a running call may need them.

        Without `costly_too`, those stay that the next command would take long to make again: the
        large ones, and all if there are many. Those of secret files never stay.
        """
        with self._lock, suppress(OSError):
            if self._users or is_needed():
                return
            is_many = len(self._latest) > _FEW
            self._latest = {
                key: state
                for key, state in self._latest.items()
                if not (costly_too or is_secret_file(key[1]))
                if is_many or state.size > _SMALL_BYTES
            }
            self._names = {key: [copy_name(*key, state)] for key, state in self._latest.items()}
            for name in set(os.listdir(self._folder)).difference(*self._names.values()):
                self.file(name).unlink(missing_ok=True)
