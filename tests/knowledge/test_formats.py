"""What each released format of knowledge.db holds still counts."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from memex_v1.knowledge.facts.recording import FactRecorder
from memex_v1.knowledge.model.fact import FactKind, FactOrigin
from memex_v1.knowledge.notes import writing
from memex_v1.knowledge.notes.drafts import NoteDraft
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.storage.api_keys import ApiKey, KeyRole
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.knowledge.storage.sqlite import backups, schema
from memex_v1.knowledge.storage.sqlite.store import SqliteStore
from memex_v1.repo.location import locate
from tests.support.mcp_client import ids

FORMATS = Path(__file__).with_name("formats")
SHOP = "example.com/acme/shop"
FLOATS, CENTS, TAX = "d-bd6904cdf3", "d-bb9ec84a83", "d-60a37d6c43"
DISCOUNTS, REFUNDS, BOOKS = "p-89e12c039a", "p-7ebfd7cc05", "p-9e6729c957"
FIRST_DAY = "2026-01-01T12:00:00Z"


@pytest.fixture(params=sorted(FORMATS.glob("*.sql")), ids=lambda dump: dump.stem)
def old(world, request):
    for number in "123":
        world.run(f"sh '{FORMATS}/shop.sh' {number}")
    with closing(sqlite3.connect(file := world.home / schema.FILE)) as database:
        database.executescript(request.param.read_text().replace("<root>", str(world.repo)))
    return file


def test_every_row_outlasts_an_upgrade(world, old):
    with closing(sqlite3.connect(old)) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        # The search indexes are made again, and so are the terms of nodes, which held values.
        names = [name for (name,) in tables if "_terms_" not in name and "node_" not in name]
        reads = {name: database.execute(f"SELECT * FROM {name}") for name in names}
        columns = "key, path, name, kind, version, signature, valid_from, valid_to, recorded_to"
        reads["nodes"] = database.execute(f"SELECT {columns} FROM nodes")
        before = {
            f"SELECT {', '.join(c[0] for c in read.description)} FROM {name}": set(read)
            for name, read in reads.items()
        }
    with closing(SqliteStore.open(world.home)) as store:
        assert store.query("PRAGMA user_version") == [(len(schema.MIGRATIONS),)]
        assert store.query("PRAGMA integrity_check") == [("ok",)]
        assert {sql: set(store.query(sql)) for sql in before} == before
        assert (len(store.steps(SHOP)), sum(day.calls for day in store.usage(SHOP))) == (3, 7)


def test_the_answers_are_the_same(old, tools):
    assert ids(tools.get_recent_decisions(days=99_999)) == [CENTS, TAX]
    assert ids(tools.get_open_problems()) == [REFUNDS, BOOKS]
    assert ids(tools.search_context(query="cents")) == [CENTS]
    now = tools.get_symbol_context(symbol_name="price")
    assert f"corroborated 1 time, supersedes {FLOATS}" in now and "app.py" not in now
    assert "app.py" in tools.get_symbol_context(symbol_name="price", as_of="HEAD~1")
    then = tools.get_symbol_context(symbol_name="price", known_at=FIRST_DAY)
    assert ids(then) == [FLOATS] and "app.py" in then
    assert ids(tools.get_open_problems(known_at=FIRST_DAY)) == [DISCOUNTS]


def test_notes_can_be_added(world, old):
    with closing(ProjectManager(world.home)) as manager:
        recorder = FactRecorder(
            manager.project(locate(world.repo)).view(), "Ann", FactOrigin.PERSON
        )
        draft = NoteDraft(text="The supplier rounds half cents down on invoices", tags=["money"])
        note = writing.store(recorder, draft).note
        assert manager.local.ids(SHOP, FactFilter(kind=FactKind.NOTE, tag="money")) == [note.id]
        assert {*manager.local.ids(SHOP, FactFilter(terms=note.terms))} >= {note.id, CENTS}


def test_keys_can_be_added(world, old):
    key = ApiKey("ann", KeyRole.ADMIN, (SHOP,), "digest", 1)
    with closing(SqliteStore.open(world.home)) as store:
        assert store.add_key(key) and store.keys() == [key]


def test_a_backup_of_it_is_restored_in_the_present_format(old, tmp_path):
    before, home = old.read_bytes(), tmp_path / "other"
    with closing(sqlite3.connect(old)) as database:
        [(notes,)] = database.execute("SELECT count(*) FROM facts WHERE kind = 'note'")
    assert backups.restore(home, old) == ((1, 6 + notes), [])
    assert old.read_bytes() == before
    with closing(SqliteStore.open(home)) as store:
        assert store.tally(SHOP, FactFilter(), "importance") == {"3": 4} | (
            {"4": 1} if notes else {}
        )
