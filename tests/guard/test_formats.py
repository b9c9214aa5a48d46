"""What each released format of guard.db holds still counts."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from memex_v1.guard import schema
from memex_v1.guard.history import verdict_log
from memex_v1.repo.database import Database
from tests.support.sessions import Claude
from tests.support.shop import BROKEN, CALL, SHOP


@pytest.mark.parametrize(
    "dump", sorted(Path(__file__).parent.glob("formats/*.sql")), ids=lambda p: p.stem
)
def test_reads_and_holds_outlast_an_upgrade(world, monkeypatch, dump):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_DATE", "2026-01-01T00:00:00Z")
    world.start(SHOP)
    with closing(sqlite3.connect(world.home / schema.FILE)) as database:
        database.executescript(dump.read_text().replace("<root>", str(world.repo)))
    reader = Claude(world, id="reader", source="resume")
    world.put("lib.py", BROKEN)
    assert reader.edit(*CALL).verdict == "hold"
    with closing(Database(world.home / schema.FILE, schema.MIGRATIONS)) as database:
        assert len(verdict_log.latest(database, world.repo, ["hold"], 9)) == 2
        assert (
            sum(daily.times for daily in verdict_log.daily(database) if daily.verdict == "hold")
            == 2
        )
