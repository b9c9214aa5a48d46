"""Open the guard's database directly, so that commands work whether or not a daemon runs."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from memex_v1.guard import schema
from memex_v1.repo.database import Database
from memex_v1.util.errors import MemexError
from memex_v1.util.home import state_folder


@contextmanager
def open_guard_db() -> Iterator[Database]:
    """Open guard.db, or an empty stand-in if there is none, so that reading creates nothing."""
    file = state_folder() / schema.FILE
    try:
        opened = closing(Database(file, schema.MIGRATIONS)) if file.exists() else empty_guard_db()
        with opened as database:
            yield database
    except sqlite3.DatabaseError as error:
        raise MemexError(
            f"{file} cannot be used ({error}). Run `memex v1 doctor`, which sets a damaged "
            "database aside."
        ) from error


@contextmanager
def empty_guard_db() -> Iterator[Database]:
    with (
        tempfile.TemporaryDirectory(prefix="memex-") as folder,
        closing(Database(Path(folder, schema.FILE), schema.MIGRATIONS)) as database,
    ):
        yield database
