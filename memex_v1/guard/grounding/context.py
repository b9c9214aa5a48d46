"""The files that one check looks at: as they are, as they were, and as the agent remembers them.

A scene reads each file once, so a verdict rests on one state of the disk. It changes nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import chain

from memex_v1.code import bloom
from memex_v1.code.outline import Outline
from memex_v1.code.resolve import Resolver
from memex_v1.code.source import Source
from memex_v1.guard.snapshot.snapshot import Snapshot
from memex_v1.repo.content import View
from memex_v1.repo.worktree import Worktree

_FEW = 200  # changed files whose old versions are worth searching


class CheckContext:
    def __init__(self, worktree: Worktree, snapshot: Snapshot) -> None:
        self.worktree, self.content = worktree, worktree.content
        self.seen_files = snapshot.seen_files
        self.start = self.content.view(snapshot.start)
        self._snapshots = snapshot, *snapshot.siblings
        self.edited: Set[str] = frozenset()  # the paths that the edit in hand writes
        self.present = Resolver(CurrentFiles(self))
        self._sources: dict[str, Source] = {}
        self._resolvers: dict[str, Resolver] = {}
        self._view: View | None = None
        self._changed_paths: Set[str] | None = None
        self._holders: dict[str, set[str]] = {}
        self._judged: set[str] = set()
        self._unfresh: set[str] = set()  # those of them that are stale

    def now(self, path: str) -> Source:
        if path not in self._sources:
            self._sources[path] = self.worktree.read(path)
        return self._sources[path]

    def exists(self, path: str) -> bool:
        return self.worktree.disk.stamp(path) is not None

    def entries(self, folder: str) -> Sequence[str]:
        return self.worktree.disk.entries(folder)

    def mentioning(self, paths: Iterable[str], word: str) -> list[str]:
        return self.worktree.mentioning(paths, word)

    @property
    def consulted(self) -> list[str]:
        return list(self._sources)

    def then(self, view: View) -> Resolver:
        if view.id not in self._resolvers:
            self._resolvers[view.id] = Resolver(ViewFiles(self, view))
        return self._resolvers[view.id]

    @property
    def view(self) -> View:
        """Without a watcher this costs a `git status`, so it is not asked for lightly."""
        if self._view is None:
            self._view = self.worktree.view()
        return self._view

    @property
    def changed_paths(self) -> Set[str]:
        """The paths that changed since the session began."""
        if self._changed_paths is None:
            self._changed_paths = self.worktree.changed(self.start, self.view)
        return self._changed_paths

    @property
    def few_changed_paths(self) -> list[str]:
        """`moved`, unless a large checkout or merge makes it too long to search."""
        return sorted(self.changed_paths) if len(self.changed_paths) <= _FEW else []

    def may_have_seen(self, word: str) -> bool:
        return any(map(self.seen_files.__contains__, self._holding(word)))

    def seen_with(self, word: str) -> list[str]:
        """The files in which the agent may have seen `word`."""
        return self._with(word, self._holding(word))

    def stale_with(self, word: str) -> list[str]:
        """Each file is judged once, however many of an edit's words it holds."""
        holders = self._holding(word)
        if new := holders - self._judged:
            self._judged |= new
            self._unfresh.update(self.stale(filter(self.seen_files.__contains__, new)))
        return self._with(word, holders & self._unfresh)

    def _holding(self, word: str) -> set[str]:
        """The files in which any agent may have seen `word`."""
        if word not in self._holders:
            unsaved = (snapshot.unsaved for snapshot in self._snapshots)  # and so not indexed yet
            self._holders[word] = self.content.seen_words.paths_with(word).union(*unsaved)
        return self._holders[word]

    def _with(self, word: str, paths: Set[str]) -> list[str]:
        seen_files, wanted = self.seen_files, bloom.word_filter(word) if paths else 0
        return sorted(
            p for p in paths if p in seen_files and seen_files[p].words & wanted == wanted
        )

    def stale(self, paths: Iterable[str]) -> list[str]:
        """Those of these seen files that are not, or not wholly, as they were seen."""
        seen_files = ((path, self.seen_files[path]) for path in paths)
        versions = {path: s.latest.version if s.settled else "?" for path, s in seen_files}
        return self.worktree.tracker.outdated(versions) if versions else []

    def once_with(self, word: str) -> list[str]:
        """The changed files that held `word` before they changed, then all seen with it."""
        held = (
            p for p in self.few_changed_paths if word in self.worktree.source(self.start, p).text
        )
        return list(dict.fromkeys([*self.stale_with(word), *held, *self.seen_with(word)]))


