from contextlib import closing

import pytest

from memex_v1.hosts.closed import denied_in
from memex_v1.knowledge.facts.model import Origin
from memex_v1.knowledge.models import narration
from memex_v1.knowledge.models.consent import Consent
from memex_v1.knowledge.models.distiller import Distiller
from memex_v1.knowledge.models.providers import USUAL, Provider
from memex_v1.knowledge.store import Wanted
from memex_v1.knowledge.upkeep import tend
from memex_v1.repo.location import locate
from tests.cli.conftest import command, memex  # noqa: F401
from tests.models.mock import KEY, Mock


@pytest.fixture(autouse=True)
def _no_real_key_and_no_hurry(monkeypatch):
    for variable in (name for usual in USUAL.values() for name in usual.variables):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(narration, "SECONDS", 120)


@pytest.fixture
def mock():
    with closing(Mock()) as mock:
        yield mock


class Shop:
    """A repository whose first commit is too trivial to distil."""

    def __init__(self, world, library, mock):
        self.world, self.library, self.mock = world, library, mock
        world.start({})
        self.location = locate(world.repo)
        self.id = self.outlook().project
        self._commits = 0

    def commit(self, message, files=None, says=()):
        self._commits += 1
        for name, text in (files or {f"part{self._commits}.py": "def f():\n    pass\n"}).items():
            self.world.put(name, text)
        self.world.put("../message", message)
        self.world.run("git add -A && git commit -qF ../message")
        self.mock.says[message.partition("\n")[0]] = says

    def outlook(self):
        return tend(self.library, self.location)

    def distiller(self):
        self.outlook()
        return closing(Distiller(self.library, self.id, self.location, denied_in))

    def opt_in(self):
        """Gemini's SDK is the quicker to import."""
        with self.distiller() as distiller:
            distiller.begin(Consent.to(Provider.GEMINI, base_url=self.mock.url), KEY)

    def distil(self):
        """How many commits are left."""
        with self.distiller() as distiller:
            distiller.run_now()
            return len(distiller.waiting())

    def run_due(self):
        with self.distiller() as distiller:
            return distiller.run_due(lambda _: None)

    def facts(self):
        return self.outlook().facts(Wanted(origins=[Origin.MODEL]))

    def decisions(self):
        return sorted(fact.text for fact in self.facts())


@pytest.fixture
def shop(world, library, mock):
    return Shop(world, library, mock)
