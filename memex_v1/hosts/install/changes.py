"""Changes to the disk as values, so that all can be checked, or shown, before any is made."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from memex_v1.hosts.install import files
from memex_v1.hosts.install.backups import InstallBackup
from memex_v1.util.errors import MemexError


class ConcurrentWrite(MemexError):
    """Someone wrote the file after the change was planned."""


@dataclass(frozen=True)
class FileChange:
    """Creates, updates or removes a file, and backs up what was there."""

    path: Path
    before: bytes | None  # None: there is no file
    after: bytes | None
    original: bytes | None  # what it holds without memex
    purpose: str
    new_mode: ClassVar[int] = 0o666  # for a file that does not exist yet

    @property
    def verb(self) -> str:
        if self.before is None:
            return "create"
        return "remove" if self.after is None else "update"

    def apply(self, home: Path) -> None:
        if files.read(self.path) != self.before:
            raise ConcurrentWrite(f"{self.path} changed just now. Run the command again.")
        backup = InstallBackup(home, self.path)
        if self.before is not None:
            backup.copy(self.before)
        if self.after != self.original:
            backup.remember(self.original)
        if self.after is None:
            files.real(self.path).unlink()
        else:
            files.write(self.path, self.after, self.new_mode)
        if self.after == self.original:
            backup.forget()


class LockedFileChange(FileChange):
    """Changes a file in which a running host keeps its state, keys included.

    The host reads it anew for each write, under a lock. With that lock, neither side loses a write.
    """

    new_mode = 0o600

    def apply(self, home: Path) -> None:
        with files.locked(self.path):
            super().apply(home)


@dataclass(frozen=True)
class MakeFolder:
    path: Path
    purpose: str = ""
    verb = "create"

    def apply(self, home: Path) -> None:
        InstallBackup(home, self.path).remember(None)
        files.make_folder(self.path)


@dataclass(frozen=True)
class RemoveFolder:
    path: Path
    purpose: str = ""
    verb = "remove"

    def apply(self, home: Path) -> None:
        self.path.rmdir()
        InstallBackup(home, self.path).forget()


class RemoveTree(RemoveFolder):
    def apply(self, home: Path) -> None:
        shutil.rmtree(self.path)


PlannedChange = FileChange | MakeFolder | RemoveFolder
