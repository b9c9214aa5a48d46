import pytest

from tests.support.sessions import World


@pytest.fixture
def world(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    world = World(tmp_path)
    yield world
    world.service.close()
