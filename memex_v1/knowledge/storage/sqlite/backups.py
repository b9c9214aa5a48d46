"""Back up and restore knowledge.db, while other processes have it open.

A restore does not swap files, which would leave those processes writing to the old one and the
new one beside the old one's log. It rewrites the file in one transaction, and changes its
generation, so that they open it anew and cannot finish a write that they had begun.
"""

import json
import secrets
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from memex_v1.knowledge.storage.output_file import output_file
from memex_v1.knowledge.storage.sqlite import schema, upgrade
from memex_v1.repo import database as databases
from memex_v1.repo.database import Database, bad_rows_as_corruption, is_corruption
from memex_v1.util.errors import MemexError
from memex_v1.util.files import temporary_file
from memex_v1.util.home import make_private

FOLDER = "backups"

_THIS_MACHINE = ("checkouts", "settings")
_JSON = {"acts": "fields", "marks": "value"}


class BackupContents(NamedTuple):
    projects: int
    facts: int


def new_path(home: Path, label: str = "") -> Path:
    """Return an unused path for a backup in the state folder, named after the time."""
    folder, stem = make_private(home / FOLDER), f"knowledge-{time.strftime('%Y%m%d-%H%M%S')}{label}"
    paths = (folder / (f"{stem}-{n}.db" if n > 1 else f"{stem}.db") for n in count(1))
    return next(path for path in paths if not path.exists())


def back_up(home: Path, file: Path, replace: bool = False) -> BackupContents:
    _upgrade(home / schema.FILE)
    with output_file(file, replace) as temporary, _connect(home / schema.FILE) as live:
        _copy(live, temporary)
        with _connect(temporary) as copy:
            _verify(copy)
            return _contents(copy)


def inspect(home: Path, file: Path) -> BackupContents:
    """Run all the checks of a restore, and change nothing."""
    with _restore_workspace(home) as temporary:
        return _prepare(file, temporary)


def restore(home: Path, file: Path) -> tuple[BackupContents, list[Path]]:
    """Replace the database by a backup. Also return the files that keep what was replaced."""
    live = home / schema.FILE
    with _restore_workspace(home) as temporary:
        contents, kept = _prepare(file, temporary), []
        is_intact = _is_intact(live)
        if not is_intact:
            aside = databases.set_aside(live)  # with its log, even if that is all that is left
            kept = [aside] if aside.exists() else []
            Database(live, schema.MIGRATIONS, schema.BUSY_TIMEOUT).close()
        _upgrade(live)

        def save_replaced() -> None:
            with _connect(live) as reader:
                if is_intact or _contents(reader).facts:  # an agent may have been that quick
                    kept.append(new_path(home, "-replaced"))
                    with output_file(kept[-1]) as copy:
                        _copy(reader, copy)

        with _connect(temporary) as source:
            _carry_over(live, source)
            source.execute(f"{databases.GENERATION} = {1 + secrets.randbelow(2**31 - 1)}")
            _overwrite(live, source, save_replaced)
    return contents, kept


def _upgrade(live: Path) -> None:
    """Upgrade the live file before it is copied, or the copy would keep what an upgrade removes."""
    with _connect(live) as database:
        [(format,)] = database.execute("PRAGMA user_version")
    if format <= len(schema.MIGRATIONS):
        upgrade.opened(live).close()


@contextmanager
def _restore_workspace(home: Path) -> Iterator[Path]:
    with FileLock(make_private(home) / "restore.lock", mode=0o600):
        for left in home.glob(".memex-restore-*"):  # by a restore that was killed
            shutil.rmtree(left, ignore_errors=True)
        with temporary_file(home, prefix=".memex-restore-") as temporary:
            yield temporary


