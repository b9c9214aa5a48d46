"""What the released memex stored in Neo4j opens whole, and without the files' values."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from memex_v1.knowledge.storage.neo4j import upgrade
from tests.knowledge.leaky_shop import grow, leaks, released
from tests.support.command import run_memex


def leaks_in(neo4j):
    nodes = neo4j.cypher("MATCH (x) RETURN properties(x)")
    relationships = neo4j.cypher("MATCH ()-[x]->() RETURN properties(x)")
    return leaks(json.dumps([nodes, relationships]).encode())


def test_an_upgrade_removes_values(world, neo4j, new_neo4j_store, tmp_path):
    def memex(*arguments):
        env = os.environ | neo4j.environment | {"MEMEX_HOME": str(world.home)}
        done = run_memex(*arguments, cwd=world.repo, env=env)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def interrupt(*_):
        raise KeyboardInterrupt

    neo4j.cypher("MATCH (s:MemexSchema) DELETE s")
    grow(world, old_memex := released(world, tmp_path, **neo4j.environment))
    old_memex("export", old := tmp_path / "old.jsonl")
    assert len(leaks_in(neo4j)) >= 20

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(upgrade, "_scrub_statement", interrupt)
        new_neo4j_store().projects()
    with ThreadPoolExecutor() as pool:
        [upgraded] = set(pool.map(memex, ["export"] * 2))
    assert leaks_in(neo4j) == set()
    search = "CALL db.index.fulltext.queryRelationships('memex_definition_terms', 'zq*')"
    assert neo4j.cypher(search) == []

    memex("init")
    assert b"ledger" in memex("export") and leaks_in(neo4j) == set()
    neo4j.empty()
    memex("import", old)
    assert memex("export") == upgraded
