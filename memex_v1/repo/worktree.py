"""Read one worktree's files as they are now, or as they were in an earlier view."""

import math
import threading
import time
from collections.abc import Iterable, Sequence, Set
from contextlib import nullcontext
from dataclasses import replace
from hashlib import blake2b

from memex_v1.code.languages import DATA, MANIFESTS, language_of
from memex_v1.code.source import MISSING, Source
from memex_v1.repo.content import NO_VIEW, ContentStore, View, unread_source
from memex_v1.repo.disk import WorktreeDisk
from memex_v1.repo.git import Git, GitError, GitStatus, TreeEntry
from memex_v1.repo.ignored_files import IgnoredFiles
from memex_v1.repo.location import Location, first_line
from memex_v1.repo.refs import Refs
from memex_v1.repo.submodules import Submodules, split_at_submodule
from memex_v1.repo.tracker import FileTracker
from memex_v1.repo.watch import Watcher
from memex_v1.repo.work_files import FileState, by_value, is_cache
from memex_v1.util import limits
from memex_v1.util.cache import Cache
from memex_v1.util.text import decode

_MOST_TOUCHED = 200  # past this many touched files, `git status` is the quicker way to a view
_RETRY_SECONDS = 60
_REWATCH_SECONDS = 600


class Worktree:
    def __init__(self, location: Location, content: ContentStore, watch: bool = True) -> None:
        self.location, self.root, self.content = location, location.root, content
        self.git, self.disk = Git(location), WorktreeDisk(location.root)
        self.refs = Refs(location, self.git)
        self.submodules = Submodules(self.root, self.disk)
        self._ranked: tuple[str, list[str]] = "", []  # a view's id, and its most valuable files
        self.trouble = ""  # why there is no view
        self.status_seconds = 0.0  # how long `git status` last took
        self._retry_at = 0.0
        self._blobs: Cache[tuple[str, str], str] = Cache(3_000)
        self._changes: Cache[tuple[str, str], Set[str]] = Cache(12_000, lambda c: len(c) + 5)
        self._manifests: list[str] | None = None
        self._new_manifests: frozenset[str] = frozenset()

        self.tracker = FileTracker(self.disk, self.read)
        self.ignored_files = IgnoredFiles(self.root, self.tracker.watch_folder)
        self._watch_at = 0.0 if watch else math.inf  # when to try again for a watcher
        self._view_lock = threading.Lock()
        self.last_view, self._head = NO_VIEW, ""
        self._stamps: dict[str, object] = {}  # of the files of the last view

    def read(self, path: str) -> Source:
        """Read a file from the disk now, whatever its timestamps or the watcher say."""
        data = self.disk.read(path)
        if data is not None:
            return self.content.load(path, data)
        return unread_source(stamp) if (stamp := self.disk.stamp(path)) else MISSING

    def version(self, path: str) -> str:
        return self.tracker.version(path)

    def mentioning(self, paths: Iterable[str], word: str) -> list[str]:
        return self.tracker.mentioning(paths, word)

    def files_with(self, words: Iterable[str]) -> list[str]:
        """Search all files that git does not ignore for any of these whole words."""
        command = "grep", "-lzIwF", "--untracked", "--no-recurse-submodules", "-f", "-"
        try:
            return self.git.run(*command, stdin="\n".join(words).encode())
        except GitError:
            return []

    def view(self, thorough: bool = False) -> View:
        """Take a view now. `thorough` also finds what a watcher misses, as on a network drive."""
        started = time.monotonic()
        if started < self._retry_at:
            return NO_VIEW
        try:
            # Other agents' checks do not wait for a `git status` that they have no need of.
            status = self.git.status() if thorough and self.tracker.is_watching else None
            with self._view_lock if started >= self._watch_at else nullcontext():
                view = self._view_from_watcher(self.last_view)
                if view is None or (status and not self._agrees(view, status)):
                    view = self._view_from_status()
                elif status:
                    self.ignored_files.reset(status.ignored)
                view = self._with_submodules(view)
                self.last_view, self.trouble = view, ""
                return view
        except GitError as error:
            self.last_view, self.trouble = NO_VIEW, str(error)
            if time.monotonic() - started > 1:
                self._retry_at = time.monotonic() + _RETRY_SECONDS
            return NO_VIEW

    def _with_submodules(self, view: View) -> View:
        commits = self.submodules.commits()
        if self._manifests is not None:
            self.note_manifests(self.submodules.changed(self.last_view.submodules, commits))
        return view if commits == view.submodules else replace(view, submodules=commits)

    def _view_from_watcher(self, last: View) -> View | None:
        """Update `last` from the watcher's events. Return None if they are not enough."""
        touched = self.tracker.take_touched()
        if touched is None or last is NO_VIEW or self._read_head() != self._head:
            return None
        if folders := {path for path in touched if path.endswith("/")}:
            touched -= folders
            self.ignored_files.note(folders)
        commit = self.git.resolve("HEAD")
        try:
            committed = self.git.changed(last.commit, commit)
        except GitError:  # the last commit has been pruned
            return None
        paths = touched.union(committed)
        are_known = (path in touched or path in last.files for path in committed)
        if len(paths) > _MOST_TOUCHED or not all(are_known):
            return None
        if not paths and commit == last.commit:
            return last
        files = {path: version for path, version in last.files.items() if path not in committed}
        new = {path for path in paths if path not in files and not self.git.entry(commit, path)}
        created = [path for path in new if self.disk.stamp(path)]
        ignored = self.git.ignored(created)
        if any(path in ignored or path not in created for path in new if not is_cache(path)):
            self.ignored_files.note(ignored)
        paths = (paths - new) | (set(created) - ignored)
        self.note_manifests(paths)
        for path, version in self._keep(paths, commit).items():
            if path not in committed or version != self.committed(commit, path).version:
                files[path] = version
        return replace(last, commit=commit, files=files)

    def _agrees(self, view: View, status: GitStatus) -> bool:
        """Whether `status` confirms `view`. A file that came and went meanwhile is in neither."""
        missed = (path for path in status.paths if path not in view.files)
        return (
            (view.commit, view.branch) == (status.commit, status.branch)
            and not any(self.disk.stamp(path) or self.holds(view, path) for path in missed)
            and all(self._stamps.get(path) == self.disk.stamp(path) for path in view.files)
        )

    def _view_from_status(self) -> View:
        """Take a view from `git status`. The watcher starts first, so that nothing is missed."""
        if not self.tracker.is_watching and time.monotonic() >= self._watch_at:
            self.tracker.watch(watcher := Watcher.start(self.root, self.git))
            self._watch_at = 0.0 if watcher else time.monotonic() + _REWATCH_SECONDS
        started = time.monotonic()
        last, head, status = self.last_view, self._read_head(), self.git.status()
        self._head, self._stamps, self.status_seconds = head, {}, time.monotonic() - started
        view = View(status.commit, status.branch, self._keep(status.paths, status.commit))
        self.ignored_files.reset(status.ignored)
        changed = self.changed(last, view)
        self.tracker.invalidate(changed)
        self.note_manifests(changed)
        return view

    def _keep(self, paths: Iterable[str], commit: str) -> dict[str, str]:
        versions: dict[str, str] = {}
        room = limits.VIEW_BYTES
        for path in by_value(paths):
            stamp = self._stamps[path] = self.disk.stamp(path)
            if len(versions) < limits.VIEW_FILES and room > 0:
                is_large = stamp is not None and stamp[0] > limits.UNTRACKED_DATA_BYTES
                is_data = is_large and language_of(path) in (None, *DATA)
                is_bulk = is_data and not self.git.entry(commit, path)
                source = self._hashed(path) if is_bulk else self.read(path)
                versions[path], room = self.content.keep(source), room - len(source.text)
            else:
                versions[path] = unread_source(stamp).version if stamp else ""
        return versions

    def _hashed(self, path: str) -> Source:
        """Return a stand-in for a log or a dump, whose text is only read once an agent needs it."""
        data = self.disk.read(path)
        return self.read(path) if data is None else unread_source(blake2b(data).hexdigest())

    def work_files(self, view: View) -> dict[str, FileState]:
        """Return the uncommitted files of the latest view, and the ignored ones that are work."""
        id, paths = self._ranked
        if id != view.id:
            present = (
                path for path, version in view.files.items() if version and not is_cache(path)
            )
            paths = by_value(present)[: limits.VIEW_FILES]
            self._ranked = view.id, paths
        states = ((path, FileState.of(f"{self.root}/{path}")) for path in paths)
        return {path: state for path, state in states if state} | dict(self.ignored_files.states())

    @property
    def branch(self) -> str:
        """The current branch, read without running git; "" if HEAD is detached."""
        return self._read_head().partition("ref: refs/heads/")[2].strip()

    def _read_head(self) -> str:
        return first_line(f"{self.location.git_dir}/HEAD")

    def source(self, view: View, path: str) -> Source:
        """Return a file as it was in `view`, which may be of any worktree of this repository."""
        if path in view.files:
            return self.content.source(view.files[path])
        return self._source_of(path, self.entry(view, path))

    def committed(self, commit: str, path: str) -> Source:
        return self._source_of(path, self.git.entry(commit, path))

    def entry(self, view: View, path: str) -> TreeEntry | None:
        """Return a file's entry in the view's commit, or in that of the submodule around it."""
        git, commit, inner = self._repository_of(view, path)
        return git.entry(commit, inner)

    def _repository_of(self, view: View, path: str) -> tuple[Git, str, str]:
        """Return the repository that has a path in `view`, its commit, and the path within it."""
        if view.submodules:
            folder, inner = split_at_submodule(view.submodules, path)
            if folder and (git := self.submodules.git(folder)):
                return git, view.submodules[folder], inner
        return self.git, view.commit, path

    def _source_of(self, path: str, entry: TreeEntry | None) -> Source:
        if entry is None:
            return MISSING
        return self.blob(path, entry.id) if entry.is_file else unread_source(entry.id)

    def blob(self, path: str, id: str) -> Source:
        if not id:
            return MISSING
        if (source := self.content.cached(self._blobs.get((path, id)))) is None:
            data = self._blob_data(path, id)
            source = unread_source(id) if data is None else self.content.load(path, data)
            self._blobs.add((path, id), source.version)
        return source

    def uncached_blob(self, path: str, id: str) -> Source:
        """Read a blob that is needed only once, and so is not worth a place in the cache."""
        data = self._blob_data(path, id)
        text = None if data is None else decode(data)
        return unread_source(id) if text is None else Source.of(path, text)

    def _blob_data(self, path: str, id: str) -> bytes | None:
        data = self.git.blob(id)
        return self.submodules.blob(path, id) if data is None else data

    def holds(self, view: View, path: str) -> bool:
        """Whether the file exists in `view`."""
        return bool(view.files[path] if path in view.files else self.entry(view, path))

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Return those of `paths` that are on the disk and not in the latest view."""
        if (view := self.last_view) is NO_VIEW:
            return set()
        own = (path for path in paths if not split_at_submodule(view.submodules, path)[0])
        return {path for path in own if not self.holds(view, path) and self.disk.stamp(path)}

    def entries(self, view: View, folder: str) -> list[str]:
        prefix = f"{folder}/" if folder else ""
        below = (path for path in view.files if path.startswith(prefix) and view.files[path])
        names = {path.removeprefix(prefix).partition("/")[0] for path in below}
        git, commit, inner = self._repository_of(view, folder)
        committed = git.folder(commit, inner)
        return sorted(names.union(n for n in committed if view.files.get(prefix + n) != ""))

    def changed(self, old: View, new: View) -> Set[str]:
        """Return the paths that differ between two views, and perhaps some that were only touched.

        They come in order, so that to sort them costs little however many there are. What the
        commits of submodules changed is not among them: see `Submodules.changed`.
        """
        if old.id == new.id or NO_VIEW.id in (old.id, new.id):
            return frozenset()
        if (known := self._changes.get((old.id, new.id))) is not None:
            return known
        try:
            committed = self.git.changed(old.commit, new.commit)
        except GitError:  # the old commit has been pruned
            committed = frozenset()
        paths = [*committed, *(path for path, _ in old.files.items() ^ new.files.items())]
        return self._changes.add((old.id, new.id), dict.fromkeys(sorted(paths)).keys())

    def differs(self, old: View, new: View, path: str) -> bool:
        if old.id == new.id or NO_VIEW.id in (old.id, new.id):
            return False
        are_commits_same = (old.commit, old.submodules) == (new.commit, new.submodules)
        if are_commits_same and old.files.get(path) == new.files.get(path):
            return False
        return self.source(old, path).version != self.source(new, path).version

    def manifests(self, name: str) -> Sequence[str]:
        found = self._manifests
        if found is None:
            listed = "ls-files", "-z", "--cached", *(f"*{manifest}" for manifest in MANIFESTS)
            try:
                found = self.git.run(*listed, "--others", "--exclude-standard")
            except GitError:
                found = []
            for folder in self.submodules.checked_out():
                found += self.submodules.run(folder, *listed)
            self._manifests = found
        return [p for p in sorted({*found, *self._new_manifests}) if p.rpartition("/")[2] == name]

    def note_manifests(self, paths: Iterable[str]) -> None:
        """Remember the manifests among `paths`. Deleted ones stay, as earlier views have them."""
        self._new_manifests |= {path for path in paths if path.rpartition("/")[2] in MANIFESTS}

    def close(self) -> None:
        self.tracker.watch(None)
        self.git.close()
        self.submodules.close()
