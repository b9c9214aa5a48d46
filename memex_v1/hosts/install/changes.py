"""Changes to the disk as values, so that all can be checked, or shown, before any is made."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from memex_v1.hosts.install import files
from memex_v1.hosts.install.backups import InstallBackup
from memex_v1.util.errors import MemexError


class ConcurrentWrite(MemexError):
    """Someone wrote the file after the change was planned."""


@dataclass(frozen=True)
class FileChange:
    path: Path
    before: bytes | None  # None: there is no file
    after: bytes | None
    original: bytes | None  # what it holds without memex
    purpose: str

    @property
    def verb(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "update"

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
            self._write(self.after)
        if self.after == self.original:
            backup.forget()

    def _write(self, content: bytes) -> None:
        files.write(self.path, content)


class LockedFileChange(FileChange):
    """For a file that holds a running host's state, keys included.

    The host reads it anew for each write, under a lock. With that lock, neither side loses a write.
    """

    def apply(self, home: Path) -> None:
        with files.locked(self.path):
            super().apply(home)

    def _write(self, content: bytes) -> None:
        files.write(self.path, content, new_mode=0o600)


@dataclass(frozen=True)
class MakeFolder:
    path: Path
    purpose: str = ""
    verb = "create"

    def apply(self, home: Path) -> None:
        InstallBackup(home, self.path).remember(None)
        try:
            self.path.mkdir(exist_ok=True)
        except OSError as error:
            raise files.access_error("create", self.path, error) from error


@dataclass(frozen=True)
class RemoveFolder:
    path: Path
    purpose: str = ""
    verb = "remove"

    def apply(self, home: Path) -> None:
        self.path.rmdir()
        InstallBackup(home, self.path).forget()


PlannedChange = FileChange | MakeFolder | RemoveFolder
