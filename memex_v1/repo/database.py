"""A SQLite file with a schema version, shared by the daemon's threads."""

import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from memex_v1.errors import MemexError


class Database:
    """`migrations[n]` takes the schema from version n to n + 1. Released ones never change."""

    def __init__(self, path: Path, migrations: Sequence[str]) -> None:
        self.path = path
        self._lock = threading.RLock()
        if not path.exists():
            path.touch(0o600)
        self._connection = sqlite3.connect(path, 1, isolation_level=None, check_same_thread=False)
        try:
            self._migrate(migrations)
        except BaseException:
            self._connection.close()
            raise

    def _migrate(self, migrations: Sequence[str]) -> None:
        [(version,)] = self.query("PRAGMA user_version")
        if version > len(migrations):
            raise MemexError(
                f"{self.path} was written by a newer memex (format {version}; this one reads up to "
                f"{len(migrations)}). Upgrade memex, or move the file away to start afresh."
            )
        if version == 0:
            self.query("PRAGMA auto_vacuum = INCREMENTAL")
        self.query("PRAGMA journal_mode = WAL")
        self.query("PRAGMA synchronous = NORMAL")
        self.query("PRAGMA journal_size_limit = 8000000")
        for number, script in enumerate(migrations[version:], version + 1):
            self._connection.executescript(
                f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT"
            )

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._lock:
            return self._connection.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def shrink(self) -> int:
        """Give free pages back to the disk, and return the size in bytes."""
        with self._lock:
            self._connection.executescript("PRAGMA incremental_vacuum")
        return int(self.query("PRAGMA page_count")[0][0] * self.query("PRAGMA page_size")[0][0])

    def close(self) -> None:
        with self._lock:
            self._connection.close()


def is_corruption(error: BaseException) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


@contextmanager
def decoding() -> Iterator[None]:
    """SQLite has no checksums. Rows that make no sense, or a lost table, are corruption too."""
    try:
        yield
    except (ValueError, TypeError, LookupError, zlib.error, sqlite3.OperationalError) as error:
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) != sqlite3.SQLITE_ERROR:
            raise
        damage = sqlite3.DatabaseError("its rows cannot be decoded")
        damage.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
        raise damage from error


def was_set_aside(path: Path) -> bool:
    return any(path.parent.glob(f"{path.name}.damaged-*"))


def set_aside(path: Path) -> Path:
    """Move a damaged database out of the way, with its journal. Nothing is deleted."""
    aside = path.with_name(f"{path.name}.damaged-{time.time_ns()}")
    for suffix in ("-wal", "-shm", ""):
        if (part := Path(f"{path}{suffix}")).exists():
            part.rename(f"{aside}{suffix}")
    return aside
