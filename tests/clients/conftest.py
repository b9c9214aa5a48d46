import shutil
from contextlib import closing

import pytest

from tests.clients.claude import Claude
from tests.clients.codex import Codex
from tests.clients.gemini import Gemini
from tests.clients.project import CHECKOUT, Project
from tests.hosts.price_example import APP, LIB


@pytest.fixture
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("project"))
    project.commit({"lib.py": LIB, "app.py": APP})
    yield project
    project.memex("stop")


@pytest.fixture(params=[Claude, Codex, Gemini], ids=lambda host: host.name)
def host(request):
    return request.param


@pytest.fixture
def bare_client(host, project):
    with closing(host(project)) as client:
        yield client


@pytest.fixture
def client(bare_client, project):
    project.memex("install", bare_client.name)
    return bare_client


@pytest.fixture
def plugin(tmp_path):
    """The checkout as a plugin. Clients copy a plugin whole, so all else is left out."""
    for folder in (".claude-plugin", "hooks", "skills"):
        shutil.copytree(CHECKOUT / folder, tmp_path / folder)
    return tmp_path
