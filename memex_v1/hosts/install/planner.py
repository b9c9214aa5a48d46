"""Plan an install or uninstall for any host: its scope's file changes, and the folders for them.

Planning only reads, so a refusal, which is a `MemexError`, leaves everything as it is.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from memex_v1.hosts.install.backups import InstallBackup
from memex_v1.hosts.install.changes import MakeFolder, PlannedChange, RemoveFolder
from memex_v1.repo.location import Location
from memex_v1.util.errors import MemexError


@dataclass(frozen=True)
class InstallRequest:
    home: Path  # the state folder
    location: Location | None  # None: for every project of the user
    shared: bool = False  # in the files that the team commits
    mcp: bool = True
    is_named: bool = True  # the user named this host, and did not ask for all


@dataclass(frozen=True)
class InstallPlan:
    changes: Sequence[PlannedChange]
    remarks: Sequence[str]
    place: Path | None = None  # the file to name if memex is installed already
    warnings: Sequence[str] = ()  # what will not work, and the fix
    next_step: str = ""  # what is left for the user to do after an install


class InstallScope(ABC):
    """The files that one request covers in one host, such as a repository's or the user's."""

    next_step: str

    @abstractmethod
    def place(self) -> Path: ...

    @abstractmethod
    def install_changes(self) -> Iterable[PlannedChange]: ...

    @abstractmethod
    def uninstall_changes(self) -> Iterable[PlannedChange]: ...

    @abstractmethod
    def install_remarks(self) -> Iterable[str]: ...

    @abstractmethod
    def uninstall_remarks(self) -> Iterable[str]: ...

    @abstractmethod
    def used_folders(self) -> Iterable[Path]:
        """List the folders that an earlier install may have made."""

    def needed_folders(self) -> Mapping[Path, str]:
        """Map each folder that must exist, even if it stays empty, to the reason."""
        return {}

    def warnings(self) -> Iterable[str]:
        return ()

    def plan_install(self, home: Path) -> InstallPlan:
        changes = _with_folders(list(self.install_changes()), home, self.needed_folders(), ())
        warnings, remarks = list(self.warnings()), list(self.install_remarks())
        return InstallPlan(changes, remarks, self.place(), warnings, self.next_step)

    def plan_uninstall(self, home: Path) -> InstallPlan:
        changes = _with_folders(list(self.uninstall_changes()), home, {}, self.used_folders())
        return InstallPlan(changes, list(self.uninstall_remarks()))


def _with_folders(
    changes: list[PlannedChange], home: Path, needed: Mapping[Path, str], used: Iterable[Path]
) -> list[PlannedChange]:
    """Create missing folders first. Last, remove those that memex made and that are left empty."""
    purposes = {change.path.parent: "" for change in changes if change.verb != "remove"}
    purposes.update(needed)
    missing = dict.fromkeys(folder for wanted in purposes for folder in _missing(wanted))
    plan = [*(MakeFolder(folder, purposes.get(folder, "")) for folder in missing), *changes]
    gone = {c.path for c in changes if c.verb == "remove" and not c.path.is_symlink()}
    unused = _with_parents([*used, *(path.parent for path in gone)]) - _with_parents(purposes)
    for folder in sorted(unused, reverse=True):  # each before its parent
        is_ours = InstallBackup(home, folder).made and folder.is_dir() and not folder.is_symlink()
        if is_ours and set(folder.iterdir()) <= gone:
            gone.add(folder)
            plan.append(RemoveFolder(folder))
    return plan


def _missing(folder: Path) -> Iterator[Path]:
    if not os.path.lexists(folder):
        yield from _missing(folder.parent)
        yield folder
    elif not folder.is_dir():
        raise MemexError(f"{folder} should be a folder. Move it away and run the command again.")


def _with_parents(folders: Iterable[Path]) -> set[Path]:
    return {each for folder in folders for each in (folder, *folder.parents)}
