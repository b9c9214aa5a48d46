"""Commands read the guard's database themselves, so they work whether or not a daemon runs."""

import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from memex_v1.guard import schema
from memex_v1.repo.database import Database
from memex_v1.util.errors import MemexError
from memex_v1.util.home import state_folder


@contextmanager
def open_guard_db() -> Iterator[Database]:
    """Where nothing has been recorded yet, nothing is created either."""
    file = state_folder() / schema.FILE
    try:
        with (
            closing(Database(file, schema.MIGRATIONS))
            if file.exists()
            else empty_guard_db() as database
        ):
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


def local_time(when: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(when))
