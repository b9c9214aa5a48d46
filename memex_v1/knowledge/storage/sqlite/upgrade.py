"""Finish an upgrade of knowledge.db: do the chores that a migration has listed and SQL cannot do.

A chore is struck off only once it is done, so the next process takes up one that was cut short.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memex_v1.knowledge.model.fact_events import EventType, fold
from memex_v1.knowledge.storage.scrubbing import scrubbed_fields, scrubbed_row
from memex_v1.knowledge.storage.shared import compact_json, event_from_row
from memex_v1.knowledge.storage.sqlite import schema
from memex_v1.knowledge.storage.sqlite.base import INDEX_NODES
from memex_v1.knowledge.text.terms import terms
from memex_v1.repo.database import Database

_SCRUB_ROWS, _ERASE_TRACES = "scrub rows", "erase traces"
_COLUMNS = {
    "commit": ("subject",),
    "module": ("path", "lines"),
    "node": ("path", "name", "kind", "signature", "terms"),
    "edge": ("path", "name", "to_path", "to_name"),
}
_PAGE = 2_000  # rows


def opened(file: Path, timeout: float = schema.BUSY_TIMEOUT) -> Database:
    """Open a knowledge database, and bring all of it to the present format."""
    database = Database(file, schema.MIGRATIONS, timeout)
    try:
        _finish(database)
    except BaseException:
        database.close()
        raise
    return database


def _finish(database: Database) -> None:
    if not _chores(database):
        return
    from filelock import FileLock  # imported late: hooks never lock

    # Other processes wait here for as long as it takes, where SQLite would give up.
    with FileLock(database.path.with_name("upgrade.lock"), mode=0o600):
        if _SCRUB_ROWS in _chores(database):
            with database.transaction(durable=True):
                _scrub_graph(database)
                _scrub_facts(database)
                database.query("DELETE FROM chores WHERE name = ?", _SCRUB_ROWS)
        if _ERASE_TRACES in _chores(database) and database.scrub():
            database.query("DELETE FROM chores WHERE name = ?", _ERASE_TRACES)


def _chores(database: Database) -> list[str]:
    return [name for (name,) in database.query("SELECT name FROM chores")]


def _scrub_graph(database: Database) -> None:
    for row_type, columns in _COLUMNS.items():
        update = f"UPDATE {row_type}s SET {' = ?, '.join(columns)} = ? WHERE rowid = ?"
        for id, *stored in _rows(database, f"{row_type}s", ", ".join(columns)):
            row = dict(zip(columns, stored, strict=True))
            if row_type == "module":
                row["lines"] = json.loads(row["lines"])
            scrubbed = scrubbed_row(row_type, row)
            if scrubbed is None:
                database.query(f"DELETE FROM {row_type}s WHERE rowid = ?", id)
            elif scrubbed != row:
                new = (compact_json(v) if isinstance(v, dict) else v for v in scrubbed.values())
                database.query(update, *new, id)
    database.query("INSERT INTO node_terms (node_terms) VALUES ('delete-all')")
    database.query(INDEX_NODES, 0)


def _scrub_facts(database: Database) -> None:
    own = "project = ? AND fact = ?"
    for key, project, id, verb, text in _rows(database, "acts", "project, fact, verb, fields"):
        fields = json.loads(text)
        if verb != EventType.STATE or (scrubbed := scrubbed_fields(fields)) == fields:
            continue
        database.query("UPDATE acts SET fields = ? WHERE key = ?", json.dumps(scrubbed), key)
        database.query(f"DELETE FROM vectors WHERE {own}", project, id)
        sql = f"SELECT id, fact, verb, time, author, fields FROM acts WHERE {own}"
        if fact := fold(map(event_from_row, database.query(sql, project, id))):
            sql = "REPLACE INTO fact_terms (rowid, terms) SELECT key, ? FROM facts"
            words = " ".join(terms(fact.searched))
            database.query(f"{sql} WHERE project = ? AND id = ?", words, project, id)
    database.query("INSERT INTO fact_terms (fact_terms) VALUES ('rebuild')")


def _rows(database: Database, table: str, columns: str) -> Iterator[Any]:
    """Yield a table's rows, each with its id first. They may be changed meanwhile."""
    sql, after = f"SELECT rowid, {columns} FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT ?", 0
    while page := database.query(sql, after, _PAGE):
        yield from page
        after = page[-1][0]
