"""Store versions of files and views of worktrees under their hashes."""

import json
import time
import zlib
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import chain
from sys import getsizeof

from memex_v1.code import bloom
from memex_v1.code.source import MISSING, UNREAD, Source
from memex_v1.repo.database import Database, bad_rows_as_corruption
from memex_v1.util.cache import Cache
from memex_v1.util.text import decode

_CACHED_BYTES = 20_000_000
_TABLE = "CREATE TABLE content (key, format, data)"  # for content that has no database
_CHUNK = 32_000  # characters
_IN_CHUNKS = "in chunks"  # the format of a row that lists a real format and the keys of chunks
_OUTLINE_BYTES = 15_000  # about; it is not there yet when a source is weighed


@dataclass(frozen=True)
class View:
    """A whole worktree at one moment: a commit, plus the files that differ and are not ignored."""

    commit: str  # empty before the first commit
    branch: str
    files: Mapping[str, str]  # the versions of the files that may differ from the commit
    submodules: Mapping[str, str] = field(default_factory=dict)  # their commits, by folder
    id: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "id", blake2b(self.dump().encode(), digest_size=8).hexdigest())

    def dump(self) -> str:
        parts = [self.commit, self.branch, self.files]
        return json.dumps([*parts, self.submodules] if self.submodules else parts, sort_keys=True)


NO_VIEW = View("", "", {})  # where git could not say, and nothing may be concluded from it


def unread_source(stamp: object) -> Source:
    """Return the stand-in for a file whose text is not available. It changes when `stamp` does."""
    return Source(UNREAD, f"{stamp}\n")


class ContentStore:
    """Caches sources and views. Those that are kept are stored with the next transaction."""

    def __init__(self, database: Database | None = None) -> None:
        self._database = database or Database(None, [_TABLE])
        self._sources: Cache[str, Source] = Cache(
            _CACHED_BYTES, lambda source: getsizeof(source.text) + _OUTLINE_BYTES
        )
        self._views: Cache[str, View] = Cache(30_000, lambda view: len(view.files) + 20)
        self._versions: Cache[tuple[str, bytes], str] = Cache(3_000)
        self._unsaved: dict[str, Source | View] = {}
        self._saved: dict[str, float] = {}  # when each was last asked for
        self.seen_words = bloom.WordIndex()  # all that anyone has seen at a path, in any version

    def load(self, path: str, data: bytes) -> Source:
        """Return the source of a file's bytes. Equal sources are one object, with one outline."""
        key = (path, blake2b(data, digest_size=16).digest())
        source = self.cached(self._versions.get(key))
        if source is None:
            text = decode(data)
            source = unread_source(key[1].hex()) if text is None else Source.of(path, text)
            self._versions.add(key, source.version)
        return self.share(source)

    def cached(self, version: str | None) -> Source | None:
        return self._sources.get(version) if version else None

    def share(self, source: Source) -> Source:
        """Cache `source`, and return the one object that stands for its version."""
        return self._sources.add(source.version, source)

    def keep(self, item: Source | View) -> str:
        """Queue `item` to be stored, and return its key."""
        key = item.id if isinstance(item, View) else item.version
        if isinstance(item, View):  # cached, as it shares strings that a loaded one would not
            self._views.add(key, item)
        if key and key not in self._saved:
            self._unsaved[key] = item
        self._saved[key] = time.time()
        return key

    def keep_table(self, table: Mapping[str, str]) -> str:
        """Queue a table of strings to be stored, in the form of a view, and return its key."""
        return self.keep(View("", "table", table))

    def table(self, key: str) -> Mapping[str, str]:
        return self.view(key).files

    def forget(self) -> None:
        """Empty the queue of `keep`, in a process that stores nothing."""
        self._unsaved.clear()
        self._saved.clear()

    def source(self, version: str) -> Source:
        """Return a source by its version. One that was never kept, or was collected, is unread."""
        found = (self.cached(version) or self._unsaved.get(version)) if version else MISSING
        if isinstance(found, Source):
            return found
        for format, data in self._select(version):
            return self.share(Source(format, data))
        lost = unread_source(version)
        lost.version = version
        return lost

    def view(self, id: str) -> View:
        found = self._views.get(id) or self._unsaved.get(id)
        if isinstance(found, View):
            return found
        stored = (View(*json.loads(data)) for _, data in self._select(id))
        return self._views.add(id, next(stored, NO_VIEW))

    @bad_rows_as_corruption()
    def _select(self, key: str) -> list[tuple[str, str]]:
        rows = self._database.query("SELECT format, data FROM content WHERE key = ?", key)
        found = [(format, zlib.decompress(data).decode()) for format, data in rows]
        for format, text in found:
            if format == _IN_CHUNKS:
                format, *keys = text.split()
                chunks = [self._select(each) for each in keys]
                return [(format, "".join(chunk[0][1] for chunk in chunks))] if all(chunks) else []
        return found

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Open a transaction that first stores the queued items, which its rows may refer to."""
        items = self._unsaved.copy()
        rows = [row for key, item in items.items() for row in self._rows_of(key, item)]
        with self._database.transaction():
            for row in rows:
                self._database.query("INSERT OR IGNORE INTO content VALUES (?, ?, ?)", *row)
            yield
        for key in items:
            self._unsaved.pop(key, None)

    def _rows_of(self, key: str, item: Source | View) -> Iterator[tuple[str, str, bytes]]:
        """Yield an item's rows. A long text is cut up, so a file that grows costs only its end."""
        if isinstance(item, View):
            yield key, "view", _packed(item.dump())
        elif len(item.text) <= 2 * _CHUNK:
            yield key, item.format, _packed(item.text)
        else:
            chunks = [item.text[at : at + _CHUNK] for at in range(0, len(item.text), _CHUNK)]
            keys = [Source("chunk", chunk).version for chunk in chunks]
            self._saved |= dict.fromkeys(keys, time.time())
            for each, chunk in zip(keys, chunks, strict=True):
                if not self._database.query("SELECT 1 FROM content WHERE key = ?", each):
                    yield each, "chunk", _packed(chunk)
            yield key, _IN_CHUNKS, _packed(" ".join([item.format, *keys]))

    def collect(self, wanted: Set[str], since: float) -> None:
        """Delete all but `wanted`, the files of its views, and what was kept after `since`."""
        stored = self._database.query("SELECT key, format FROM content")
        ids = [key for key, format in stored if format == "view" and key in wanted]
        unsaved = [item for item in self._unsaved.copy().values() if isinstance(item, View)]
        views = chain(map(self.view, ids), unsaved)
        alive = {*wanted, *(version for view in views for version in view.files.values())}
        sql = "SELECT key, data FROM content WHERE format = ?"
        for key, data in self._database.query(sql, _IN_CHUNKS):
            if key in alive or self._saved.get(key, 0) >= since:
                alive.update(zlib.decompress(data).decode().split())
        for key, _ in stored:
            if key not in alive and self._saved.get(key, 0) < since:
                self._saved.pop(key, None)
                self._database.query("DELETE FROM content WHERE key = ?", key)


def _packed(text: str) -> bytes:
    return zlib.compress(text.encode(errors="replace"), 1)
