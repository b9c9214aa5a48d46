"""Play an edit on copies of the files, to learn what it would write."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from memex_v1.code.lines import Hunk, diff
from memex_v1.code.source import MISSING, UNREAD, Source, is_parsable
from memex_v1.guard.edits import Edit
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

    @property
    def path(self) -> str:
        return self.file.path

    def ending_in(self, after: Source) -> Write:
        return replace(self, after=after, hunks=diff(self.base.lines, after.lines))


Load = Callable[[WorktreeFile], tuple[Source, str | None]]


def from_disk(place: WorktreeFile) -> tuple[Source, str | None]:
    """A file's source, and its text with the secrets still in it, which an edit may quote."""
    data = place.worktree.disk.read(place.path)
    if data is None:
        return place.worktree.read(place.path), None
    return place.worktree.content.load(place.path, data), decode(data)


def predict_writes(
    edit: Edit, find: Callable[[Path], WorktreeFile | None], load: Load = from_disk
) -> tuple[list[Write], list[str]]:
    """The writes, and a sentence for each limit that kept one from being checked in full."""
    draft = _Draft(find, load)
    edit(draft)
    writes = []
    for place, write in draft.writes.items():
        text = draft.texts[place]
        after = place.worktree.content.share(Source.of(place.path, text))
        if after.version != write.before.version:
            writes.append(write.ending_in(after))
        if after.language and not is_parsable(after.text):
            draft.skipped.append(
                f"{place.path} is too large or dense to parse, so only its lines are guarded."
            )
    return writes, draft.skipped


class _Draft:
    def __init__(self, find: Callable[[Path], WorktreeFile | None], load: Load) -> None:
        self._find, self._load = find, load
        self._sources: dict[WorktreeFile, Source] = {}
        self.texts: dict[WorktreeFile, str | None] = {}
        self.writes: dict[WorktreeFile, Write] = {}
        self.skipped: list[str] = []

    def _open(self, path: Path) -> WorktreeFile | None:
        place = self._find(path)
        if place and place not in self.texts:
            if len(self.texts) >= limits.FILES_PER_CALL:
                self.skipped.append(f"only {limits.FILES_PER_CALL} files of one call are checked.")
                return None
            self._sources[place], self.texts[place] = self._load(place)
            if (place.worktree.disk.stamp(place.path) or [0])[0] > limits.FILE_BYTES:
                self.skipped.append(
                    f"{place.path} is over {limits.FILE_BYTES:,} bytes, so it is not guarded."
                )
        return place if place and self._sources[place].format != UNREAD else None

    def _write(self, path: Path, text: str | None) -> Write | None:
        place = self._open(path)
        if place is None:
            return None
        self.texts[place], source = text, self._sources[place]
        return self.writes.setdefault(place, Write(place, source, place, source))

    def read(self, path: Path) -> str | None:
        place = self._open(path)
        return self.texts[place] if place else None

    def files(self, folder: Path) -> list[Path]:
        if self._find(folder) is None:
            return []
        found = (Path(top, name) for top, _, names in os.walk(folder) for name in names)
        return sorted(islice(found, limits.FILES_PER_CALL + 1))

    def edit(self, path: Path, text: str, by_number: bool = False) -> None:
        if write := self._write(path, text):
            write.by_number |= by_number

    def overwrite(self, path: Path, text: str | None) -> None:
        if write := self._write(path, text):
            write.destroys, write.origin, write.base = True, write.file, write.before

    def copy(self, source: Path, target: Path) -> None:
        origin = self._open(source)
        if origin and (write := self._write(target, self.texts[origin])):
            earlier = self.writes.get(origin)
            write.destroys = True
            write.origin = earlier.origin if earlier else origin
            write.base = earlier.base if earlier else self._sources[origin]

    def move(self, source: Path, target: Path) -> None:
        if self._find(source) != self._find(target):
            self.copy(source, target)
            self._write(source, None)
