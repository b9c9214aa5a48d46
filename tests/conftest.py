import os
from contextlib import closing

import pytest

from memex_v1.knowledge.projects.manager import ProjectManager
from tests.support.sessions import World


@pytest.fixture(autouse=True)
def no_store_of_the_developer(monkeypatch):
    for name in [name for name in os.environ if name.startswith("NEO4J_")]:
        monkeypatch.delenv(name)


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
