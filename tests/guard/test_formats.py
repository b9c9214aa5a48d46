"""What each released format of guard.db holds still counts."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from memex_v1.guard import schema
from memex_v1.guard.history import verdict_log
from memex_v1.repo.database import Database
from tests.support.command import run_memex
from tests.support.sessions import Claude
from tests.support.shop import BROKEN, CALL, SHOP


@pytest.fixture(
    autouse=True, params=sorted(Path(__file__).parent.glob("formats/*.sql")), ids=lambda p: p.stem
)
def _old_database(request, world, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_DATE", "2026-01-01T00:00:00Z")
    world.start(SHOP)
    with closing(sqlite3.connect(world.home / schema.FILE)) as database:
        database.executescript(request.param.read_text().replace("<root>", str(world.repo)))


def test_reads_and_holds_outlast_an_upgrade(world):
    reader = Claude(world, id="reader", source="resume")
    world.put("lib.py", BROKEN)
    assert reader.edit(*CALL).verdict == "hold"
    with closing(Database(world.home / schema.FILE, schema.MIGRATIONS)) as database:
        assert len(verdict_log.latest(database, world.repo, ["hold"], 9)) == 2
        assert (
            sum(daily.times for daily in verdict_log.daily(database) if daily.verdict == "hold")
            == 2
        )


def test_copies_outlast_an_upgrade(world):
    def recover(*arguments):
        env = os.environ | {"MEMEX_HOME": str(world.home)}
        done = run_memex("v1", "recover", *arguments, cwd=world.repo, env=env, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    listing = recover()
    assert "before git clean by Claude Code session tidy" in listing
    assert [line for line in listing.splitlines() if line.startswith("  #")] == [
        "  #1  empty.txt (0 bytes)",
        "  #2  local.py (30 bytes, without its secrets)",
        "  #3  run.sh (13 bytes)",
    ]
    recover(1)
    assert "fill in each [hidden]" in recover(2)
    assert "[hidden]" not in recover(3)
    assert world.text("empty.txt") == ""
    assert world.text("local.py") == 'password = "[hidden]"\nFEE = 1\n'
    assert (world.repo / "run.sh").read_bytes() == b"\xef\xbb\xbfecho one\r\n"
    assert os.access(world.repo / "run.sh", os.X_OK)
    assert not os.access(world.repo / "local.py", os.X_OK)
