"""`SummaryCache`: the summaries of committed files, shared by all of memex's processes."""

import sqlite3
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal

from memex_v1 import __version__
from memex_v1.code.source import Source
from memex_v1.knowledge.graph.summary import FORMAT, FileSummary, PackedSummary, summarize
from memex_v1.knowledge.storage.sqlite.base import any_of
from memex_v1.repo.database import Database, is_corruption
from memex_v1.util.cache import Cache

BlobKey = tuple[str, str]  # a path and a blob
WordColumn = Literal["defined", "mentioned"]

_PACKING = 2  # raise this when summaries are pickled otherwise; unlike FORMAT, it spares the graphs
_FILE = f"sketches-{__version__}-{FORMAT}.{_PACKING}.db"
_SCHEMA = """
    CREATE TABLE sketches (
        key INTEGER PRIMARY KEY, path TEXT, blob TEXT, links BLOB, details BLOB, UNIQUE (path, blob)
    );
    CREATE VIRTUAL TABLE words USING fts5(
        defined, mentioned, content='', detail=column, tokenize="ascii tokenchars '_'"
    );
    CREATE TABLE covered (view TEXT PRIMARY KEY)
"""
_MEMORY_BYTES = 25_000_000
_DIRTY_BYTES = 3_000_000  # of memory, for uncommitted files
_DISK_BYTES = 1_000_000_000


class SummaryCache:
    def __init__(self, home: Path) -> None:
        self.home = home
        discard(home, keep=_FILE)  # what an earlier memex cached may hold values
        try:
            self._database = Database(home / _FILE, [_SCHEMA], busy_timeout=30)
        except sqlite3.DatabaseError as error:
            if not is_corruption(error):
                raise
            discard(home)
            self._database = Database(home / _FILE, [_SCHEMA], busy_timeout=30)
        self._query = self._database.query
        self._recent = Cache[BlobKey, FileSummary](_MEMORY_BYTES, lambda summary: summary.weight)
        self._uncommitted = Cache[BlobKey, PackedSummary](_DIRTY_BYTES, lambda p: sum(map(len, p)))

    def of_source(self, path: str, source: Source) -> PackedSummary:
        """Summarize a source, unless that was done while it was uncommitted."""
        return self._uncommitted.get((path, source.version)) or summarize(path, source)

    def of_uncommitted(self, path: str, source: Source) -> PackedSummary:
        """Summarize an uncommitted file, and keep the result in this process's memory alone."""
        return self._uncommitted.add((path, source.version), self.of_source(path, source))

    def get(self, key: BlobKey) -> FileSummary | None:
        if found := self._recent.get(key):
            return found
        rows = self._query("SELECT links, details FROM sketches WHERE path = ? AND blob = ?", *key)
        return self._recent.add(key, FileSummary(*rows[0])) if rows else None

    def missing(self, keys: Iterable[BlobKey]) -> list[BlobKey]:
        sql = "SELECT 1 FROM sketches WHERE path = ? AND blob = ?"
        return [key for key in keys if not self._query(sql, *key)]

    def add(self, summaries: Iterable[tuple[BlobKey, PackedSummary]]) -> None:
        """Store summaries. RETURNING would make the full-text index write each row by itself."""
        execute_many, by_key = self._database.execute_many, dict(summaries)
        with self._database.transaction():
            [(last,)] = self._query("SELECT coalesce(max(key), 0) FROM sketches")
            new = [(id, key, by_key[key]) for id, key in enumerate(self.missing(by_key), last + 1)]
            rows = [(id, *key, packed.links, packed.details) for id, key, packed in new]
            execute_many("INSERT INTO sketches VALUES (?, ?, ?, ?, ?)", rows)
            words = [(id, packed.defined, packed.mentioned) for id, _, packed in new]
            execute_many("INSERT INTO words (rowid, defined, mentioned) VALUES (?, ?, ?)", words)

    def files_with(self, column: WordColumn, words: Collection[str]) -> list[BlobKey]:
        """Return the files, of any repository and version, that have any word, in any case."""
        hits = "SELECT rowid FROM words WHERE words MATCH ?"
        sql = f"SELECT path, blob FROM sketches WHERE key IN ({hits})"
        return self._query(sql, f"{column}: ({any_of(words)})")

    def covers(self, view: str) -> bool:
        """Whether every file of a view is here, so that `files_with` misses none."""
        return bool(self._query("SELECT 1 FROM covered WHERE view = ?", view))

    def cover(self, view: str) -> None:
        self._query("INSERT OR IGNORE INTO covered VALUES (?)", view)

    def trim(self) -> None:
        """Empty the cache if it has grown large."""
        if self._database.shrink() > _DISK_BYTES:
            self.clear()

    def clear(self) -> None:
        with self._database.transaction():
            self._query("DELETE FROM covered")
            self._query("DELETE FROM sketches")
            self._query("INSERT INTO words (words) VALUES ('delete-all')")
        self._database.shrink()

    def close(self) -> None:
        self._database.close()


def discard(home: Path, keep: str = "\0") -> None:
    for file in home.glob("sketches-*.db*"):
        if not file.name.startswith(keep):
            file.unlink(missing_ok=True)
