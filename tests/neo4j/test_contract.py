"""The contract of a store, on Neo4j: here the fixture `store` is one of those."""

from tests.knowledge.test_store import *  # noqa: F403
