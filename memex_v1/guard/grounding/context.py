"""The files that one check looks at: as they are, as they were, and as the agent saw them."""

from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import chain

from memex_v1.code import bloom
from memex_v1.code.lines import Rows, diff, map_rows
from memex_v1.code.outline import Outline
from memex_v1.code.resolve import Resolver
from memex_v1.code.source import Source
from memex_v1.guard.snapshot.snapshot import Snapshot
from memex_v1.repo.content import View
from memex_v1.repo.worktree import Worktree

_FEW = 200  # changed files whose old versions are worth searching


class CheckContext:
    """One agent's snapshot and the disk. Each file is read once, so a verdict has one state.

    `files` stand in for those on the disk.
    """

    def __init__(
        self, worktree: Worktree, snapshot: Snapshot, files: Mapping[str, Source] | None = None
    ) -> None:
        self.worktree, self.content, self.seen = worktree, worktree.content, snapshot.seen
        folders = worktree.submodules.checked_out() if snapshot.nested else {}
        self._submodules = {f: inner for f, inner in snapshot.nested.items() if f in folders}
        for folder, inner in self._submodules.items():
            self.seen = {**self.seen, **{f"{folder}/{p}": seen for p, seen in inner.files.items()}}
        self.start = self.content.view(snapshot.start)
        self.edited: Set[str] = frozenset()  # the paths that the edit in hand writes
        self.has_resolved = False  # whether the edit's names have led to the files they rest on
        self.resolver = Resolver(CurrentFiles(self))
        self._snapshots = snapshot, *snapshot.siblings
        self.stand_ins = files or {}
        self._sources, self._peeked = dict(self.stand_ins), dict(self.stand_ins)
        self._resolvers: dict[str, Resolver] = {}
        self._view: View | None = None
        self._changed: Set[str] | None = None
        self._paths_by_word: dict[str, set[str]] = {}
        self._compared: set[str] = set()
        self._stale: set[str] = set()  # among those compared

    def now(self, path: str) -> Source:
        if path not in self._sources:
            self._sources[path] = self.peek(path)
        return self._sources[path]

    def peek(self, path: str) -> Source:
        """Return what `now` would, without counting the file as consulted."""
        if path not in self._peeked:
            self._peeked[path] = self.worktree.read(path)
        return self._peeked[path]

    def at_start(self, path: str) -> Source:
        """Return a file as it was when the session began."""
        return self.worktree.source(self.start, path)

    def believed(self, path: str) -> Source:
        """Return the text that the agent has in mind for a file in its snapshot."""
        return self.content.source(self.seen[path].believed.version)

    def last_seen(self, path: str) -> Source:
        """Return the last real version that the agent met of a file in its snapshot."""
        return self.content.source(self.seen[path].latest.version)

    def seen_rows(self, path: str, source: Source) -> Rows:
        """Return the rows of some version of a file that the agent has seen."""
        if path not in self.seen:
            return 0
        return map_rows(self.seen[path].latest.rows, diff(self.last_seen(path).lines, source.lines))

    @property
    def first_tips(self) -> Collection[str] | None:
        """The commits at which branches were when the session began, if that is known."""
        key = self._snapshots[0].tips
        return self.content.table(key).keys() if key else None

    @property
    def staged(self) -> Mapping[str, str] | None:
        """The blobs that were staged at the session's start or by the agent, if that is known."""
        key = self._snapshots[0].staged
        return self.content.table(key) if key else None

    @property
    def held_uses(self) -> Collection[str]:
        """The uses for which the agent has been held, by `use_key`."""
        return self._snapshots[0].breaks.held

    def exists(self, path: str) -> bool:
        return self.worktree.disk.stamp(path) is not None

    def entries(self, folder: str) -> Sequence[str]:
        return self.worktree.disk.entries(folder)

    def mentioning(self, paths: Iterable[str], word: str) -> list[str]:
        return self.worktree.mentioning(paths, word)

    @property
    def consulted(self) -> list[str]:
        """The paths that have been read from the disk so far."""
        return list(self._sources)

    @property
    def versions_read(self) -> dict[str, str]:
        return {path: source.version for path, source in self._peeked.items()}

    def resolver_at(self, view: View) -> Resolver:
        if view.id not in self._resolvers:
            self._resolvers[view.id] = Resolver(ViewFiles(self, view))
        return self._resolvers[view.id]

    @property
    def view(self) -> View:
        """The worktree as it is now. Without a watcher, the first use costs a `git status`."""
        if self._view is None:
            self._view = self.worktree.view()
        return self._view

    @property
    def changed(self) -> Set[str]:
        """The paths that changed since the session began."""
        if self._changed is None:
            self._changed = self.changed_since(self.start)
        return self._changed

    def changed_since(self, view: View) -> Set[str]:
        """Return the paths that changed since a view, and those that its submodules committed."""
        own = self.worktree.changed(view, self.view)
        if not view.submodules or view.submodules == self.view.submodules:
            return own
        inside = self.worktree.submodules.changed(view.submodules, self.view.submodules)
        return dict.fromkeys([*own, *inside]).keys()

    @property
    def changed_if_few(self) -> list[str]:
        """The changed paths, without a large checkout or merge that left too many to search."""
        paths = self.changed
        if len(paths) > _FEW and self.start.submodules:  # their updates must not hide the rest
            paths = self.worktree.changed(self.start, self.view)
        return sorted(paths) if len(paths) <= _FEW else []

    def seen_with(self, word: str) -> list[str]:
        """Return the files in which the agent may have seen `word`."""
        return self._narrow(word, self._indexed(word))

    def stale_with(self, word: str) -> list[str]:
        """Return the stale files in which the agent may have seen `word`."""
        paths = self._indexed(word)
        if new := paths - self._compared:
            self._compared |= new
            self._stale.update(self.stale(path for path in new if path in self.seen))
        return self._narrow(word, paths & self._stale)

    def stale(self, paths: Iterable[str]) -> list[str]:
        """Return those of these seen files that are not, or not wholly, as they were seen."""
        files = ((path, self.seen[path]) for path in paths)
        versions = {path: s.latest.version if s.is_one_version else "?" for path, s in files}
        return self.worktree.tracker.outdated(versions) if versions else []

    def _indexed(self, word: str) -> set[str]:
        """Return the files in which any agent may have seen `word`."""
        if word not in self._paths_by_word:
            unsaved = (snapshot.unsaved for snapshot in self._snapshots)  # and so not indexed yet
            paths = self.content.seen_words.paths_with(word)
            inside = (
                {f"{folder}/{path}" for path in (*paths, *inner.unsaved) if path in inner.files}
                for folder, inner in self._submodules.items()
            )
            self._paths_by_word[word] = paths.union(*unsaved, *inside)
        return self._paths_by_word[word]

    def _narrow(self, word: str, paths: Set[str]) -> list[str]:
        bits = bloom.word_filter(word) if paths else 0
        return sorted(p for p in paths if p in self.seen and self.seen[p].words & bits == bits)


