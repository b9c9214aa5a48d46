"""The shell's file operations, played on a draft."""

import os
from collections.abc import Sequence
from pathlib import Path

from memex_v1.code.source import TEXT, format_of
from memex_v1.guard.edits import Draft
from memex_v1.hosts.shell.commands import UNKNOWN
from memex_v1.hosts.shell.limits import MAX_SED_STEPS, MAX_TEXT, Unpredictable, WorkLimit
from memex_v1.hosts.shell.sed import Sed
from memex_v1.util.limits import UNTRACKED_DATA_BYTES
from memex_v1.util.text import as_decoded


class DraftDisk:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self._unknown: set[Path] = set()  # files that no longer hold what the draft has
        self._replaced: set[Path] = set()
        self._sed_steps = WorkLimit(MAX_SED_STEPS)

    def write(self, path: Path, text: str) -> None:
        self._replaced.add(path)
        if UNKNOWN in text:
            self.discard(path)
        else:
            self._unknown.discard(path)
            self.draft.overwrite(path, as_decoded(text))

    def append(self, path: Path, text: str) -> None:
        if path in self._unknown:
            return
        is_on_disk = path not in self._replaced and os.path.exists(path)
        if is_on_disk and _is_large_text(path):
            self.forget(path)
            return
        old = self.draft.read(path)
        is_unreadable = is_on_disk and old is None
        if is_unreadable or UNKNOWN in text or len(old or "") + len(text) > MAX_TEXT:
            self.forget(path)
        elif old is None:
            self.write(path, text)
        elif text:
            self.draft.edit(path, old + text.replace("\r\n", "\n"))

    def run_sed(self, path: Path, sed: Sed) -> None:
        old = self._read(path)
        if old is None:
            return
        try:
            new = sed.run(old, self._sed_steps).replace("\r\n", "\n")
        except Unpredictable:
            self.forget(path)
            return
        if new != old:
            self.draft.edit(path, new, sed.counts_lines)

    def delete(self, path: Path, recursive: bool) -> None:
        """Delete the files that the draft can read."""
        for file in (self.draft.files(path) if recursive else []) or [path]:
            self._unknown.discard(file)
            self._replaced.add(file)
            if self.draft.read(file) is not None:
                self.draft.overwrite(file, None)

    def transfer(self, source: Path, target: Path, files: Sequence[Path], move: bool) -> None:
        """Copy or move a file or folder. `files` stand in where the draft lists none in it."""
        for file in self.draft.files(source) or files:
            copy = target / file.relative_to(source)
            if self._read(file) is None:
                self.discard(copy)
            else:
                self._unknown.discard(copy)
                (self.draft.move if move else self.draft.copy)(file, copy)

    def discard(self, path: Path) -> None:
        """Replace a file by unknown content."""
        self._unknown.add(path)
        self.draft.discard(path)

    def forget(self, path: Path) -> None:
        """Stop predicting a file that has changed in an unknown way."""
        if path in self._replaced:  # as by `{ echo a; make; } > f`
            self.draft.discard(path)
        self._unknown.add(path)

    def _read(self, path: Path) -> str | None:
        return None if path in self._unknown else self.draft.read(path)


def _is_large_text(path: Path) -> bool:
    """Whether a file is like a log: no check has a use for it, and to read it takes long."""
    is_text = format_of(path.name) == TEXT and os.path.isfile(path)
    return is_text and os.path.getsize(path) > UNTRACKED_DATA_BYTES
