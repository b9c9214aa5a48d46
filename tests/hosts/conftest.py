import pytest

from tests.hosts.price_example import APP, LIB


@pytest.fixture
def shop(world):
    world.start({"lib.py": LIB, "app.py": APP, "sub/notes.txt": "Notes.\n"})
    return world