@dataclass
class _Files:
    """The files that a `Resolver` looks names up in."""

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
    _changed: dict[str, list[str]] = field(default_factory=dict)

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
        if word not in self._changed:
            context = self.context
            changed = context.mentioning(chain(context.changed, context.stale_with(word)), word)
            self._changed[word] = list(dict.fromkeys([*changed, *context.seen_with(word)]))
        return self._changed[word]


@dataclass
class ViewFiles(_Files):
    """The files of an earlier view."""

    view: View

    def source(self, path: str) -> Source:
        return self.context.worktree.source(self.view, path)

    def exists(self, path: str) -> bool:
        return self.context.worktree.holds(self.view, path)

    def entries(self, folder: str) -> Sequence[str]:
        return self.context.worktree.entries(self.view, folder)

    def changed(self, word: str) -> Sequence[str]:
        context = self.context
        held = (path for path in context.changed_if_few if word in context.at_start(path).text)
        return list(dict.fromkeys([*context.stale_with(word), *held, *context.seen_with(word)]))


@dataclass
class SeenFiles(ViewFiles):
    """The files as the agent has seen them, and as they are in the view where it has not."""

    edited: dict[str, Outline] = field(default_factory=dict)

    def source(self, path: str) -> Source:
        return self.context.last_seen(path) if path in self.context.seen else super().source(path)

    def text(self, path: str) -> str:
        seen = self.context.seen.get(path)
        return " ".join([super().text(path), *(seen.stale if seen else ())])

    def exists(self, path: str) -> bool:
        seen = self.context.seen.get(path)
        return bool(seen.latest.version or seen.stale) if seen else super().exists(path)

    def outline(self, path: str) -> Outline:
        if path not in self.edited:
            self.edited[path] = self._outline(path)
        return self.edited[path]

    def _outline(self, path: str) -> Outline:
        seen, source = self.context.seen.get(path), self.source(path)
        if seen is None or (seen.is_one_version and seen.latest.rows == source.rows):
            return source.outline
        # A symbol that went before the agent first looked may still be known from a use.
        first = self.context.worktree.source(self.view, path).outline
        if first is source.outline and not seen.stale:
            return first
        load = self.context.content.source
        stale = (load(rows.version).outline.symbols.get(name) for name, rows in seen.stale.items())
        kept = (symbol for symbol in first.symbols.values() if symbol.name not in seen.gone)
        return Outline([*kept, *source.outline.symbols.values(), *filter(None, stale)])
