"""The sketches of committed files, shared by all of memex's processes. Only a cache."""

from __future__ import annotations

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

_FILE = f"sketches-{__version__}-{FORMAT}.db"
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
_DRAFT_BYTES = 3_000_000
_DISK_BYTES = 1_000_000_000


class SummaryCache:
    def __init__(self, home: Path) -> None:
        self.home = home
        try:
            self._database = Database(home / _FILE, [_SCHEMA], busy_timeout=30)
        except sqlite3.DatabaseError as error:
            if not is_corruption(error):
                raise
            discard(home)
            self._database = Database(home / _FILE, [_SCHEMA], busy_timeout=30)
        self._query = self._database.query
        self._recent: Cache[BlobKey, FileSummary] = Cache(
            _MEMORY_BYTES, lambda summary: summary.weight
        )
        self._drafts: Cache[BlobKey, PackedSummary] = Cache(
            _DRAFT_BYTES, lambda p: sum(map(len, p))
        )

    def drawn(self, path: str, source: Source) -> PackedSummary:
        """What was drawn while it was uncommitted need not be drawn again after a commit."""
        return self._drafts.get((path, source.version)) or summarize(path, source)

    def drafted(self, path: str, source: Source) -> PackedSummary:
        """An uncommitted file's stays in this process's memory."""
        return self._drafts.add((path, source.version), self.drawn(path, source))

    def get(self, key: BlobKey) -> FileSummary | None:
        if found := self._recent.get(key):
            return found
        rows = self._query("SELECT links, details FROM sketches WHERE path = ? AND blob = ?", *key)
        return self._recent.add(key, FileSummary(*rows[0])) if rows else None

    def missing(self, keys: Iterable[BlobKey]) -> list[BlobKey]:
        sql = "SELECT 1 FROM sketches WHERE path = ? AND blob = ?"
        return [key for key in keys if not self._query(sql, *key)]

    def add(self, drawn: Iterable[tuple[BlobKey, PackedSummary]]) -> None:
        """Without RETURNING, for which the full-text index would write out each row by itself."""
        each, by_key = self._database.execute_many, dict(drawn)
        with self._database.transaction():
            [(last,)] = self._query("SELECT coalesce(max(key), 0) FROM sketches")
            new = [(id, key, by_key[key]) for id, key in enumerate(self.missing(by_key), last + 1)]
            rows = [(id, *key, packed.links, packed.details) for id, key, packed in new]
            each("INSERT INTO sketches VALUES (?, ?, ?, ?, ?)", rows)
            words = [(id, packed.defined, packed.mentioned) for id, _, packed in new]
            each("INSERT INTO words (rowid, defined, mentioned) VALUES (?, ?, ?)", words)

    def holding(self, sense: WordColumn, words: Collection[str]) -> list[BlobKey]:
        """Of any repository and version, and without regard to case."""
        hits = "SELECT rowid FROM words WHERE words MATCH ?"
        sql = f"SELECT path, blob FROM sketches WHERE key IN ({hits})"
        return self._query(sql, f"{sense}: ({any_of(words)})")

    def covers(self, view: str) -> bool:
        """Whether every file of that view is here, so that `holding` misses none."""
        return bool(self._query("SELECT 1 FROM covered WHERE view = ?", view))

    def cover(self, view: str) -> None:
        self._query("INSERT OR IGNORE INTO covered VALUES (?)", view)

    def trim(self) -> None:
        """Start afresh when it has grown large, and delete what other versions of memex left."""
        discard(self.home, keep=_FILE)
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
