"""The contract of a store, on Neo4j: here `store` and `second_store` are Neo4j stores."""

from tests.knowledge.test_store import *  # noqa: F403
from tests.knowledge.test_store_search import *  # noqa: F403
from tests.knowledge.test_store_sharing import *  # noqa: F403
from tests.transfer.test_prune import test_a_note_that_is_used_meanwhile_survives  # noqa: F401
