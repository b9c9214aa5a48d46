"""A small project, and the proof that the guard still works in it."""

from pathlib import Path

import pytest

from tests.support.sessions import Claude

LIB = "def price(item):\n    return 1\n"
APP = "from lib import price\n\n\ndef total(item):\n    return price(item)\n"


class Shop:
    """A project in which `app.py` uses `lib.py`."""

    def __init__(self, world, host):
        self.world, self.host = world, host
        self.files = {"lib.py": LIB, "app.py": APP}

    def start(self, more=()):
        self.world.start(self.files | dict(more))

    def put(self, folder="."):
        for name, text in self.files.items():
            self.world.put(f"{folder}/{name}", text)

    def session(self, folder="."):
        return self.host(self.world, cwd=self.world.repo / folder)

    def hold(self, session, folder="."):
        """Checks that a fresh edit passes and that a stale one is held once. Returns the hold."""
        lib, app = (Path(folder, name) for name in self.files)
        session.read(lib)
        session.read(app)
        assert session.edit(app, "return price", "return 2 * price").verdict == "pass"
        self.world.put(session.cwd / lib, LIB.replace("(item)", "(item, currency)"))
        held = session.edit(app, "2 * price", "3 * price")
        assert held.verdict == "hold" and "+ def price(item, currency):" in held.notice
        assert session.edit(app, "2 * price", "3 * price").verdict == "pass"
        self.world.service.idle()
        assert self.world.failures == []
        return held


@pytest.fixture
def shop(request, world):
    """A `Shop` that is not yet committed. An indirect parameter names the host."""
    return Shop(world, getattr(request, "param", Claude))
