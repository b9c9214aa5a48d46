"""What one agent has seen of one worktree."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from memex_v1.code.lines import Rows
from memex_v1.code.source import Source
from memex_v1.guard.snapshot.break_state import BreakState
from memex_v1.guard.snapshot.seen_file import Reading, SeenFile
from memex_v1.repo.submodules import split_at_submodule
from memex_v1.repo.worktree import Worktree


class PendingRead(NamedTuple):
    """Rows of a file that a tool or a notice has shown. They count from the next turn on."""

    root: str
    path: str
    version: str
    rows: Rows
    view: str = ""  # the view at the time of a tool's read; a notice has none
    gone: tuple[str, ...] = ()  # symbols that a notice said are no longer there

    @property
    def is_read(self) -> bool:
        return bool(self.view)


class FactStatus(StrEnum):
    """What an agent knows of a fact. The values are stored."""

    PENDING = "coming"  # a tool has shown it in this turn
    GIVEN = "given"
    COMPACTED = "faded"  # it was given before a compaction, and is to be given again
    WITHDRAWN = "going"  # a notice of this turn has said that it no longer holds


@dataclass
class Snapshot:
    repository: str  # the git folder that it shares with its siblings
    start: str  # the view when the agent first came here
    view: str  # the view when it last looked
    branch: str  # as it was last told
    files: dict[str, SeenFile] = field(default_factory=dict)
    to_restate: list[tuple[str, str]] = field(default_factory=list)  # symbols that notices gave
    runs: dict[str, str] = field(default_factory=dict)  # test commands, and the view of each
    tips: str = ""  # a table of the commits at which branches were at the start
    staged: str = ""  # a table of the blobs that were staged then, or since by the agent
    named_work: list[str] = field(default_factory=list)  # the keys of others' work it was told of
    breaks: BreakState = field(default_factory=BreakState)
    siblings: list[Snapshot] = field(default_factory=list)  # the agent's, in linked worktrees
    nested: dict[str, Snapshot] = field(default_factory=dict)  # the agent's below it, by folder
    unsaved: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, header: Sequence[Any], files: dict[str, SeenFile]) -> Snapshot:
        repository, start, view, branch, symbols, runs, *since_format_3 = header
        to_restate = [(path, name) for path, name in symbols]
        snapshot = cls(repository, start, view, branch, files, to_restate, dict(runs))
        if since_format_3:
            snapshot.tips, snapshot.staged, snapshot.named_work, breaks = since_format_3
            snapshot.breaks = BreakState.load(breaks)
        return snapshot

    @property
    def header(self) -> Sequence[Any]:
        """All that is stored but the files."""
        views = self.repository, self.start, self.view, self.branch
        since_format_3 = self.tips, self.staged, list(self.named_work), self.breaks.dump()
        return *views, self.to_restate, self.runs, *since_format_3

    @property
    def seen(self) -> Mapping[str, SeenFile]:
        """Its files and its siblings': an agent takes a file to be the same in each worktree."""
        if not self.siblings:
            return self.files
        return ChainMap(self.files, *(sibling.files for sibling in self.siblings))

    def _snapshot_with(self, path: str) -> tuple[Snapshot, str]:
        """Return the snapshot that has a file, which may be a submodule's, and its path there."""
        folder, inner = split_at_submodule(self.nested, path)
        if folder and inner in self.nested[folder].files:
            return self.nested[folder], inner
        return self, path

    def for_update(self, worktree: Worktree, path: str, met: Source) -> SeenFile:
        """Return a file's entry, to be changed. `met` is the version that the agent is meeting."""
        snapshot, path = self._snapshot_with(path)
        if path not in snapshot.files:
            if borrowed := self.seen.get(path):
                self.files[path] = borrowed.copy()
            else:
                content = worktree.content
                start, last = content.view(self.start), content.view(self.view)
                if worktree.differs(start, last, path):
                    met = worktree.source(start, path)  # what changed since, it has not seen
                self.files[path] = SeenFile.unseen(content.keep(met))
        snapshot.unsaved.add(path)
        return snapshot.files[path]

    def put(self, path: str, seen: SeenFile) -> None:
        self.files[path] = seen
        self.unsaved.add(path)

    def mark_told(self, path: str, version: str) -> None:
        """Note that this version's changes have all been told, so that later pauses skip it."""
        snapshot, path = self._snapshot_with(path)
        seen = snapshot.files.get(path)
        if seen and seen.told != version:
            seen.told = version
            snapshot.unsaved.add(path)

    def mark_news(self, path: str, time: float) -> None:
        """Note that a write has brought news of a file, and what the agent knew until then."""
        snapshot, path = self._snapshot_with(path)
        if seen := snapshot.files.get(path):
            seen.news_at, seen.before_news = time, seen.before_news or seen.believed.version
            snapshot.unsaved.add(path)

    def apply(self, worktree: Worktree, read: PendingRead) -> None:
        source = worktree.content.source(read.version)
        seen = self.for_update(worktree, read.path, source)
        seen.see(worktree.content, source, read.rows, read.gone)
        if read.is_read:
            if read.rows == source.rows:
                seen.before_news = ""
            seen.add_reading(Reading(read.view, read.version, read.rows))
