import os

import pytest

from memex_v1.hosts.install.planner import InstallRequest
from memex_v1.hosts.registry import HOSTS
from memex_v1.repo.location import locate
from tests.cli.user import User


class Installer(User):
    """A `User` whose install plans are made and applied in this process."""

    def plan(self, verb, host, everywhere=False, **options):
        request = InstallRequest(self.state, None if everywhere else locate(self.repo), **options)
        return getattr(HOSTS[host], f"plan_{verb}")(request)

    def do(self, *arguments, **options):
        plan = self.plan(*arguments, **options)
        for change in plan.changes:
            change.apply(self.state)
        return plan

    def own_files(self):
        """The files in the user's home, without memex's state folder."""
        found = self.files(self.home).items()
        return {path: file for path, file in found if not path.is_relative_to(self.home / ".local")}


@pytest.fixture
def user(tmp_path, monkeypatch):
    user = Installer(tmp_path.resolve())
    for name in list(os.environ):
        if name.endswith(("_HOME", "_CONFIG_DIR")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(user.home))
    return user
