"""Open, migrate and query a SQLite file that several threads and processes share."""

import sqlite3
import threading
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from memex_v1.util.errors import MemexError

GENERATION = "PRAGMA application_id"  # changed by whoever replaces all of a file's content in place

_ATTEMPTS = 3
_WRITES = ("INSERT", "REPLACE", "UPDATE", "DELETE")


class DatabaseRestored(sqlite3.OperationalError):
    """A write was refused: a backup has replaced the content that it was based on."""


class Database:
    """One connection behind a lock. A `path` of None keeps the database in memory.

    `migrations[n]` takes the schema from version n to n + 1, and never changes once it is released.
    `busy_timeout` is how many seconds to wait for another process's write.
    """

    def __init__(
        self, path: Path | None, migrations: Sequence[str], busy_timeout: float = 1
    ) -> None:
        self.path, self.is_in_memory = path or Path(":memory:"), path is None
        self._lock = threading.RLock()
        if path and not path.exists():
            path.touch(0o600)
        self._connection = sqlite3.connect(
            self.path, busy_timeout, isolation_level=None, check_same_thread=False
        )
        try:
            self._inode = _inode(path)
            self._migrate(migrations)
            self._generation = self.query(GENERATION)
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
        self._enable_wal()
        self.query("PRAGMA synchronous = NORMAL")
        self.query("PRAGMA journal_size_limit = 8000000")
        for number, script in enumerate(migrations[version:], version + 1):
            try:
                self._connection.executescript(
                    f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT"
                )
            except sqlite3.OperationalError:
                self._connection.rollback()
                if self.query("PRAGMA user_version")[0][0] < number:  # or another process did it
                    raise

    def _enable_wal(self) -> None:
        """Switch to WAL, with retries: SQLite ignores the busy timeout for this statement."""
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                self.query("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not attempts_left:
                    raise
                time.sleep(0.02)

    @property
    def is_replaced(self) -> bool:
        """Whether its path now leads to other content, to another file, or to none."""
        if self._inode != 0 and _inode(self.path) != self._inode:
            return True
        try:
            return self.query(GENERATION) != self._generation
        except sqlite3.DatabaseError:
            return False  # the next query will tell what is wrong

    def query(self, sql: str, *values: object) -> list[Any]:
        with self.transaction() if sql.startswith(_WRITES) else self._lock:
            return self._connection.execute(sql, values).fetchall()

    def stream(self, sql: str, *values: object) -> Iterator[Any]:
        """Yield more rows than memory should hold. Other threads wait until the last is taken."""
        with self._lock:
            yield from self._connection.execute(sql, values)

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction():
            self._connection.executemany(sql, rows)

    @contextmanager
    def transaction(self, durable: bool = False) -> Iterator[None]:
        """Open a write transaction, or join the open one. A `durable` one survives a power cut."""
        with self._lock, ExitStack() as stack:
            if not self._connection.in_transaction:
                if durable:
                    self.query("PRAGMA synchronous = FULL")
                    stack.callback(self.query, "PRAGMA synchronous = NORMAL")
                stack.enter_context(self._connection).execute("BEGIN IMMEDIATE")
                if self.query(GENERATION) != self._generation:
                    raise DatabaseRestored(f"{self.path.name} has been restored from a backup")
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Open a read transaction, in which all reads see one moment and no writer has to wait."""
        with self._lock, self._connection:
            self._connection.execute("BEGIN")
            self._connection.execute("PRAGMA user_version")  # the moment is that of the first read
            yield

    def shrink(self) -> int:
        """Give free pages back to the disk, and return the size in bytes."""
        with self._lock:
            self._connection.executescript("PRAGMA incremental_vacuum")
        return int(self.query("PRAGMA page_count")[0][0] * self.query("PRAGMA page_size")[0][0])

    def scrub(self) -> bool:
        """Erase all traces of deleted rows. Return False if a reader keeps some in the WAL."""
        self.query("VACUUM")
        [(is_held, _, _)] = self.query("PRAGMA wal_checkpoint(TRUNCATE)")
        return not is_held

    def close(self) -> None:
        with self._lock:
            self._connection.close()


def _inode(path: Path | None) -> int:
    try:
        return (path.stat().st_ino or 1) if path else 0
    except OSError:
        return 0


def is_corruption(error: BaseException) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


@contextmanager
def bad_rows_as_corruption() -> Iterator[None]:
    """Report undecodable rows and lost tables as corruption, which SQLite has no checksums for."""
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
