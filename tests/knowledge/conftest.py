from contextlib import closing

import pytest

from memex_v1.knowledge.storage.sqlite.store import SqliteStore
from memex_v1.repo.location import locate


@pytest.fixture
def store(tmp_path):
    with closing(SqliteStore.open(tmp_path)) as store:
        yield store


@pytest.fixture
def second_store(store, tmp_path):
    """A second connection to the database of `store`, as another process would have."""
    with closing(SqliteStore.open(tmp_path)) as second_store:
        yield second_store


@pytest.fixture
def project(world, manager):
    """The project of the world's repository, or of another folder."""
    return lambda folder=None: manager.project(locate(folder or world.repo))
