"""To a reader, Neo4j shows a commit bit by bit. Here a part is hidden under the writer's lock."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact_events import EventType
from memex_v1.knowledge.storage.protocol import FactFilter
from tests.knowledge.test_store import part, step
from tests.knowledge.test_store_sharing import stated

FOLLOWERS = {
    "MemexAct": lambda store: [act.fact for _, act in store.events_after("p", 0, 9)],
    "MemexFact": lambda store: [id for id, _ in store.changed("p", 0, 9)],
}
WAITING = "SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked'"


@pytest.mark.parametrize("label", FOLLOWERS)
def test_a_cursor_does_not_pass_what_has_yet_to_show(neo4j, store, second_store, label):
    store.append("p", stated("d-1", "d-2", "d-3"))
    second = f"MATCH (row:{label} {{id: 'd-2'}})"
    neo4j.cypher(f"{second} SET row.hidden = row.scope REMOVE row.scope")
    with ThreadPoolExecutor() as pool, store.writing():
        store.put_meta("p", {"to take": "the lock"})
        seen = pool.submit(FOLLOWERS[label], second_store)
        while not (seen.done() or neo4j.cypher(WAITING)):
            time.sleep(0.05)
        store.query(f"{second} SET row.scope = row.hidden")
    assert seen.result() == ["d-1", "d-2", "d-3"]


def test_a_fact_that_was_read_without_its_last_act_is_not_remembered_so(neo4j, store):
    store.append(
        "p", [*stated("d-1"), fact_events.new_event("d-1", EventType.VALIDATE, 2e9, "Ann")]
    )
    act = "MATCH (act:MemexAct {verb: 'validate'})"
    neo4j.cypher(f"{act}-[on:ON]->() DELETE on")
    assert not store.facts("p", FactFilter())[0].validated
    neo4j.cypher(f"{act}, (fact:MemexFact) CREATE (act)-[:ON]->(fact)")
    assert store.facts("p", FactFilter())[0].validated


def test_a_graph_is_not_remembered_before_all_of_it_shows(neo4j, store, second_store):
    store.extend("p", step(1, 1), [{"a": part("a")}])
    neo4j.cypher("MATCH (step:MemexStep) SET step.finished = false")
    with ThreadPoolExecutor() as pool, store.writing():
        store.put_meta("p", {"to take": "the lock"})
        seen = pool.submit(second_store.steps, "p")
        while not (seen.done() or neo4j.cypher(WAITING)):
            time.sleep(0.05)
        store.query("MATCH (step:MemexStep) SET step.finished = true")
    assert seen.result() == second_store.steps("p") == [step(1, 1)]
