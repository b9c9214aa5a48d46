"""The folders that a set of changes needs first, and those that it leaves with no purpose."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from memex_v1.hosts.install.backups import InstallBackup
from memex_v1.hosts.install.changes import FileChange, MakeFolder, PlannedChange, RemoveFolder
from memex_v1.util.errors import MemexError


def with_folders(
    edits: Sequence[FileChange],
    home: Path,
    needed: Mapping[Path, str] | None = None,
    spare: Iterable[Path] = (),
) -> list[PlannedChange]:
    """`needed` has a purpose for each folder that must be there even if empty. A `spare` one goes
    if memex made it and it is empty, as does one that these edits empty."""
    purposes = {edit.path.parent: "" for edit in edits if edit.after is not None} | {
        **(needed or {})
    }
    missing = dict.fromkeys(folder for wanted in purposes for folder in _missing(wanted))
    gone = {edit.path for edit in edits if edit.after is None and not edit.path.is_symlink()}
    unused = _lineage([*spare, *(path.parent for path in gone)]) - _lineage(purposes)
    return [
        *(MakeFolder(folder, purposes.get(folder, "")) for folder in missing),
        *edits,
        *emptied(unused, gone, home),
    ]


def _missing(folder: Path) -> Iterator[Path]:
    if not os.path.lexists(folder):
        yield from _missing(folder.parent)
        yield folder
    elif not folder.is_dir():
        raise MemexError(f"{folder} should be a folder. Move it away and run the command again.")


def _lineage(folders: Iterable[Path]) -> set[Path]:
    return {each for folder in folders for each in (folder, *folder.parents)}


def emptied(folders: set[Path], gone: set[Path], home: Path) -> Iterator[RemoveFolder]:
    """Those that memex made, and that hold nothing but what is `gone`."""
    for folder in sorted(folders, reverse=True):  # each before its parent
        is_ours = InstallBackup(home, folder).made and folder.is_dir() and not folder.is_symlink()
        if is_ours and set(folder.iterdir()) <= gone:
            gone = gone | {folder}
            yield RemoveFolder(folder)
