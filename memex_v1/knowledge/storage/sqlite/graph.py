"""The graph's rows in SQLite. Each has a valid time (of commits) and a recorded time (of indexing).

A row never changes but for the end of its recorded time. To end its valid time, it is retracted and
a copy that has the end is recorded.
"""

import json
import math
import sys
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from memex_v1.knowledge.model.rows import (
    CommitRow,
    Edge,
    FileEdge,
    FileGraphs,
    GraphVersion,
    HistoryStep,
    ModuleRow,
    Node,
)
from memex_v1.knowledge.storage.shared import graph_rows
from memex_v1.knowledge.storage.sqlite import base
from memex_v1.knowledge.storage.sqlite.base import ONE_OF, PROJECT, SqliteBase, any_of, json_list

_Row = tuple[Any, ...]

_INFINITY = "9e999"
_UNRETRACTED = f"project = ? AND recorded_to = {_INFINITY}"
_TIMES = "valid_from, valid_to, recorded_from, recorded_to"
_AT = (
    f"project = {PROJECT} AND +valid_from <= ? AND valid_to > ? "
    "AND recorded_from <= ? AND recorded_to > ?"
)
_COLUMNS = {
    "modules": "path, version, language, size, lines",
    "nodes": "path, name, kind, signature, version, terms, leaf",
    "edges": "relation, path, name, to_path, to_name",
}
_NODE = _COLUMNS["nodes"].removesuffix(", leaf")
_NODE_FIELDS = {"path": "path", "leaf": "leaf COLLATE NOCASE", "version": "version"}


