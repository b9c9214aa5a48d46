from contextlib import ExitStack, closing

import pytest

from memex_v1.knowledge.storage.neo4j.store import Neo4jStore
from tests.neo4j.launcher import Neo4j


@pytest.fixture(scope="session")
def _launched(tmp_path_factory):
    with closing(Neo4j(tmp_path_factory.mktemp("neo4j"), is_brief=True).start()) as neo4j:
        yield neo4j


@pytest.fixture
def neo4j(_launched):
    """A running Neo4j, empty but for memex's schema. A test may leave it killed or frozen."""
    _launched.thaw()
    if _launched.process.poll() is not None:
        _launched.start()
    _launched.empty()
    return _launched


@pytest.fixture
def new_neo4j_store(neo4j):
    """Each call opens a store of its own on the one database, as another server would."""
    with ExitStack() as stack:
        yield lambda store_config=neo4j.store_config: stack.enter_context(
            closing(Neo4jStore(store_config))
        )


@pytest.fixture
def store(new_neo4j_store):
    return new_neo4j_store()


@pytest.fixture
def second_store(new_neo4j_store):
    """A second connection to the database of `store`, as another process would have."""
    return new_neo4j_store()
