"""Backups of other people's uncommitted work that an agent has destroyed.

A backup is exact, secrets and all. It is a file in an owner-only folder, which guard.db lists and
whose size does not count against that database's. Only its age ends it.
"""

import io
import json
import os
import sqlite3
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from memex_v1.guard.history.late_saves import LateSaves
from memex_v1.guard.history.pending_copies import PendingCopies
from memex_v1.repo.database import Database, is_corruption
from memex_v1.repo.location import Location
from memex_v1.util.home import make_private

_COLUMNS = "id, time, root, path, cause, size, exact, executable, call, mode"


class Backup(NamedTuple):
    id: int
    time: float
    worktree: str
    path: str
    cause: str  # the command that destroyed it, and whose it was
    size: int
    exact: bool  # only a copy that format 1 or 2 made can lack its secrets
    executable: bool
    call: str  # the same for all that one command destroyed
    mode: int  # 0 if it is not known


class Cause(NamedTuple):
    call: str
    text: str


class Copy(NamedTuple):
    """A pending copy that is to become a backup."""

    path: str
    name: str
    mode: int
    is_needed: bool = True  # if not, nobody is told that it could not be made


class Backups:
    def __init__(self, database: Database) -> None:
        self._database, self._folder = database, database.path.parent / "copies"
        self.pending = PendingCopies(self._folder / "pending")
        self.late_saves = LateSaves(self.pending)

    def has(self, copy: Copy) -> bool:
        return any(map(os.path.exists, (self.pending.file(copy.name), self._folder / copy.name)))

    def keep(self, location: Location, copies: Iterable[Copy], cause: Cause) -> list[str]:
        """Make backups of pending copies. Return the paths that lack one which is needed."""
        copies, failed = list(copies), []
        try:
            with self._database.transaction(durable=True):
                for copy in copies:
                    try:
                        self._keep(location, copy, cause)
                    except OSError:
                        failed.append(copy)
        except sqlite3.DatabaseError as error:
            if is_corruption(error):
                raise
            failed = copies
        return [copy.path for copy in failed if copy.is_needed]

    def _keep(self, location: Location, copy: Copy, cause: Cause) -> None:
        file = make_private(self._folder) / copy.name
        if not file.exists():
            self.pending.file(copy.name).replace(file)
        file.touch()
        self._database.query(
            "INSERT INTO copies VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 1, ?, x'', ?, ?) ON CONFLICT "
            "DO UPDATE SET time = excluded.time, cause = excluded.cause, call = excluded.call",
            *map(json.dumps, (str(location.common_dir), str(location.root), copy.path)),
            bytes.fromhex(copy.name),
            time.time(),
            cause.text,
            file.stat().st_size,
            bool(copy.mode & 0o100),
            cause.call,
            copy.mode,
        )

    def latest(self, root: Path, path: str) -> float:
        """Return when a file was last backed up, or 0."""
        sql = "SELECT max(time) FROM copies WHERE root = ? AND path = ?"
        return self._database.query(sql, json.dumps(str(root)), json.dumps(path))[0][0] or 0

    def id_of(self, root: Path, path: str, cause: Cause) -> int:
        sql = "SELECT max(id) FROM copies WHERE root = ? AND path = ? AND call = ?"
        return int(
            self._database.query(sql, json.dumps(str(root)), json.dumps(path), cause.call)[0][0]
        )

    def read_copy(self, name: str) -> bytes | None:
        """Return the bytes of a copy, pending or kept."""
        for file in (self.pending.file(name), self._folder / name):
            with suppress(OSError):
                return file.read_bytes()
        return None

    def of(self, location: Location) -> list[Backup]:
        """Return the backups of a repository's worktrees, past and nested ones too, in order."""
        condition = "repository = ? OR instr(root, ?) = 1"
        inside = json.dumps(os.path.join(location.root, ""))[:-1]
        sql = f"SELECT {_COLUMNS} FROM copies WHERE {condition} ORDER BY time"
        rows = self._database.query(sql, json.dumps(str(location.common_dir)), inside)
        return [
            Backup(
                id,
                when,
                json.loads(root),
                json.loads(path),
                cause,
                size,
                bool(exact),
                bool(x),
                call,
                mode,
            )
            for id, when, root, path, cause, size, exact, x, call, mode in rows
        ]

    def open(self, backup: Backup) -> BinaryIO:
        """Open a backup's content. Formats 1 and 2 have it in the row."""
        sql = "SELECT digest, data FROM copies WHERE id = ?"
        [(name, data)] = self._database.query(sql, backup.id)
        return io.BytesIO(zlib.decompress(data)) if data else (self._folder / name.hex()).open("rb")

    def trim(self, before: float) -> None:
        """Delete the backups made before then, and pending copies that a crash left behind."""
        self._database.query("DELETE FROM copies WHERE time < ?", before)
        for file in self._folder.glob("**/*"):
            with suppress(OSError):
                if file.is_file() and file.stat().st_mtime < before:
                    file.unlink()
