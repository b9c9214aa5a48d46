"""Stored versions of long files."""

from contextlib import closing

import pytest

from memex_v1.code.source import TEXT, UNREAD, Source
from memex_v1.guard import schema
from memex_v1.repo.content import ContentStore
from memex_v1.repo.database import Database


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path / schema.FILE, schema.MIGRATIONS)) as opened:
        yield opened


def log(lines):
    return Source(TEXT, "".join(f"{n * 7919 % 10007} é request {n**3}\n" for n in range(lines)))


def stored_bytes(database, source):
    content = ContentStore(database)
    content.keep(source)
    with content.transaction():
        return database.query("SELECT sum(length(data)) FROM content")[0][0]


def test_a_file_that_grows_costs_only_its_end(database):
    first = stored_bytes(database, log(50_000))
    assert stored_bytes(database, log(50_010)) < first * 1.05
    for source in (log(50_000), log(50_010)):
        assert ContentStore(database).source(source.version).text == source.text


def test_chunks_stay_as_long_as_a_version_needs_them(database):
    old, new = log(20_000), log(30_000)
    stored_bytes(database, old), stored_bytes(database, new)
    ContentStore(database).collect({new.version}, since=1)
    assert ContentStore(database).source(new.version).text == new.text
    assert ContentStore(database).source(old.version).format == UNREAD
    ContentStore(database).collect(set(), since=1)
    assert database.query("SELECT count(*) FROM content") == [(0,)]


def test_a_long_text_is_masked_as_a_short_one_is():
    key = "-----BEGIN PRIVATE KEY-----\n" + "bWFkZSB1cA==\n" * 40 + "-----END PRIVATE KEY-----\n"
    piece = f"{key}password=made-up-value\ntotal_tokens=3\n"
    assert Source.of("app.log", piece * 1_000).text == Source.of("app.log", piece).text * 1_000
