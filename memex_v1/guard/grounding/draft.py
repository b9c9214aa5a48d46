"""Predict what an edit would write, by making it on copies of the files."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from memex_v1.code.lines import Hunk, diff
from memex_v1.code.parse.bounds import is_parsable
from memex_v1.code.source import MISSING, UNREAD, Source
from memex_v1.guard.edits import Edit
from memex_v1.guard.events import AgentId
from memex_v1.guard.history.write_log import WriteKind, WriteRecord
from memex_v1.repo.work_files import is_build, is_cache
from memex_v1.repo.worktree import Worktree
from memex_v1.util import limits
from memex_v1.util.text import decode


class WorktreeFile(NamedTuple):
    worktree: Worktree
    path: str


@dataclass
class Write:
    """What an edit does to one file."""

    file: WorktreeFile
    before: Source
    origin: WorktreeFile  # the file whose lines it starts from: another one after a copy or a move
    base: Source  # those lines
    after: Source = MISSING
    destroys: bool = False  # it overwrites or deletes the whole of `before`
    hunks: list[Hunk] = field(default_factory=list)  # from `base` to `after`
    by_number: bool = False  # it picks lines by their numbers

    @classmethod
    def between(cls, file: WorktreeFile, before: Source, after: Source) -> Write:
        return cls(file, before, file, before).ending_in(after)

    @property
    def path(self) -> str:
        return self.file.path

    def ending_in(self, after: Source) -> Write:
        return replace(self, after=after, hunks=diff(self.base.lines, after.lines))

    def record(self, agent: AgentId, kind: WriteKind = WriteKind.EDIT) -> WriteRecord:
        """Return its entry for the write log, and keep the two versions that this names."""
        worktree, path = self.file
        versions = worktree.content.keep(self.before), worktree.content.keep(self.after)
        return WriteRecord(time.time(), agent, str(worktree.root), path, *versions, kind)


Load = Callable[[WorktreeFile], tuple[Source, str | None]]


def _from_disk(file: WorktreeFile) -> tuple[Source, str | None]:
    """Return a file's source, and its text with the secrets in it, which an edit may quote."""
    data = file.worktree.disk.read(file.path)
    if data is None:
        return file.worktree.read(file.path), None
    return file.worktree.content.load(file.path, data), decode(data)


class Prediction(NamedTuple):
    writes: Sequence[Write] = ()
    discarded: Sequence[WorktreeFile] = ()  # files and folders, deleted or replaced by the unknown
    played: Sequence[WorktreeFile] = ()  # all that the edit was played on, changed or not
    problems: Sequence[str] = ()  # a sentence for each limit that kept a write from its full check


def predict_writes(
    edit: Edit, find: Callable[[Path], WorktreeFile | None], load: Load = _from_disk
) -> Prediction:
    draft = _Draft(find, load)
    edit(draft)
    writes = []
    for file, write in draft.writes.items():
        text = draft.texts[file]
        after = file.worktree.content.share(Source.of(file.path, text))
        if after.version != write.before.version:
            writes.append(write.ending_in(after))
        if after.language and not is_parsable(after.text):
            draft.skipped.append(
                f"{file.path} is too large or dense to parse, so only its lines are guarded."
            )
    return Prediction(writes, list(draft.discarded), list(draft.texts), draft.skipped)


def _files_below(folder: Path) -> Iterator[Path]:
    """Yield the files in a folder, but not those of caches and installed packages."""
    for top, folders, names in os.walk(folder):
        if is_cache(os.path.basename(top)):
            folders.clear()
        else:
            yield from (Path(top, name) for name in names)


class _Draft:
    def __init__(self, find: Callable[[Path], WorktreeFile | None], load: Load) -> None:
        self._find, self._load = find, load
        self._sources: dict[WorktreeFile, Source] = {}
        self.texts: dict[WorktreeFile, str | None] = {}
        self.writes: dict[WorktreeFile, Write] = {}
        self.discarded: dict[WorktreeFile, None] = {}
        self.skipped: list[str] = []

    def _open(self, path: Path) -> WorktreeFile | None:
        file = self._find(path)
        if file and file not in self.texts:
            if len(self.texts) >= limits.FILES_PER_CALL:
                self.skipped.append(f"only {limits.FILES_PER_CALL} files of one call are checked.")
                return None
            self._sources[file], self.texts[file] = self._load(file)
            stamp = file.worktree.disk.stamp(file.path)
            if stamp and stamp[0] > limits.FILE_BYTES:
                self.skipped.append(
                    f"{file.path} is over {limits.FILE_BYTES:,} bytes, so it is not guarded."
                )
        return file if file and self._sources[file].format != UNREAD else None

    def _write(self, path: Path, text: str | None) -> Write | None:
        file = self._open(path)
        if file is None:
            return None
        self.texts[file], source = text, self._sources[file]
        return self.writes.setdefault(file, Write(file, source, file, source))

    def read(self, path: Path) -> str | None:
        file = self._open(path)
        return self.texts[file] if file else None

    def files(self, folder: Path) -> list[Path]:
        found = self._find(folder)
        if found is None:
            return []
        git = found.worktree.git
        if is_build(f"{folder.name}/") and not git.folder(git.resolve("HEAD"), found.path):
            return []  # no check of code has a use for it
        return sorted(islice(_files_below(folder), limits.FILES_PER_CALL + 1))

    def edit(self, path: Path, text: str, by_number: bool = False) -> None:
        if write := self._write(path, text):
            write.by_number |= by_number

    def overwrite(self, path: Path, text: str | None) -> None:
        if write := self._write(path, text):
            write.destroys, write.origin, write.base = True, write.file, write.before
        elif file := self._find(path):  # it is binary, or past a limit
            self.discarded[file] = None

    def discard(self, path: Path) -> None:
        if file := self._find(path):
            self.discarded[file] = None
            if self.texts.get(file) is not None:
                self.writes.pop(file, None)
            if file in self.texts or os.path.isfile(path):
                self._sources.setdefault(file, file.worktree.read(file.path))
                self.texts[file] = None

    def copy(self, source: Path, target: Path) -> None:
        origin = self._open(source)
        if origin is None or self._open(target) is None:
            self.discard(target)
        elif write := self._write(target, self.texts[origin]):
            earlier = self.writes.get(origin)
            write.destroys = True
            write.origin = earlier.origin if earlier else origin
            write.base = earlier.base if earlier else self._sources[origin]

    def move(self, source: Path, target: Path) -> None:
        if self._find(source) != self._find(target):
            self.copy(source, target)
            self._write(source, None)