class SqliteGraph(SqliteBase):
    def steps(self, project: str, known: float = math.inf) -> list[HistoryStep]:
        return self._steps(project, known, "")

    def tip(self, project: str) -> HistoryStep | None:
        return next(iter(self._steps(project, math.inf, "DESC LIMIT 1")), None)

    def _steps(self, project: str, known: float, order: str) -> list[HistoryStep]:
        rows = self.query(
            "SELECT commit_id, valid_from, recorded_from, keeper, recipe FROM steps "
            f"WHERE finished AND {_AT} ORDER BY valid_from {order}",
            *_at(GraphVersion(project, math.inf, known)),
        )
        return list(map(HistoryStep._make, rows))

    def extend(self, project: str, step: HistoryStep, batches: Iterable[FileGraphs]) -> None:
        """Write a step, each batch in its own transaction, so that no fact waits for the lock."""
        key = self._project_key(project)
        sql = f"SELECT min(valid_from) FROM steps WHERE {_UNRETRACTED} AND NOT finished"
        if (cut_short := self.query(sql, key)[0][0]) is not None:
            self.rewind(project, math.nextafter(cut_short, -math.inf), step.recorded)
        times = step.time, math.inf, step.recorded, math.inf
        row = key, step.commit, step.keeper, step.recipe, False, *times
        sql = f"INSERT INTO steps VALUES ({_placeholders(row)}) RETURNING rowid"
        [(id,)] = self.query(sql, *row)
        for files in batches:
            rows = graph_rows(files)
            rows["node"] = [(*node, Node._make(node).leaf) for node in rows["node"]]
            with self.database.transaction():
                for row_type, own in rows.items():
                    self._replace(f"{row_type}s", key, files, own, step)
        self.query("UPDATE steps SET finished = 1 WHERE rowid = ?", id)

    def _replace(
        self, table: str, project: int, paths: Collection[str], rows: list[_Row], step: HistoryStep
    ) -> None:
        sql = f"SELECT rowid, valid_from, {_COLUMNS[table]} FROM {table} WHERE {_UNRETRACTED}"
        sql += f" AND path {ONE_OF} AND valid_to = {_INFINITY}"
        old = self.query(sql, project, json_list(paths))
        new, present = set(rows) if old else set(), {row[2:] for row in old}
        ended = [row for row in old if row[2:] not in new]
        self._retract(table, [row[0] for row in ended], step.recorded)
        copies = [(*row[2:], row[1], step.time) for row in ended]
        begun = [(*row, step.time, math.inf) for row in rows if row not in present]
        self._insert(table, project, [*copies, *begun], step.recorded)

    def _retract(self, table: str, ids: Sequence[int], now: float) -> None:
        self.query(f"UPDATE {table} SET recorded_to = ? WHERE rowid {ONE_OF}", now, json_list(ids))

    def _insert(self, table: str, project: int, rows: Sequence[_Row], now: float) -> None:
        """Insert rows whose last two values are their valid times."""
        if not rows:
            return
        [(last,)] = self.query("SELECT coalesce(max(key), 0) FROM nodes")
        self.database.execute_many(
            f"INSERT INTO {table} (project, {_COLUMNS[table]}, {_TIMES}) "
            f"VALUES ({project}, {_placeholders(rows[0])}, {now!r}, {_INFINITY})",
            rows,
        )
        self.query(base.INDEX_NODES, last)

    def rewind(self, project: str, valid: float, now: float) -> None:
        key = self._project_key(project)
        with self.database.transaction():
            for table in ("steps", *_COLUMNS):
                sql = f"UPDATE {table} SET recorded_to = ? WHERE {_UNRETRACTED} AND valid_from > ?"
                self.query(sql, now, key, valid)
            for table, columns in _COLUMNS.items():
                sql = f"SELECT rowid, {columns}, valid_from FROM {table} WHERE {_UNRETRACTED}"
                ended = self.query(f"{sql} AND valid_to > ? AND valid_to < {_INFINITY}", key, valid)
                self._retract(table, [row[0] for row in ended], now)
                self._insert(table, key, [(*row[1:], math.inf) for row in ended], now)

    def modules(self, at: GraphVersion, paths: Collection[str] | None = None) -> list[ModuleRow]:
        if paths is None:
            sql = f"SELECT path, version, language, size FROM modules WHERE {_AT}"
            return [ModuleRow._make((*row, {})) for row in self.query(sql, *_at(at))]
        sql = f"SELECT {_COLUMNS['modules']} FROM modules WHERE {_AT} AND path {ONE_OF}"
        rows = self.query(sql, *_at(at), json_list(paths))
        return [ModuleRow._make((*head, json.loads(lines))) for *head, lines in rows]

    def nodes(
        self, at: GraphVersion, field: str, values: Collection[str], limit: int
    ) -> list[Node]:
        sql = f"SELECT {_NODE} FROM nodes WHERE {_AT} AND {_NODE_FIELDS[field]} {ONE_OF} LIMIT ?"
        return list(map(Node._make, self.query(sql, *_at(at), json_list(values), limit)))

    def node(self, at: GraphVersion, path: str, name: str) -> Node | None:
        sql = f"SELECT {_NODE} FROM nodes WHERE {_AT} AND path = ? AND name = ?"
        return next(map(Node._make, self.query(sql, *_at(at), path, name)), None)

    def matching(self, at: GraphVersion, terms: Collection[str], limit: int) -> list[Node]:
        # The index ranks first, so that only the rows that are wanted have to be read.
        # `rank` gives the same order, but copies each row's positions in order to sort.
        rows = self.query(
            f"SELECT {_NODE} FROM (SELECT rowid AS hit FROM node_terms WHERE node_terms MATCH ? "
            f"ORDER BY bm25(node_terms), rowid LIMIT -1) "
            f"CROSS JOIN nodes ON key = hit WHERE {_AT} LIMIT ?",
            any_of(terms),
            *_at(at),
            limit,
        )
        return list(map(Node._make, rows))

    def rarity(self, project: str, terms: Collection[str]) -> dict[str, float]:
        [(total,)] = self.query("SELECT coalesce(max(key), 0) FROM nodes")
        sql = "SELECT coalesce(sum(doc), 0) FROM node_vocabulary WHERE term = ?"
        counts = {term: self.query(sql, term)[0][0] for term in terms}
        return {term: math.log(1 + (total + 1) / (count + 1)) for term, count in counts.items()}

    def edges_from(self, at: GraphVersion, path: str, name: str | None = None) -> list[Edge]:
        return self._edges(at, "", path, name)

    def edges_to(self, at: GraphVersion, path: str, name: str | None = None) -> list[Edge]:
        return self._edges(at, "to_", path, name)

    def edges_of(self, at: GraphVersion, paths: Collection[str]) -> list[Edge]:
        return [edge for path in set(paths) for edge in self.edges_from(at, path)]

    def _edges(self, at: GraphVersion, prefix: str, path: str, name: str | None) -> list[Edge]:
        sql = f"SELECT {_COLUMNS['edges']} FROM edges WHERE {_AT} AND {prefix}path = ?"
        if name is None:
            return list(map(Edge._make, self.query(sql, *_at(at), path)))
        sql += f" AND {prefix}name = ?"
        return list(map(Edge._make, self.query(sql, *_at(at), path, name)))

    def file_edges(self, at: GraphVersion) -> list[FileEdge]:
        rows = self.query(
            "SELECT path, to_path, max(relation = 'imports'), sum(relation != 'imports') "
            f"FROM edges WHERE {_AT} AND to_path NOT IN ('', path) GROUP BY path, to_path",
            *_at(at),
        )
        return list(map(FileEdge._make, rows))

    def add_commits(self, project: str, commits: Sequence[CommitRow], now: float) -> None:
        key = self._project_key(project)
        known = f"SELECT 1 FROM commits WHERE {_UNRETRACTED} AND id = ?"
        with self.database.transaction():
            for id, time, author, subject, paths in reversed(commits):
                if self.query(known, key, id):
                    continue
                times = time, math.inf, now, math.inf
                row = None, key, id, author, subject, json_list(paths), *times
                sql = f"INSERT INTO commits VALUES ({_placeholders(row)}) RETURNING key"
                [(added,)] = self.query(sql, *row)
                sql = "INSERT OR IGNORE INTO touches VALUES (?, ?, ?)"
                self.database.execute_many(sql, ((key, path, added) for path in paths))

    def drop_commits(self, project: str, ids: Collection[str], now: float) -> None:
        sql = f"UPDATE commits SET recorded_to = ? WHERE project = {PROJECT} AND id {ONE_OF}"
        self.query(f"{sql} AND recorded_to = {_INFINITY}", now, project, json_list(ids))

    def commits(self, at: GraphVersion, path: str | None, limit: int) -> list[CommitRow]:
        touching = (
            f"AND key IN (SELECT commit_key FROM touches WHERE project = {PROJECT} AND path = ?)"
        )
        rows = self.query(
            f"SELECT id, valid_from, author, subject, paths FROM commits WHERE {_AT} "
            f"{touching if path else ''} ORDER BY valid_from DESC, key DESC LIMIT ?",
            *_at(at),
            *((at.project, path) if path else ()),
            limit,
        )
        return [CommitRow._make((*head, json.loads(paths))) for *head, paths in rows]


def _at(at: GraphVersion) -> _Row:
    valid, known = (min(time, sys.float_info.max) for time in (at.valid, at.known))
    return at.project, valid, valid, known, known


def _placeholders(row: Sequence[object]) -> str:
    return ", ".join("?" * len(row))