@dataclass
class _Files:
    context: CheckContext

    def source(self, path: str) -> Source:
        raise NotImplementedError

    def outline(self, path: str) -> Outline:
        return self.source(path).outline

    def text(self, path: str) -> str:
        return self.source(path).text

    def manifests(self, name: str) -> Sequence[str]:
        return self.context.worktree.manifests(name)


@dataclass
class CurrentFiles(_Files):
    """The disk, with the files that an edit writes as it would leave them."""

    edited: Mapping[str, tuple[Source, Outline]] = field(default_factory=dict)
    _exists: dict[str, bool] = field(default_factory=dict)

    def source(self, path: str) -> Source:
        return self.edited[path][0] if path in self.edited else self.context.now(path)

    def outline(self, path: str) -> Outline:
        return self.edited[path][1] if path in self.edited else super().outline(path)

    def exists(self, path: str) -> bool:
        if path in self.edited:
            return bool(self.edited[path][0])
        if path not in self._exists:
            self._exists[path] = self.context.exists(path)
        return self._exists[path]

    def entries(self, folder: str) -> Sequence[str]:
        return self.context.entries(folder)

    def changed(self, word: str) -> Sequence[str]:
        context = self.context
        changed = context.mentioning(chain(context.changed_paths, context.stale_with(word)), word)
        return list(dict.fromkeys([*changed, *context.seen_with(word)]))


@dataclass
class ViewFiles(_Files):
    view: View

    def source(self, path: str) -> Source:
        return self.context.worktree.source(self.view, path)

    def exists(self, path: str) -> bool:
        return self.context.worktree.holds(self.view, path)

    def entries(self, folder: str) -> Sequence[str]:
        return self.context.worktree.entries(self.view, folder)

    def changed(self, word: str) -> Sequence[str]:
        return self.context.once_with(word)


@dataclass
class SeenFiles(ViewFiles):
    """What the agent has seen, and the start of its session for the rest."""

    edited: dict[str, Outline] = field(default_factory=dict)

    def source(self, path: str) -> Source:
        seen_file = self.context.seen_files.get(path)
        return (
            self.context.content.source(seen_file.latest.version)
            if seen_file
            else super().source(path)
        )

    def text(self, path: str) -> str:
        seen_file = self.context.seen_files.get(path)
        return " ".join([super().text(path), *(seen_file.stale_symbols if seen_file else ())])

    def exists(self, path: str) -> bool:
        seen_file = self.context.seen_files.get(path)
        return (
            bool(seen_file.latest.version or seen_file.stale_symbols)
            if seen_file
            else super().exists(path)
        )

    def outline(self, path: str) -> Outline:
        if path not in self.edited:
            self.edited[path] = self._outline(path)
        return self.edited[path]

    def _outline(self, path: str) -> Outline:
        seen_file, source = self.context.seen_files.get(path), self.source(path)
        if seen_file is None or (seen_file.settled and seen_file.latest.seen == source.rows):
            return source.outline
        # A symbol that went before the agent first looked may still be known from a use.
        first = self.context.worktree.source(self.view, path).outline
        if first is source.outline and not seen_file.stale_symbols:
            return first
        older = (
            self.context.content.source(c.version).outline.symbols.get(n)
            for n, c in seen_file.stale_symbols.items()
        )
        kept = (symbol for symbol in first.symbols.values() if symbol.name not in seen_file.gone)
        return Outline([*kept, *source.outline.symbols.values(), *filter(None, older)])
