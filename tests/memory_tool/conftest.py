import pytest

from tests.memory_tool.client import ToolClient
from tests.support.shop import SHOP


@pytest.fixture
def shop(world, monkeypatch):
    monkeypatch.setenv("MEMEX_HOME", str(world.home))
    world.start(SHOP)
    return world


@pytest.fixture
def memory(shop):
    asker = ToolClient(shop)
    yield asker
    asker.backend.close()
