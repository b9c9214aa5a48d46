"""A damaged database is set aside, and one from a newer memex is left alone."""

import sqlite3
from contextlib import closing

import pytest

from memex_v1.daemon import control


def execute(file, sql):
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute(sql)


def overwrite(file, start):
    data = file.read_bytes()
    file.write_bytes(data[:start] + b"\xa5" * (len(data) - start))


DAMAGE = {
    "its header": lambda file: overwrite(file, 0),
    "its pages": lambda file: overwrite(file, 3 * 4096),
    "a lost table": lambda file: execute(file, "DROP TABLE sights"),
    # SQLite has no checksums, so it notices neither of these.
    "stored content": lambda file: execute(file, "UPDATE content SET data = x'a5a5'"),
    "a snapshot": lambda file: execute(file, "UPDATE sights SET state = substr(state, 9)"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_database_is_set_aside(machine, damage):
    session, bystander = machine.stale_session(), machine.stale_session()
    control.stop(machine.home)
    DAMAGE[damage](machine.home / "guard.db")
    damaged = (machine.home / "guard.db").read_bytes()
    machine.start_daemon()
    control.health(machine.home)

    prompt = machine.payload("UserPromptSubmit", session, prompt="Go on.")
    assert "set aside" in machine.hook(prompt)["systemMessage"]
    (aside,) = machine.home.glob("guard.db.damaged-*[0-9]")
    assert aside.stat().st_size >= len(damaged)
    assert "set aside" in machine.failures()
    for agent in (session, bystander):
        assert "does not know what you read" in machine.notice_of(machine.read(agent, "app.py"))
        assert machine.read(agent, "lib.py") is None
    assert machine.notice_of(machine.hook()).count("memex:") == 1  # a new one has lost nothing
    machine.change_lib()
    assert machine.holds(session)


def test_a_database_of_a_newer_memex_is_refused_and_untouched(machine):
    session, file = machine.stale_session(), machine.home / "guard.db"
    control.stop(machine.home)
    original = file.read_bytes()
    execute(file, "PRAGMA user_version = 1000")
    newer = file.read_bytes()

    assert "newer memex" in machine.first_answer()["systemMessage"]
    assert "Upgrade memex" in machine.told_once()
    assert [(path, path.read_bytes()) for path in machine.home.glob("guard.*")] == [(file, newer)]
    file.write_bytes(original)
    assert machine.holds(session)
