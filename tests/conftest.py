import gc
import os
import signal
import tempfile
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from memex_v1.knowledge.projects.manager import ProjectManager
from tests.support.sessions import World

_numbers = count(1)


def pytest_addoption(parser):
    parser.addoption("--mutants", type=int, default=25, help="damaged files for each language")
    parser.addoption("--mutant-seed", type=int, default=0, help="chooses those files")


def pytest_configure():
    gc.set_threshold(50_000)  # at the default, a third of collecting the tests is spent on garbage
    # A shell's background job ignores SIGINT, and so would the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    gc.freeze()  # the modules and tests live to the end, so no later collection need walk them


@pytest.fixture(autouse=True)
def _ignore_the_developers_neo4j(monkeypatch):
    for name in [name for name in os.environ if name.startswith("NEO4J_")]:
        monkeypatch.delenv(name)


@pytest.fixture(autouse=True, scope="session")
def _keep_failed_parses_from_the_developers_state(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("state")
        patch.setattr("memex_v1.util.unparsed.state_folder", lambda: folder)
        yield


@pytest.fixture
def tmp_path(tmp_path):
    """pytest's folder, under a path that no other test has had.

    pytest deletes the folder of a test that passed and then reuses its name, but servers and caches
    that outlive a test know a project by its path.
    """
    (folder := tmp_path / str(next(_numbers))).mkdir()
    return folder


@pytest.fixture
def disk_path():
    """A temporary folder on disk. `make test` keeps `tmp_path` in memory, under /dev."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        yield Path(folder)


@pytest.fixture
def world(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    world = World(tmp_path)
    yield world
    world.service.close()


@pytest.fixture
def tools(world):
    """The MCP tools, on the world's repository and state."""
    from tests.support.mcp_client import Tools  # the SDK takes a second to import

    tools = Tools(world.home, world.repo)
    yield tools
    tools.close()


@pytest.fixture
def manager(world):
    with closing(ProjectManager(world.home, watch=True)) as manager:
        yield manager
