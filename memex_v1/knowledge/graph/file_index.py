"""`FileIndex`: the files of one view as summaries, behind the resolver's `Files` protocol."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from pathspec import GitIgnoreSpec

from memex_v1.code.outline import Outline
from memex_v1.code.source import MISSING, Source
from memex_v1.knowledge.graph.summary import FORMAT, FileSummary, PackedSummary, summarize, words_of
from memex_v1.knowledge.graph.summary_cache import BlobKey, SummaryCache, WordColumn
from memex_v1.knowledge.model.paths import is_indexed, is_storable
from memex_v1.repo import history
from memex_v1.repo.content import View
from memex_v1.repo.worktree import Worktree
from memex_v1.util.digests import digest

_NOTHING = Outline()
_CACHED_OUTLINES = 100


class _UncommittedFile:
    """A file's summary that is never stored, and passes from index to index while it lasts."""

    def __init__(self, path: str, source: Source, summaries: SummaryCache) -> None:
        self.path, self.source, self._summaries = path, source, summaries

    @cached_property
    def packed(self) -> PackedSummary:
        return self._summaries.of_uncommitted(self.path, self.source)

    @cached_property
    def summary(self) -> FileSummary:
        return FileSummary(self.packed.links, self.packed.details)

    @cached_property
    def words(self) -> dict[WordColumn, set[str]]:
        packed = self.packed
        return {"defined": {*packed.defined.split()}, "mentioned": {*packed.mentioned.split()}}


class FileIndex:
    def __init__(
        self,
        worktree: Worktree,
        summaries: SummaryCache,
        exclude: GitIgnoreSpec,
        view: View,
        last: FileIndex | None = None,
    ) -> None:
        self.worktree, self.summaries, self.exclude, self.view = worktree, summaries, exclude, view
        self.uncommitted: dict[str, _UncommittedFile] = {
            path: last.uncommitted[path]
            if last and path in last.uncommitted and last.view.files[path] == version
            else _UncommittedFile(path, worktree.read(path), summaries)
            for path, version in view.files.items()
            if version and self.includes(path)
        }
        self._blobs: dict[str, str] = {}
        self._is_listed = False
        if last and (last.view.commit, last.view.submodules) == (view.commit, view.submodules):
            self._blobs, self._is_listed = last._blobs, last._is_listed
        self._manifests: dict[str, list[str]] = {}
        self._definers: dict[str, list[str]] = {}
        self._outlines: dict[str, Outline] = {}
        self._entries: dict[str, Sequence[str]] = {}

    def at(self, view: View) -> FileIndex:
        return FileIndex(self.worktree, self.summaries, self.exclude, view, self)

    @cached_property
    def recipe(self) -> str:
        """All that decides the graph besides the files: the format and the exclusions."""
        return f"{FORMAT}:{digest([getattr(p, 'pattern', '') for p in self.exclude.patterns], 4)}"

    @property
    def coverage(self) -> str:
        return " ".join([self.view.commit, self.recipe, *self.view.submodules.values()])

    def includes(self, path: str) -> bool:
        return is_indexed(path) and not self.exclude.match_file(path)

    def allows(self, path: str) -> bool:
        """Whether the path may be stored, even if it is of a kind that the graph leaves out."""
        return is_storable(path) and not self.exclude.match_file(path)

    def blob(self, path: str) -> str:
        """Return the id of a file's committed blob, whatever the view has."""
        if path not in self._blobs and not self._is_listed:
            entry = self.worktree.entry(self.view, path)
            self._blobs[path] = entry.id if entry and entry.is_file else ""
        return self._blobs.get(path, "")

    def committed(self) -> Collection[str]:
        """List every path of the view's commits. After that, `blob` need not ask git."""
        if not self._is_listed and self.view.commit:
            self._blobs = history.blobs(self.worktree.git, self.view.commit)
            for folder, commit in self.view.submodules.items():
                if git := self.worktree.submodules.git(folder):
                    blobs = history.blobs(git, commit).items()
                    self._blobs |= {f"{folder}/{path}": blob for path, blob in blobs}
            self._is_listed = True
        return self._blobs.keys() if self._is_listed else ()

    def keys(self, paths: Iterable[str]) -> list[BlobKey]:
        return [(p, blob) for p in paths if self.includes(p) and (blob := self.blob(p))]

    def version(self, path: str) -> str:
        return self.view.files[path] if path in self.view.files else self.blob(path)

    def source(self, path: str) -> Source:
        if path in self.uncommitted:
            return self.uncommitted[path].source
        if path in self.view.files:
            return self.worktree.read(path) if self.view.files[path] else MISSING
        return self.worktree.blob(path, self.blob(path))

    def summary(self, path: str) -> FileSummary | None:
        if path in self.view.files:
            return self.uncommitted[path].summary if path in self.uncommitted else None
        if not is_storable(path) or not (blob := self.blob(path)):
            return None
        found = self.summaries.get((path, blob))
        if found is None and self.includes(path):
            packed = summarize(path, self.source(path))
            self.summaries.add([((path, blob), packed)])
            return FileSummary(packed.links, packed.details)
        return found if not self.exclude.patterns or self.includes(path) else None

    def files_with(self, column: WordColumn, words: Collection[str]) -> set[str]:
        """Return the files that may have any of these words. The cache must cover the commit."""
        found = self.summaries.files_with(column, words) if words else []
        if len(found) > 300:
            self.committed()
        paths = {p for p, blob in found if p not in self.view.files and self.blob(p) == blob}
        files = self.uncommitted.values()
        return paths | {file.path for file in files if not file.words[column].isdisjoint(words)}

    # What the resolver asks.

    def outline(self, path: str) -> Outline:
        """Return a file's outline, cached: the resolver asks for the same few all the time."""
        if path not in self._outlines:
            if len(self._outlines) == _CACHED_OUTLINES:
                self._outlines.clear()
            summary = self.summary(path)
            self._outlines[path] = summary.outline if summary else _NOTHING
        return self._outlines[path]

    def text(self, path: str) -> str:
        return self.source(path).text

    def exists(self, path: str) -> bool:
        return bool(self.version(path))

    def entries(self, folder: str) -> Sequence[str]:
        if folder not in self._entries:
            self._entries[folder] = self.worktree.entries(self.view, folder)
        return self._entries[folder]

    def manifests(self, name: str) -> Sequence[str]:
        if name not in self._manifests:
            self._manifests[name] = list(filter(self.exists, self.worktree.manifests(name)))
        return self._manifests[name]

    def changed(self, word: str) -> Sequence[str]:
        """Return every file that defines `word`, where the guard offers only the changed ones."""
        if word not in self._definers:
            self._definers[word] = sorted(self.files_with("defined", words_of([word])))
        return self._definers[word]
