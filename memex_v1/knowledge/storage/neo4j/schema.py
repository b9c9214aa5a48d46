"""Neo4j's constraints, indexes and migrations. docs/v1/neo4j.md draws the schema.

Neo4j indexes no value over 8 kB, so ranges are over digests (`index_keys`), never over users' text.
Two servers may run a migration at once, and one may be cut short: each statement must bear that.
"""

import re
from collections.abc import Callable
from typing import Any

from memex_v1.knowledge.storage.protocol import Unavailable

_OLDEST = 5, 26


def _unique(label: str) -> str:
    name = f"memex_{label.lower()}"
    return f"CREATE CONSTRAINT {name} IF NOT EXISTS FOR (x:Memex{label}) REQUIRE x.key IS UNIQUE"


def _index(name: str, pattern: str, properties: str) -> str:
    return f"CREATE INDEX memex_{name} IF NOT EXISTS FOR {pattern} ON ({properties})"


def _full_text(name: str, pattern: str) -> str:
    """Terms arrive split and stemmed, so that both stores agree on what matches."""
    return (
        f"CREATE FULLTEXT INDEX memex_{name} IF NOT EXISTS FOR {pattern} "
        "ON EACH [x.scope, x.terms] OPTIONS {indexConfig: "
        "{`fulltext.analyzer`: 'whitespace', `fulltext.eventually_consistent`: false}}"
    )


MIGRATIONS = (
    (
        *map(
            _unique, ["Schema", "Lock", "Project", "Place", "Fact", "Act", "Mark", "Usage", "Key"]
        ),
        _index("places_by_leaf", "(x:MemexPlace)", "x.leaf_key"),
        _index("definitions_by_version", "()-[x:DEFINES]-()", "x.version_key"),
        _full_text("definition_terms", "()-[x:DEFINES]-()"),
        _index("commits_by_id", "(x:MemexCommit)", "x.key"),
        _index("commits_in_order", "(x:MemexCommit)", "x.scope, x.valid_from"),
        _index("acts_in_order", "(x:MemexAct)", "x.scope, x.number"),
        _index("facts_by_clock", "(x:MemexFact)", "x.scope, x.kind, x.clock"),
        _index("facts_by_last_act", "(x:MemexFact)", "x.scope, x.last_act"),
        _index("facts_by_topic", "(x:MemexFact)", "x.topic_key"),
        _index("facts_by_digest", "(x:MemexFact)", "x.digest_key"),
        _index("anchors_by_path", "()-[x:ABOUT]-()", "x.path_key"),
        _full_text("fact_terms", "(x:MemexFact)"),
    ),
    # In one transaction, shut out earlier writers and note the rows that `upgrade.py` must scrub.
    (
        """MATCH (s:MemexSchema) SET s.key = 'memex' WITH s WHERE s.version < 2 SET s.version = 2
        WITH s MATCH (project:MemexProject) SET project.id = project.id
        WITH project SET project.unscrubbed = project.number""",
    ),
)

VERSION = "OPTIONAL MATCH (s:MemexSchema) RETURN coalesce(max(s.version), 0)"


def prepare(run: Callable[..., list[list[Any]]], name: str) -> str:
    """Bring the database up to date, and return its name."""
    [[version]] = run(VERSION)
    check_version(version, name)
    if version < len(MIGRATIONS):
        _require_release(run, name)
    for number, statements in enumerate(MIGRATIONS[version:], version + 1):
        for statement in statements:
            run(statement)
        for [index] in run("SHOW INDEXES YIELD name WHERE name STARTS WITH 'memex_'"):
            run("CALL db.awaitIndex($index, 3600)", index=index)
        run(
            "MERGE (s:MemexSchema {key: 'memex'}) ON CREATE SET s.purged = 0 "
            "SET s.version = CASE WHEN s.version > $number THEN s.version ELSE $number END",
            number=number,
        )
    return str(run("CALL db.info() YIELD name")[0][0])


def check_version(version: int, name: str) -> None:
    if version > len(MIGRATIONS):
        raise Unavailable(
            f"{name} was set up by a newer memex (schema {version}, and this one knows "
            f"{len(MIGRATIONS)}). Upgrade memex."
        )


def _require_release(run: Callable[..., list[list[Any]]], name: str) -> None:
    release = run("CALL dbms.components() YIELD versions RETURN versions[0]")[0][0]
    if tuple(map(int, re.findall(r"\d+", release)[:2])) < _OLDEST:
        raise Unavailable(f"{name} is of version {release}. memex needs 5.26 or newer.")
