"""What one agent has seen of one worktree."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from memex_v1.code.lines import Rows
from memex_v1.code.source import Source
from memex_v1.guard.sight import Reading, Sight
from memex_v1.repo.worktree import Worktree


class Lesson(NamedTuple):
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
    files: dict[str, Sight] = field(default_factory=dict)
    told: list[tuple[str, str]] = field(default_factory=list)  # the symbols that notices gave
    runs: dict[str, str] = field(default_factory=dict)  # test commands, and the view of each
    siblings: list[Snapshot] = field(default_factory=list)  # the agent's, in linked worktrees
    unsaved: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, head: Sequence[Any], files: dict[str, Sight]) -> Snapshot:
        repository, start, view, branch, told, runs = head
        told = [(path, name) for path, name in told]
        return cls(repository, start, view, branch, files, told, dict(runs))

    @property
    def head(self) -> Sequence[Any]:
        """All that is stored but the files."""
        return self.repository, self.start, self.view, self.branch, self.told, self.runs

    @property
    def sights(self) -> Mapping[str, Sight]:
        """An agent that read a file in one worktree takes it to be the same in another."""
        return (
            ChainMap(self.files, *(s.files for s in self.siblings)) if self.siblings else self.files
        )

    def open(self, worktree: Worktree, path: str, met: Source) -> Sight:
        """The sight of a file, to be changed. `met` is the version that the agent is meeting."""
        if path not in self.files:
            if borrowed := self.sights.get(path):
                self.files[path] = borrowed.copy()
            else:
                content = worktree.content
                start, last = content.view(self.start), content.view(self.view)
                if worktree.differs(start, last, path):
                    met = worktree.source(start, path)  # what changed since, it has not seen
                self.files[path] = Sight.unseen(content.keep(met))
        self.unsaved.add(path)
        return self.files[path]

    def put(self, path: str, sight: Sight) -> None:
        self.files[path] = sight
        self.unsaved.add(path)

    def note_told(self, path: str, version: str) -> None:
        """All the news of this version has been given, so later pauses need not compare it."""
        sight = self.files.get(path)
        if sight and sight.told != version:
            sight.told = version
            self.unsaved.add(path)

    def learn(self, worktree: Worktree, lesson: Lesson) -> None:
        source = worktree.content.source(lesson.version)
        sight = self.open(worktree, lesson.path, source)
        sight.see(worktree.content, source, lesson.rows, lesson.gone)
        if lesson.view:
            sight.note_reading(Reading(lesson.view, lesson.version, lesson.rows))
