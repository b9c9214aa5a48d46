"""What one agent has seen of one worktree."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from memex_v1.code.lines import Rows
from memex_v1.code.source import Source
from memex_v1.guard.snapshot.seen_file import Reading, SeenFile
from memex_v1.repo.worktree import Worktree


class PendingRead(NamedTuple):
    """Something on its way to the model. It counts from the next turn on."""

    root: str
    path: str
    version: str
    rows: Rows
    view: str = ""  # if it is a read: the view at that time
    gone: tuple[str, ...] = ()


@dataclass
class Snapshot:
    repository: str  # the git folder that it shares with its siblings
    start: str  # the view when the agent first came here
    view: str  # the view when it last looked
    branch: str  # as it was last told
    files: dict[str, SeenFile] = field(default_factory=dict)
    told: list[tuple[str, str]] = field(default_factory=list)  # the symbols that notices gave
    runs: dict[str, str] = field(default_factory=dict)  # test commands, and the view of each
    siblings: list[Snapshot] = field(default_factory=list)  # the agent's, in linked worktrees
    unsaved: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, head: Sequence[Any], files: dict[str, SeenFile]) -> Snapshot:
        repository, start, view, branch, told, runs = head
        told = [(path, name) for path, name in told]
        return cls(repository, start, view, branch, files, told, dict(runs))

    @property
    def head(self) -> Sequence[Any]:
        """All that is stored but the files."""
        return self.repository, self.start, self.view, self.branch, self.told, self.runs

    @property
    def seen_files(self) -> Mapping[str, SeenFile]:
        """An agent that read a file in one worktree takes it to be the same in another."""
        return (
            ChainMap(self.files, *(s.files for s in self.siblings)) if self.siblings else self.files
        )

    def open(self, worktree: Worktree, path: str, met: Source) -> SeenFile:
        """The sight of a file, to be changed. `met` is the version that the agent is meeting."""
        if path not in self.files:
            if borrowed := self.seen_files.get(path):
                self.files[path] = borrowed.copy()
            else:
                content = worktree.content
                start, last = content.view(self.start), content.view(self.view)
                if worktree.differs(start, last, path):
                    met = worktree.source(start, path)  # what changed since, it has not seen
                self.files[path] = SeenFile.unseen(content.keep(met))
        self.unsaved.add(path)
        return self.files[path]

    def put(self, path: str, seen_file: SeenFile) -> None:
        self.files[path] = seen_file
        self.unsaved.add(path)

    def note_told(self, path: str, version: str) -> None:
        """All the news of this version has been given, so later pauses need not compare it."""
        seen_file = self.files.get(path)
        if seen_file and seen_file.told != version:
            seen_file.told = version
            self.unsaved.add(path)

    def learn(self, worktree: Worktree, read: PendingRead) -> None:
        source = worktree.content.source(read.version)
        seen_file = self.open(worktree, read.path, source)
        seen_file.see(worktree.content, source, read.rows, read.gone)
        if read.view:
            seen_file.note_reading(Reading(read.view, read.version, read.rows))
