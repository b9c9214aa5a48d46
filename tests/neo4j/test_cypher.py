"""The database as a person meets it: the manual's examples, the schema, and data of their own."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.note import LinkType
from memex_v1.knowledge.storage.neo4j import schema, vectors
from memex_v1.knowledge.storage.protocol import FactFilter, Unavailable
from tests.knowledge.test_store import decision, part, step
from tests.support.mcp_client import Tools
from tests.transfer.helpers import add, texts

MANUAL = Path(__file__).parents[2] / "docs" / "v1" / "neo4j.md"
PROJECT = "example.com/acme/shop"


def test_the_examples_of_the_manual(neo4j, world):
    uses = "from lib import price\n\ndef {}():\n    return price(1)\n"
    world.start({"lib.py": "def price(item): ...\n", "app.py": uses.format("total")})
    world.run(f"git remote add origin https://{PROJECT}")
    with closing(Tools(world.home, world.repo, store_config=neo4j.store_config)) as tools:
        old = tools.decide("Prices are floats for now", symbol="price")
        world.put("lib.py", "def price(item, tax=0): ...\n")
        world.put("app.py", uses.format("bill"))
        world.run("git commit -qam Tax")
        tools.decide("Prices are whole cents", symbol="price", supersedes=old)
    examples = re.findall(r"```cypher\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    callers, versions, decisions, authors = (neo4j.cypher(e, project=PROJECT) for e in examples)
    assert callers == [{"path": "app.py", "name": "bill"}]
    assert ["tax" in row["signature"] for row in versions] == [False, True]
    assert versions[0]["since"] <= versions[1]["since"]
    assert [list(row.values()) for row in decisions] == [
        ["Prices are whole cents", "price", "Prices are floats for now"]
    ]
    assert [row["acts"] for row in authors] == [3]


def test_a_link_is_a_relationship_while_it_lasts(neo4j, store):
    one, other = decision("d-1"), decision("d-2")
    query = "MATCH (a:MemexFact)-[link]->(b:MemexFact) RETURN [a.id, type(link), b.id] AS link"
    store.append(
        "p",
        [fact_events.statement(one), *fact_events.linking(one, LinkType.PART_OF, other, 2, "Ann")],
    )
    store.append("p", [fact_events.statement(other)])
    assert neo4j.cypher(query) == [{"link": ["d-1", "PART_OF", "d-2"]}]
    store.append(
        "p",
        fact_events.linking(one, LinkType.PART_OF, other, 3, "Ann", fact_events.EventType.UNRELATE),
    )
    assert neo4j.cypher(query) == []


def test_a_purge_leaves_nothing_of_the_project_and_all_of_other_data(neo4j, store, monkeypatch):
    monkeypatch.setattr(vectors, "LARGE", 1)

    def indexes():
        return neo4j.cypher("SHOW INDEXES YIELD name")

    neo4j.cypher("CREATE (:Project {id: 'p'})-[:DEFINES {terms: 'fetch'}]->(:Fact {project: 'p'})")
    store.check()
    before = indexes()
    store.put_vectors("p", "m", {add(store, "first"): ("digest", [1.0] + [0.0] * 6)})
    store.extend("p", step(1, 1), [{"a": part("a", "b")}])
    assert len(indexes()) == len(before) + 1
    store.purge("p")
    left = neo4j.cypher("MATCH (n) RETURN labels(n)[0] AS label, COUNT { (n)--() } AS degree")
    assert {tuple(row.values()) for row in left} == {
        ("MemexSchema", 0),
        ("Project", 1),
        ("Fact", 1),
    }
    assert indexes() == before


def test_servers_that_start_at_once_make_one_schema(neo4j, new_neo4j_store):
    neo4j.cypher("MATCH (schema:MemexSchema) DELETE schema")
    for sort in ("CONSTRAINT", "INDEX"):
        for row in neo4j.cypher(f"SHOW {sort} YIELD name WHERE name STARTS WITH 'memex_'"):
            neo4j.cypher(f"DROP {sort} {row['name']}")
    stores = [new_neo4j_store() for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(add, stores, ["red", "green", "blue"]))
    assert stores[0].count("p", FactFilter(terms=["red", "green", "blue"])) == 3
    assert neo4j.cypher("MATCH (s:MemexSchema) RETURN s.version AS v") == [{"v": 2}]
    made = neo4j.cypher("SHOW INDEXES YIELD name, state WHERE name STARTS WITH 'memex_'")
    assert [row["state"] for row in made] == ["ONLINE"] * len(schema.MIGRATIONS[0])


def test_a_later_migration_keeps_the_data_and_turns_an_older_memex_away(
    neo4j, store, new_neo4j_store, monkeypatch
):
    add(store, "first")
    try:
        with monkeypatch.context() as later:
            migration = ("MATCH (fact:MemexFact) SET fact.colour = 'red'",)
            later.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, migration))
            assert texts(new_neo4j_store()) == {"first"}
        for call in (lambda: add(store, "second"), store.check, new_neo4j_store().projects):
            with pytest.raises(Unavailable, match=r"newer memex .* Upgrade"):
                call()
        assert neo4j.cypher("MATCH (f:MemexFact) RETURN f.colour AS c") == [{"c": "red"}]
    finally:
        neo4j.cypher("MATCH (schema:MemexSchema) SET schema.version = 2")


def test_a_routing_uri_and_a_named_database(neo4j, store, new_neo4j_store):
    uri = neo4j.store_config.uri.replace("bolt", "neo4j")
    for database in ("", "neo4j"):
        routed = new_neo4j_store(replace(neo4j.store_config, uri=uri, database=database))
        with routed.lock("p", "facts"):
            add(routed, f"in {database}")
        assert f"in {database}" in texts(routed) == texts(store)
