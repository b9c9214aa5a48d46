"""One worktree: its files as they are now, and as they were in earlier views."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable, Mapping, Sequence, Set

from memex_v1 import limits
from memex_v1.code import words
from memex_v1.code.languages import MANIFESTS
from memex_v1.code.source import MISSING, Source, decode
from memex_v1.repo.cache import Cache
from memex_v1.repo.content import NO_VIEW, Content, View, unread
from memex_v1.repo.disk import Disk
from memex_v1.repo.git import Git, GitError
from memex_v1.repo.location import Location
from memex_v1.repo.watch import Watcher

_MANY = 200  # past this many touched files, `git status` is the quicker way to a view
_SETTLED_NS = 2_000_000_000  # a younger timestamp may be shared with a write that is yet to come
_RETRY_SECONDS = 60


class Worktree:
    def __init__(self, location: Location, content: Content) -> None:
        self.location, self.root, self.content = location, location.root, content
        self.git, self.disk = Git(location), Disk(location.root)
        self.trouble = ""  # why there is no view
        self._retry_at = 0.0
        self._blobs: Cache[tuple[str, str], str] = Cache(10_000)
        self._manifests: list[str] | None = None

        self._lock = threading.Lock()  # never held while git lists the whole worktree
        self._watcher: Watcher | None = None
        self._touched: set[str] = set()  # since the last view
        self._watched_versions: dict[str, str] = {}
        self._words: dict[str, words.Words] = {}
        self._stamped_versions: dict[str, tuple[object, str]] = {}

        self._view_lock = threading.Lock()
        self._view, self._head = NO_VIEW, b""

    def read(self, path: str) -> Source:
        """A file as it is on the disk now, whatever its timestamps or the watcher say."""
        data = self.disk.read(path)
        if data is not None:
            return self.content.load(path, data)
        return unread(stamp) if (stamp := self.disk.stamp(path)) else MISSING

    def outdated(self, versions: Mapping[str, str]) -> list[str]:
        """Those of many paths that are no longer at the given version, with few reads."""
        with self._lock:
            self._flush()
            known = self._watched_versions
            doubtful = [path for path, version in versions.items() if known.get(path) != version]
        return [path for path in doubtful if self.version(path) != versions[path]]

    def mentioning(self, paths: Iterable[str], word: str) -> list[str]:
        """Those of many paths that may hold `word` now."""
        with self._lock:
            self._flush()
            known, wanted = self._words, words.of(word)
            likely = [path for path in paths if known.get(path, wanted) & wanted == wanted]
        forms = word.encode(), word.encode("utf-16-le"), word.encode("latin-1", "replace")
        return [p for p in likely if (data := self.disk.read(p)) and any(f in data for f in forms)]

    def index_words(self, path: str) -> None:
        """Let `mentioning` pass over this file without reading it."""
        with self._lock:
            if self._watcher and self._watcher.covers(path) and path not in self._words:
                self._words[path] = words.of(decode(self.disk.read(path) or b"") or "")

    def version(self, path: str) -> str:
        with self._lock:
            if self._watcher and self._watcher.covers(path):
                if path not in self._watched_versions:
                    self._watched_versions[path] = self.read(path).version
                return self._watched_versions[path]
        stamp, known = self.disk.stamp(path), self._stamped_versions.get(path)
        if known and known[0] == stamp:
            return known[1]
        version = self.read(path).version
        if stamp and max(stamp[-2:]) < time.time_ns() - _SETTLED_NS:
            self._stamped_versions[path] = stamp, version
        return version

    def _flush(self) -> None:
        touched = self._watcher.flush() if self._watcher else set()
        if touched is None:
            self._stop_watching()
            return
        self._touched |= touched
        for path in touched:
            self._watched_versions.pop(path, None)
            self._words.pop(path, None)

    def _stop_watching(self) -> None:
        if self._watcher:
            self._watcher.close()
        self._watcher, self._watched_versions, self._words = None, {}, {}

    def view(self, thorough: bool = False) -> View:
        """The worktree now. `thorough` also finds what a watcher misses, as on a network drive."""
        with self._view_lock:
            if time.monotonic() < self._retry_at:
                return NO_VIEW
            started = time.monotonic()
            try:
                self._view, self.trouble = self._next_view(thorough), ""
            except GitError as error:
                self._view, self.trouble = NO_VIEW, str(error)
                if time.monotonic() - started > 1:
                    self._retry_at = time.monotonic() + _RETRY_SECONDS
            return self._view

    def _next_view(self, thorough: bool) -> View:
        with self._lock:
            self._flush()
            watched, touched, self._touched = self._watcher is not None, self._touched, set()
        last, head = self._view, self._read_head()
        current = watched and not thorough and last is not NO_VIEW and head == self._head
        if current and len(touched) <= _MANY and self.git.resolve("HEAD") == last.commit:
            return self._advance(last, touched)
        if not watched:
            watcher = Watcher.start(self.root, self.git)
            with self._lock:
                self._watcher = watcher
        status = self.git.status()
        known = last.files if watched and not thorough else {}
        files = {
            path: known[path] for path in status.paths if path in known and path not in touched
        }
        files |= self._keep(path for path in status.paths if path not in files)
        with self._lock:
            for path, version in files.items():
                if self._watched_versions.get(path, version) != version:
                    del self._watched_versions[path]
        self._head, view = head, View(status.commit, status.branch, files)
        self._note_manifests(self.changed(last, view) if self._manifests is not None else ())
        return view

    def _advance(self, last: View, touched: Set[str]) -> View:
        new = {p for p in touched if p not in last.files and not self.git.entry(last.commit, p)}
        created = [path for path in new if self.disk.stamp(path)]
        paths = (touched - new) | (set(created) - self.git.ignored(created))
        self._note_manifests(paths)
        return (
            View(last.commit, last.branch, {**last.files, **self._keep(paths)}) if paths else last
        )

    def _keep(self, paths: Iterable[str]) -> dict[str, str]:
        versions: dict[str, str] = {}
        room = limits.VIEW_BYTES
        for path in paths:
            if len(versions) < limits.VIEW_FILES and room > 0:
                source = self.read(path)
                versions[path], room = self.content.keep(source), room - len(source.text)
            else:
                versions[path] = unread(stamp).version if (stamp := self.disk.stamp(path)) else ""
        return versions

    def _read_head(self) -> bytes:
        try:
            return (self.location.git_dir / "HEAD").read_bytes()
        except OSError as error:
            raise GitError(f"the git folder cannot be read: {error}") from error

    def source(self, view: View, path: str) -> Source:
        """A file as it was in `view`, which may be of any worktree of this repository."""
        if path in view.files:
            return self.content.source(view.files[path])
        return self.committed(view.commit, path)

    def committed(self, commit: str, path: str) -> Source:
        entry = self.git.entry(commit, path)
        if entry is None:
            return MISSING
        if (source := self.content.cached(self._blobs.get((path, entry.id)))) is None:
            data = self.git.blob(entry.id) if entry.is_file else None
            source = unread(entry.id) if data is None else self.content.load(path, data)
            self._blobs.add((path, entry.id), source.version)
        return source

    def holds(self, view: View, path: str) -> bool:
        return bool(view.files[path] if path in view.files else self.git.entry(view.commit, path))

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Those of `paths` that are on the disk and not in the latest view."""
        view = self._view
        return {
            p
            for p in paths
            if view is not NO_VIEW and not self.holds(view, p) and self.disk.stamp(p)
        }

    def entries(self, view: View, folder: str) -> list[str]:
        prefix = f"{folder}/" if folder else ""
        below = (
            path for path, version in view.files.items() if version and path.startswith(prefix)
        )
        names = {path.removeprefix(prefix).partition("/")[0] for path in below}
        committed = self.git.folder(view.commit, folder)
        return sorted(names.union(n for n in committed if view.files.get(prefix + n) != ""))

    def changed(self, old: View, new: View) -> Set[str]:
        """The paths that differ between two views, and perhaps a few that were only touched."""
        if old.id == new.id or NO_VIEW.id in (old.id, new.id):
            return frozenset()
        try:
            committed = self.git.changed(old.commit, new.commit)
        except GitError:  # the old commit has been pruned
            committed = frozenset()
        return committed.union(path for path, _ in old.files.items() ^ new.files.items())

    def differs(self, old: View, new: View, path: str) -> bool:
        if old.id == new.id or NO_VIEW.id in (old.id, new.id):
            return False
        if old.commit == new.commit and old.files.get(path) == new.files.get(path):
            return False
        return self.source(old, path).version != self.source(new, path).version

    def manifests(self, name: str) -> Sequence[str]:
        found = self._manifests
        if found is None:
            try:
                listed = ("--cached", "--others", "--exclude-standard", "--")
                found = self.git.run("ls-files", "-z", *listed, *(f"*{m}" for m in MANIFESTS))
            except GitError:
                found = []
            self._manifests = found
        return [path for path in found if path.rpartition("/")[2] == name]

    def _note_manifests(self, paths: Iterable[str]) -> None:
        """Ones that have gone stay listed, because earlier views still have them."""
        if self._manifests is not None:
            named = (path for path in paths if path.rpartition("/")[2] in MANIFESTS)
            self._manifests = sorted({*self._manifests, *named})

    def close(self) -> None:
        with self._lock:
            self._stop_watching()
        self.git.close()
