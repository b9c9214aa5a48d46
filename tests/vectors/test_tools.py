"""Through a real MCP client. The server is running when the model is chosen."""

from functools import partial

import pytest

from memex_v1.knowledge.vectors.config import VectorConfig
from tests.support.mcp_client import ids
from tests.vectors.samples import ASKED, DISK, LOGIN, MONEY, PARAPHRASES


@pytest.fixture(autouse=True)
def _started(world):
    world.start({"shop.py": "def ship(order):\n    return order\n"})


@pytest.fixture
def choose(tools, manager, default_model):
    return partial(manager.semantic.configs.save, VectorConfig.local(str(default_model)))


def test_a_search_goes_by_meaning_while_vectors_are_on(tools, manager, choose):
    choose()
    notes = {text: tools.note(text) for text in (MONEY, LOGIN, DISK)}
    for text, question in ASKED.items():
        assert ids(tools.memory_search(query=question)) == [notes[text]]
        assert notes[text] in ids(tools.search_context(query=question))
    manager.semantic.configs.delete()
    assert ids(tools.memory_search(query=ASKED[MONEY])) == []
    assert ids(tools.memory_search(query="invoice")) == [notes[MONEY]]


def test_the_best_by_meaning_is_not_buried_by_a_common_word(tools, choose):
    choose()
    right = tools.note(MONEY)
    for place in ("parser", "router", "mailer", "uploader", "scheduler", "linter"):
        tools.note(f"The {place} logs its errors to a file of its own.", force=True)
    assert right in ids(tools.memory_search(query=ASKED[MONEY], top_k=5))


def test_filters_updates_and_deletions_count_at_once(tools, choose):
    choose()
    id, found = tools.note(MONEY, area="billing"), lambda **given: ids(tools.memory_search(**given))
    assert found(query=ASKED[MONEY], area="billing") == [id]
    assert found(query=ASKED[MONEY], area="accounts") == []
    tools.memory_update(point_id=id, content=LOGIN)
    assert (found(query=ASKED[MONEY]), found(query=ASKED[LOGIN])) == ([], [id])
    tools.memory_delete(point_id=id)
    assert found(query=ASKED[LOGIN]) == []


@pytest.mark.parametrize(
    ("tool", "field"), [("memory_store", "content"), ("record_decision", "text")]
)
def test_a_paraphrase_is_a_repeat_by_its_meaning_alone(tools, manager, choose, tool, field):
    def write(text):
        return ids(getattr(tools, tool)(**{field: text}))

    choose()
    [first] = write(PARAPHRASES[0])
    assert write(PARAPHRASES[1]) == [first]
    manager.semantic.configs.delete()
    assert write(PARAPHRASES[1])[0] != first


def test_a_server_that_fails_leaves_the_keywords_and_says_why(tools, manager, server):
    manager.semantic.configs.save(VectorConfig.endpoint(server.url, "mini"))
    server.reply = lambda texts: (503, {})
    id = tools.note(MONEY)
    answer = tools.memory_search(query="invoice totals")
    assert ids(answer) == [id] and "HTTP 503" in answer
