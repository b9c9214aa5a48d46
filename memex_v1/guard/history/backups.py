"""Backups of other people's uncommitted work, taken before an agent destroys it."""

import json
import os
import time
import zlib
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from memex_v1.code.secrets import strip_hashes
from memex_v1.code.source import SECRET, format_of, mask
from memex_v1.repo.database import Database
from memex_v1.repo.disk import WorktreeDisk
from memex_v1.repo.location import Location
from memex_v1.util.text import decode

_COLUMNS = "id, time, root, path, cause, size, exact, executable"


class Backup(NamedTuple):
    id: int
    time: float
    worktree: str
    path: str
    cause: str  # what was about to destroy it
    size: int
    exact: bool  # if not, credential-looking values were taken out
    executable: bool


class Backups:
    def __init__(self, database: Database) -> None:
        self._database = database

    def keep(self, location: Location, path: str, cause: str) -> Backup | None:
        """Back a file up, unless it is missing, too large or secret."""
        root = location.root
        data = None if format_of(path) == SECRET else WorktreeDisk(root).read(path)
        if data is None:
            return None
        text = decode(data) or ""
        masked = mask(format_of(path), text)
        if masked != text:
            line_end = "\r\n" if b"\r" in data else "\n"
            data = strip_hashes(masked).replace("\n", line_end).encode(errors="replace")
        key = json.dumps(str(root)), json.dumps(path), blake2b(data, digest_size=16).digest()
        details = time.time(), cause, len(data), masked == text, bool(_mode(root / path) & 0o100)
        self._database.query(
            "INSERT INTO copies VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET time = excluded.time, cause = excluded.cause",
            json.dumps(str(location.common_dir)),
            *key,
            *details,
            zlib.compress(data, 1),
        )
        return self._select("root = ? AND path = ? AND digest = ?", *key)[0]

    def of(self, location: Location) -> list[Backup]:
        """Return the backups from all the repository's worktrees, past ones too, oldest first."""
        return self._select("repository = ?", json.dumps(str(location.common_dir)))

    def data(self, backup: Backup) -> bytes:
        [(data,)] = self._database.query("SELECT data FROM copies WHERE id = ?", backup.id)
        return zlib.decompress(data)

    def trim(self, before: float) -> None:
        self._database.query("DELETE FROM copies WHERE time < ?", before)

    def _select(self, condition: str, *values: object) -> list[Backup]:
        sql = f"SELECT {_COLUMNS} FROM copies WHERE {condition} ORDER BY time"
        return [
            Backup(id, when, json.loads(root), json.loads(path), cause, size, bool(exact), bool(x))
            for id, when, root, path, cause, size, exact, x in self._database.query(sql, *values)
        ]


def _mode(file: Path) -> int:
    try:
        return os.stat(file).st_mode
    except OSError:
        return 0
