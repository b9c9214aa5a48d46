from contextlib import closing

import pytest

from memex_v1.knowledge.sqlite import SqliteStore
from memex_v1.repo.location import locate


@pytest.fixture
def store(tmp_path):
    with closing(SqliteStore.open(tmp_path)) as store:
        yield store


@pytest.fixture
def twin(store, tmp_path):
    """What another process sees of `store`."""
    with closing(SqliteStore.open(tmp_path)) as twin:
        yield twin


@pytest.fixture
def project(world, library):
    """The project of the world's repository, or of another folder."""
    return lambda folder=None: library.project(locate(folder or world.repo))
