from contextlib import closing

import pytest

from memex_v1.hosts.denied_paths import denied_in
from memex_v1.knowledge.background.jobs import refresh
from memex_v1.knowledge.llm import commit_summary
from memex_v1.knowledge.llm.consent import Consent
from memex_v1.knowledge.llm.distiller import Distiller
from memex_v1.knowledge.llm.providers import PROVIDER_DEFAULTS, Provider
from memex_v1.knowledge.model.fact import FactOrigin
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.repo.location import locate
from tests.cli.conftest import command, memex  # noqa: F401
from tests.llm.mock import KEY, Mock


@pytest.fixture(autouse=True)
def _no_real_keys_and_a_long_timeout(monkeypatch):
    for variable in (name for usual in PROVIDER_DEFAULTS.values() for name in usual.variables):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(commit_summary, "REQUEST_TIMEOUT", 120)


@pytest.fixture
def mock():
    with closing(Mock()) as mock:
        yield mock


class Shop:
    """A repository whose first commit is too trivial to distil."""

    def __init__(self, world, manager, mock):
        self.world, self.manager, self.mock = world, manager, mock
        world.start({})
        self.location = locate(world.repo)
        self.id = self.view().project
        self._commits = 0

    def commit(self, message, files=None, says=()):
        self._commits += 1
        for name, text in (files or {f"part{self._commits}.py": "def f():\n    pass\n"}).items():
            self.world.put(name, text)
        self.world.put("../message", message)
        self.world.run("git add -A && git commit -qF ../message")
        self.mock.says[message.partition("\n")[0]] = says

    def view(self):
        return refresh(self.manager, self.location)

    def distiller(self):
        self.view()
        return closing(Distiller(self.manager, self.id, self.location, denied_in))

    def opt_in(self):
        """Turns distilling on, with Gemini, whose SDK is the quicker to import."""
        with self.distiller() as distiller:
            distiller.opt_in(Consent.to(Provider.GEMINI, base_url=self.mock.url), KEY)

    def distil(self):
        """Distils the waiting commits, and returns how many are left."""
        with self.distiller() as distiller:
            distiller.run_now()
            return len(distiller.waiting())

    def run_due(self):
        with self.distiller() as distiller:
            return distiller.run_due(lambda _: None)

    def facts(self):
        return self.view().facts(FactFilter(origins=[FactOrigin.MODEL]))

    def decisions(self):
        return sorted(fact.text for fact in self.facts())


@pytest.fixture
def shop(world, manager, mock):
    return Shop(world, manager, mock)
