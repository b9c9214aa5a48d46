"""What differs from SQLite: several models at once, and an index for a large project."""

from contextlib import closing
from types import SimpleNamespace

import pytest

from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.storage.neo4j import vectors
from memex_v1.knowledge.storage.neo4j.index_keys import key
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.knowledge.vectors.config import VectorConfig
from tests.knowledge import test_store_search as contract
from tests.knowledge.test_store_search import embed, heading, nearest


def test_one_teammates_model_does_not_oust_anothers(store, second_store):
    embed(store, "p", [10, 20])
    second_store.put_vectors("p", "theirs", {"d-20": ("their digest", heading(0))})
    assert nearest(store) == ["d-10", "d-20"]
    assert store.embedded("p", "theirs", ["d-10", "d-20"]) == {"d-20": "their digest"}


def test_a_project_gets_an_index_once_it_is_large(neo4j, store, monkeypatch):
    def indexes():
        query = "SHOW VECTOR INDEXES YIELD name WHERE name CONTAINS $scope"
        return len(neo4j.cypher(query, scope=key("growing")))

    monkeypatch.setattr(vectors, "LARGE", 3)
    embed(store, "growing", [10, 20])
    assert indexes() == 0
    embed(store, "growing", [30])
    assert indexes() == 1
    found = store.nearest("growing", "m", heading(0), 0, FactFilter())
    assert [id for id, _ in found] == ["d-10", "d-20", "d-30"]


@pytest.mark.parametrize(
    "test",
    [
        contract.test_the_nearest_come_first_with_their_cosines,
        contract.test_a_fact_has_one_vector_of_a_model,
        contract.test_neither_another_project_nor_a_filter_crowds_a_fact_out,
    ],
)
def test_the_contract_holds_with_an_index(store, monkeypatch, test):
    monkeypatch.setattr(vectors, "LARGE", 0)
    test(store)


def test_each_model_keeps_its_own_place_in_the_facts(neo4j, tmp_path):
    models = [SimpleNamespace(config=VectorConfig(name, fingerprint=name)) for name in "ab"]
    with closing(ProjectManager(tmp_path, store_config=neo4j.store_config)) as manager:
        semantic = manager.semantic
        semantic._is_still_configured, semantic._embed = lambda _: True, lambda *_: 0
        embed(manager.store_of("p"), "p", [10, 20])
        for model in models:
            semantic._advance(model, "p", 9)
        ours, theirs = (semantic._cursor("p", model.config) for model in models)
    assert ours == theirs > 0
