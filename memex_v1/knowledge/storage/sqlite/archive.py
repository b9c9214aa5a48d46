"""Bulk reads, writes and deletions in SQLite, for export, import and prune."""

import json
import math
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any

from memex_v1.knowledge.model.fact import MEMEX, FactKind
from memex_v1.knowledge.model.fact_events import EventType
from memex_v1.knowledge.storage.archive import ROW_TYPES, AccessCount, ExportRow, IdleFilter
from memex_v1.knowledge.storage.shared import compact_json
from memex_v1.knowledge.storage.sqlite import base
from memex_v1.knowledge.storage.sqlite.base import ONE_OF, PROJECT, SqliteBase, json_list

# By row type, the statement that indexes the rows after a given key.
_INDEXING = {
    "node": base.INDEX_NODES,
    "commit": "INSERT OR IGNORE INTO touches SELECT project, value, commits.key "
    "FROM commits, json_each(paths) WHERE commits.key > ?",
}


class SqliteArchive(SqliteBase):
    def reading(self) -> AbstractContextManager[None]:
        return self.database.reading()

    def writing(self) -> AbstractContextManager[None]:
        return self.database.transaction(durable=True)

    def all_meta(self, project: str) -> dict[str, Any]:
        rows = self.query(f"SELECT key, value FROM marks WHERE project = {PROJECT}", project)
        return {key: json.loads(value) for key, value in rows}

    def accesses(self, project: str) -> list[AccessCount]:
        sql = f"SELECT id, accesses, accessed FROM facts WHERE project = {PROJECT} AND accesses"
        return list(map(AccessCount._make, self.query(sql, project)))

    def raise_accesses(self, project: str, accesses: Iterable[AccessCount]) -> None:
        key = self._project_key(project)
        self.database.execute_many(
            "UPDATE facts SET accesses = max(accesses, ?3), accessed = max(accessed, ?4), "
            "clock = max(clock, ?4) WHERE project = ?1 AND id = ?2",
            ((key, *access) for access in accesses),
        )

    def has_graph(self, project: str) -> bool:
        sql = f"SELECT 1 FROM {{}}s WHERE project = {PROJECT} LIMIT 1"
        return any(self.query(sql.format(row_type), project) for row_type in ROW_TYPES)

    def rows(self, project: str, row_type: str) -> Iterator[ExportRow]:
        # With the plus, the table is read in its own order, and nothing has to be sorted.
        sql = f"SELECT {_columns(row_type)} FROM {row_type}s WHERE +project = {PROJECT}"
        for values in self.database.stream(f"{sql} ORDER BY rowid", project):
            yield _decoded(dict(zip(ROW_TYPES[row_type], values, strict=True)))

    def add_rows(self, project: str, row_type: str, rows: Iterable[ExportRow]) -> None:
        columns = _columns(row_type) + (", leaf" if row_type == "node" else "")
        placeholders = ", ?" * (columns.count(",") + 1)
        with self.database.transaction():
            [(last,)] = self.query(f"SELECT coalesce(max(rowid), 0) FROM {row_type}s")
            values = f"{self._project_key(project)}{placeholders}"
            sql = f"INSERT INTO {row_type}s (project, {columns}) VALUES ({values})"
            self.database.execute_many(sql, (_encoded(row_type, row) for row in rows))
            if row_type in _INDEXING:
                self.query(_INDEXING[row_type], last)

    def idle(self, project: str, idle: IdleFilter) -> list[str]:
        rows = self.query(
            f"SELECT id FROM facts WHERE project = {PROJECT} AND kind = ?2 AND importance <= ?3 "
            "AND clock < ?4 AND NOT EXISTS (SELECT 1 FROM acts WHERE project = facts.project AND "
            "fact = facts.id AND time >= ?4 AND author != ?5 AND verb != ?6) ORDER BY clock, key",
            *(project, FactKind.NOTE, idle.importance, idle.since, MEMEX, EventType.END),
        )
        return [id for (id,) in rows]

    def erase(self, project: str, ids: Collection[str], idle: IdleFilter) -> list[str]:
        keys = f"(SELECT key FROM facts WHERE project = {PROJECT} AND id {ONE_OF})"
        own = f"project = {PROJECT} AND {{}} {ONE_OF}"
        conditions = {
            "fact_terms": f"rowid IN {keys}",
            "anchors": f"fact_key IN {keys}",
            "tags": f"fact_key IN {keys}",
            "vectors": own.format("fact"),
            "acts": own.format("fact"),
            "facts": own.format("id"),
        }
        with self.writing():
            erased = list(filter(set(ids).__contains__, self.idle(project, idle)))
            for table, condition in conditions.items():
                self.query(f"DELETE FROM {table} WHERE {condition}", project, json_list(erased))
            # Otherwise the index would keep the words for a while.
            self.query("INSERT INTO fact_terms (fact_terms) VALUES ('optimize')")
        return erased

    def scrub(self) -> bool:
        return self.database.scrub()


def _columns(row_type: str) -> str:
    return ", ".join("commit_id" if field == "commit" else field for field in ROW_TYPES[row_type])


def _decoded(row: dict[str, Any]) -> ExportRow:
    for field in ("valid_to", "recorded_to"):
        if row[field] == math.inf:
            row[field] = None
    for field in row.keys() & {"paths", "lines"}:
        row[field] = json.loads(row[field])
    return row | {"finished": bool(row["finished"])} if "finished" in row else row


def _encoded(row_type: str, row: ExportRow) -> list[object]:
    values = [math.inf if row[field] is None else row[field] for field in ROW_TYPES[row_type]]
    if row_type == "node":
        return [*values, row["name"].rpartition(".")[2]]
    return [compact_json(value) if type(value) in (list, dict) else value for value in values]
