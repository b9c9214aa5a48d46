"""The state folder stays bounded, and collection takes nothing that an agent still needs."""

import random
import sqlite3
import time
from contextlib import closing

import pytest

from memex_v1.util import limits

DAY = 86_400


@pytest.fixture
def later(world, monkeypatch):
    """Moves the clock on by some days, in a daemon that starts then and has an idle moment."""
    real, offset = time.time, [0.0]
    monkeypatch.setattr(time, "time", lambda: real() + offset[0])

    def wait(days, session):
        offset[0] += days * DAY
        world.restart()
        session.prompt()
        offset[0] += 3600
        world.service.idle()

    return wait


def count(world, table):
    with closing(sqlite3.connect(world.home / "guard.db")) as database:
        return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def size(world):
    world.restart()
    return sum(path.stat().st_size for path in world.home.iterdir())


def read_much(world, shop):
    session, noise = shop.session(), random.Random(1)
    for _ in range(10):
        world.put("notes", noise.randbytes(30_000).hex("\n", 50))
        session.read("notes")
    session.write("notes", "")


def test_agents_long_gone_are_forgotten_with_their_content(world, shop, later):
    shop.start()
    staying = shop.session()
    read_much(world, shop)
    assert size(world) > 300_000
    later(limits.KEPT_DAYS - 1, staying)
    staying.read("app.py")
    assert (count(world, "agents"), count(world, "verdicts")) == (2, 1)
    later(2, staying)
    assert (count(world, "agents"), count(world, "verdicts")) == (1, 0)
    assert size(world) < 100_000
    shop.hold(staying)


def test_above_the_size_limit_they_are_forgotten_sooner(world, shop, later, monkeypatch):
    monkeypatch.setattr(limits, "STATE_BYTES", 100_000)
    shop.start()
    staying = shop.session()
    read_much(world, shop)
    later(2, staying)
    assert size(world) < 100_000
    shop.hold(staying)


def test_what_was_never_committed_is_kept_for_an_agent_that_met_it(world, shop, later):
    shop.start()
    world.put("lib.py", "def price(item, uncommitted):\n    return 1\n")
    session = shop.session()
    session.read("app.py")  # only a use: the definition is in the view alone
    session.prompt()
    world.put("lib.py", "def price(item, uncommitted, currency):\n    return 1\n")
    later(limits.KEPT_DAYS - 1, shop.session())
    world.restart()
    held = session.edit("app.py", "return price", "return 2 * price")
    assert "- def price(item, uncommitted):" in held.notice


def test_the_log_of_verdicts_is_bounded(world, shop, later, monkeypatch):
    monkeypatch.setattr(limits, "KEPT_VERDICTS", 3)
    shop.start()
    session = shop.session()
    for number in range(6):
        session.write("notes", f"{number}\n")
    later(0, session)
    assert count(world, "verdicts") == 3