def _prepare(file: Path, temporary: Path) -> BackupContents:
    """Copy a backup to `temporary`, check it and migrate it. The backup itself is only read."""
    if not file.is_file():
        raise MemexError(f"There is no file {file}. Give one that `memex backup` wrote.")
    with file.open("rb") as stream:
        is_sqlite = stream.read(16) == b"SQLite format 3\0"
    foreign = MemexError(
        f"Nothing was restored: {file} is not a backup of memex's knowledge. Give one that "
        "`memex backup` wrote. For an export, use `memex import`."
    )
    if not is_sqlite:
        raise foreign
    try:
        with bad_rows_as_corruption():
            # A plain copy of the state folder may have its latest writes in a log.
            access = "mode=ro" if Path(f"{file}-wal").exists() else "immutable=1"
            with _connect(file, access) as old:
                _copy(old, temporary)
                if file.stat().st_size % old.execute("PRAGMA page_size").fetchone()[0]:
                    raise ValueError  # SQLite fills a last page that is cut short with zeros
            with _connect(temporary) as copy:
                [(format,)] = copy.execute("PRAGMA user_version")
                if not (format > 0 and _names(copy) >= _names_of(format)):
                    raise foreign
                if format > len(schema.MIGRATIONS):
                    raise MemexError(
                        f"Nothing was restored: a newer memex wrote {file} (format {format}; this "
                        f"one reads up to {len(schema.MIGRATIONS)}). Upgrade memex."
                    )
                _verify(copy)
                contents = _contents(copy)
            upgrade.opened(temporary).close()
    except sqlite3.DatabaseError as error:
        if not is_corruption(error):
            raise
        raise MemexError(
            f"Nothing was restored: {file} is damaged or cut short. Copy it again, or use another."
        ) from error
    return contents


def _names(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master")}


def _names_of(format: int) -> set[str]:
    """Return the tables and indexes that a format has. Of a later one, only `acts` is known."""
    if format > len(schema.MIGRATIONS):
        return {"acts"}
    with closing(sqlite3.connect(":memory:")) as blank:
        blank.executescript(";".join(schema.MIGRATIONS[:format]))
        return _names(blank)


def _verify(database: sqlite3.Connection) -> None:
    """Raise an error that `is_corruption` recognises if the database is damaged."""
    with bad_rows_as_corruption():
        if database.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
            raise ValueError
        for table, column in _JSON.items():
            for (data,) in database.execute(f"SELECT CAST({column} AS BLOB) FROM {table}"):
                json.loads(data)


def _contents(database: sqlite3.Connection) -> BackupContents:
    sql = "SELECT (SELECT count(*) FROM projects), count(*) FROM facts"
    return BackupContents(*database.execute(sql).fetchone())


def _is_intact(live: Path) -> bool:
    try:
        if not live.exists():
            return False
        with _connect(live) as database:
            _verify(database)
    except sqlite3.DatabaseError as error:
        # The second comes of a log that outlived its file.
        if is_corruption(error) or error.sqlite_errorcode == sqlite3.SQLITE_IOERR_SHORT_READ:
            return False
        raise
    return True


def _carry_over(live: Path, temporary: sqlite3.Connection) -> None:
    """Keep this machine's settings, so that no withdrawn consent or revoked key comes back."""
    temporary.execute("DELETE FROM settings")
    with _connect(live) as current:
        for table in _THIS_MACHINE:
            rows = current.execute(f"SELECT * FROM {table}").fetchall()
            temporary.executemany(f"REPLACE INTO {table} VALUES (?, ?, ?)", rows)
        if "keys" in _names(current) and (keys := current.execute("SELECT * FROM keys").fetchall()):
            temporary.execute("DELETE FROM keys")
            temporary.executemany("INSERT INTO keys VALUES (?, ?, ?, ?, ?, ?)", keys)


def _overwrite(live: Path, source: sqlite3.Connection, save_replaced: Callable[[], None]) -> None:
    """Copy `source` over the live file. `save_replaced` runs under the lock, so misses no write."""
    is_kept = False

    def after_page(status: int, _left: int, _total: int) -> None:
        nonlocal is_kept
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise MemexError(
                f"Nothing was restored: another process has been writing to {live} for "
                f"{schema.BUSY_TIMEOUT} seconds. Try again when it has finished."
            )
        if not is_kept:
            save_replaced()
            is_kept = True

    with _connect(live) as target:
        target.execute("PRAGMA synchronous = FULL")
        source.backup(target, pages=1, progress=after_page)
        target.execute("PRAGMA wal_checkpoint")


def _copy(source: sqlite3.Connection, file: Path) -> None:
    """Copy a database in one step, so as of one moment, to a single file with no log."""
    with _connect(file) as copy:
        source.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")


def _connect(file: Path, how: str = "mode=rw") -> AbstractContextManager[sqlite3.Connection]:
    """Open a file without creating or migrating it, which a `Database` would do."""
    uri = f"{file.absolute().as_uri()}?{how}"
    return closing(sqlite3.connect(uri, schema.BUSY_TIMEOUT, isolation_level=None, uri=True))
