"""A view's files as sketches, in the shape that the resolver asks for."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from hashlib import blake2b

from pathspec import GitIgnoreSpec

from memex_v1.code.outline import Outline
from memex_v1.code.source import MISSING, Source
from memex_v1.knowledge.graph.summary import FORMAT, FileSummary, PackedSummary, summarize, words_of
from memex_v1.knowledge.graph.summary_cache import BlobKey, SummaryCache, WordColumn
from memex_v1.knowledge.model.paths import is_indexed, is_storable
from memex_v1.repo import history
from memex_v1.repo.content import View
from memex_v1.repo.worktree import Worktree

_NOTHING = Outline()
_AT_HAND = 100  # outlines


class _UncommittedFile:
    """An uncommitted file. It is never stored, and passes from atlas to atlas while it lasts."""

    def __init__(self, path: str, source: Source, summaries: SummaryCache) -> None:
        self.path, self.source, self._sketches = path, source, summaries

    @cached_property
    def packed(self) -> PackedSummary:
        return self._sketches.drafted(self.path, self.source)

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
        self.drafts: dict[str, _UncommittedFile] = {
            path: last.drafts[path]
            if last and path in last.drafts and last.view.files[path] == version
            else _UncommittedFile(path, worktree.read(path), summaries)
            for path, version in view.files.items()
            if version and self.takes(path)
        }
        self._blobs: dict[str, str] = {}
        self._is_listed = False
        if last and last.view.commit == view.commit:
            self._blobs, self._is_listed = last._blobs, last._is_listed
        self._manifests: dict[str, list[str]] = {}
        self._definers: dict[str, list[str]] = {}
        self._outlines: dict[str, Outline] = {}
        self._entries: dict[str, Sequence[str]] = {}

    def at(self, view: View) -> FileIndex:
        return FileIndex(self.worktree, self.summaries, self.exclude, view, self)

    @cached_property
    def recipe(self) -> str:
        """What decides its graph besides the files."""
        patterns = ascii([getattr(pattern, "pattern", "") for pattern in self.exclude.patterns])
        return f"{FORMAT}:{blake2b(patterns.encode(), digest_size=4).hexdigest()}"

    @property
    def coverage(self) -> str:
        return f"{self.view.commit} {self.recipe}"

    def takes(self, path: str) -> bool:
        return is_indexed(path) and not self.exclude.match_file(path)

    def blob(self, path: str) -> str:
        """As committed, whatever the view has."""
        if path not in self._blobs and not self._is_listed:
            entry = self.worktree.git.entry(self.view.commit, path)
            self._blobs[path] = entry.id if entry and entry.is_file else ""
        return self._blobs.get(path, "")

    def committed(self) -> Collection[str]:
        """Every path of its commit. From then on, git need not be asked about any."""
        if not self._is_listed and self.view.commit:
            self._blobs = history.blobs(self.worktree.git, self.view.commit)
            self._is_listed = True
        return self._blobs.keys() if self._is_listed else ()

    def keys(self, paths: Iterable[str]) -> list[BlobKey]:
        return [(path, self.blob(path)) for path in paths if self.takes(path) and self.blob(path)]

    def version(self, path: str) -> str:
        return self.view.files[path] if path in self.view.files else self.blob(path)

    def source(self, path: str) -> Source:
        if path in self.drafts:
            return self.drafts[path].source
        if path in self.view.files:
            return self.worktree.read(path) if self.view.files[path] else MISSING
        return self.worktree.blob(path, self.blob(path))

    def summary(self, path: str) -> FileSummary | None:
        if path in self.view.files:
            return self.drafts[path].summary if path in self.drafts else None
        if not is_storable(path) or not (blob := self.blob(path)):
            return None
        found = self.summaries.get((path, blob))
        if found is None and self.takes(path):
            packed = summarize(path, self.source(path))
            self.summaries.add([((path, blob), packed)])
            return FileSummary(packed.links, packed.details)
        return found if not self.exclude.patterns or self.takes(path) else None

    def holding(self, sense: WordColumn, words: Collection[str]) -> set[str]:
        """The files that may hold any of these. The cache must cover its commit."""
        found = self.summaries.holding(sense, words) if words else []
        if len(found) > 300:
            self.committed()
        paths = {p for p, blob in found if p not in self.view.files and self.blob(p) == blob}
        return paths | {p for p, d in self.drafts.items() if not d.words[sense].isdisjoint(words)}

    # What the resolver asks.

    def outline(self, path: str) -> Outline:
        """It asks for the same few at every step."""
        if path not in self._outlines:
            if len(self._outlines) == _AT_HAND:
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
        """The guard can look only at what changed. Here, every file that defines it is known."""
        if word not in self._definers:
            self._definers[word] = sorted(self.holding("defined", words_of([word])))
        return self._definers[word]
