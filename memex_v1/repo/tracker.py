"""Cache the versions and words of a worktree's files, so that they are not read again.

With a watcher, a file's version and words hold until it is touched. Without one, a version holds
while the file's timestamps do, and words are not kept.
"""

import threading
from collections.abc import Callable, Iterable, Mapping

from memex_v1.code import bloom
from memex_v1.code.source import Source
from memex_v1.repo.disk import WorktreeDisk, is_settled
from memex_v1.repo.watch import Watcher
from memex_v1.util.text import decode

_MOST_INDEXED = 10_000  # files, at a kilobyte each


class FileTracker:
    def __init__(self, disk: WorktreeDisk, read: Callable[[str], Source]) -> None:
        self._disk, self._read = disk, read
        self._lock = threading.Lock()  # never held while a file is read
        self._watcher: Watcher | None = None
        self._touched: set[str] = set()
        self._stamped: dict[str, tuple[object, str]] = {}
        self._words = bloom.WordIndex()
        # An entry is a claim while its file is being read, so that a touch meanwhile voids it.
        self._versions: dict[str, object] = {}
        self._indexed: dict[str, object] = {}

    @property
    def is_watching(self) -> bool:
        return self._watcher is not None

    def watch(self, watcher: Watcher | None) -> None:
        """Drop what is cached, and go on with another watcher or none."""
        with self._lock:
            self._reset(watcher)

    def watch_folder(self, folder: str) -> None:
        """Watch an ignored folder too."""
        with self._lock:
            try:
                if self._watcher:
                    self._watcher.watch(folder)
            except OSError:  # there are too many
                self._reset(None)

    def take_touched(self) -> set[str] | None:
        """Return the files touched since the last call, or None if there is no watcher."""
        with self._lock:
            self._flush()
            touched, self._touched = self._touched, set()
            return touched if self._watcher else None

    def invalidate(self, paths: Iterable[str]) -> None:
        with self._lock:
            self._forget(paths)

    def outdated(self, versions: Mapping[str, str]) -> list[str]:
        """List the paths that are no longer at the given version, reading as few as possible."""
        with self._lock:
            self._flush()
            known = self._versions
            unconfirmed = [path for path, version in versions.items() if known.get(path) != version]
        return [path for path in unconfirmed if self.version(path) != versions[path]]

    def version(self, path: str) -> str:
        """Return a file's version as of the watcher's last flush."""
        if isinstance(known := self._versions.get(path), str):
            return known
        if claim := self._claim(self._versions, path):
            version = self._read(path).version
            with self._lock:
                if self._versions.get(path) is claim:
                    self._versions[path] = version
            return version
        stamp, stamped = self._disk.stamp(path), self._stamped.get(path)
        if stamped and stamped[0] == stamp:
            return stamped[1]
        version = self._read(path).version
        if stamp and is_settled(stamp):
            self._stamped[path] = stamp, version
        return version

    def mentioning(self, paths: Iterable[str], word: str) -> list[str]:
        """List those of `paths` that may hold `word` now."""
        with self._lock:
            self._flush()
            indexed, hits = self._indexed.get, self._words.paths_with(word)
            likely = [path for path in paths if indexed(path) is not True or path in hits]
        forms = word.encode(), word.encode("utf-16-le"), word.encode("latin-1", "replace")
        return [p for p in likely if (data := self._disk.read(p)) and any(f in data for f in forms)]

    def unindexed(self, paths: Iterable[str]) -> list[str]:
        room = _MOST_INDEXED - len(self._indexed) if self._watcher else 0
        return [path for path in paths if path not in self._indexed][: max(room, 0)]

    def index_words(self, path: str) -> None:
        """Index a file's words, so that `mentioning` can rule it out without reading it."""
        if claim := self._claim(self._indexed, path):
            found = bloom.word_filter(decode(self._disk.read(path) or b"") or "")
            with self._lock:
                if self._indexed.get(path) is claim:
                    self._words.add(path, found, replace=True)
                    self._indexed[path] = True

    def _claim(self, entries: dict[str, object], path: str) -> object | None:
        """Mark `path` as being read. Return None if the watcher would miss a change to it."""
        with self._lock:
            if not (self._watcher and self._watcher.covers(path)) or self._disk.is_link(path):
                return None
            claim = entries[path] = object()
            return claim

    def _flush(self) -> None:
        touched = self._watcher.flush() if self._watcher else set()
        if touched is None:
            self._reset(None)
        else:
            self._touched |= touched
            self._forget(touched)

    def _forget(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._versions.pop(path, None)
            self._indexed.pop(path, None)

    def _reset(self, watcher: Watcher | None) -> None:
        if self._watcher:
            self._watcher.close()
        self._watcher, self._words = watcher, bloom.WordIndex()
        self._versions.clear()
        self._indexed.clear()
