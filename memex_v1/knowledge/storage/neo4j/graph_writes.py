"""Writes to the graph in Neo4j. As in SQLite, a row is ended by retracting it and adding a copy."""

import math
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any

from memex_v1.knowledge.model.rows import CommitRow, FileGraphs, HistoryStep
from memex_v1.knowledge.storage.neo4j.graph_rows import CYPHER, Neo4jGraphRows
from memex_v1.knowledge.storage.neo4j.index_keys import key
from memex_v1.knowledge.storage.shared import graph_rows

_FILES = 200  # in one transaction, for which the project's other writes wait


class Neo4jGraphWrites(Neo4jGraphRows):
    def extend(self, project: str, step: HistoryStep, batches: Iterable[FileGraphs]) -> None:
        self._in_transaction(lambda: self._begin(project, step))
        for files in batches:
            paths = list(files)
            for start in range(0, len(paths), _FILES):
                some = {path: files[path] for path in paths[start : start + _FILES]}
                self._in_transaction(partial(self._replace, project, some, step))
        self._in_transaction(lambda: self._finish(project, step))

    def _begin(self, project: str, step: HistoryStep) -> None:
        if cut_short := self._unfinished(project):
            first = min(time for _, time, _ in cut_short)
            self.rewind(project, math.nextafter(first, -math.inf), step.recorded)
        row = step.commit, step.keeper, step.recipe, False, step.time, None, step.recorded, None
        self._insert(project, "step", [row])

    def _finish(self, project: str, step: HistoryStep) -> None:
        times = [step.time, step.recorded]
        own = [handle for handle, *others in self._unfinished(project) if others == times]
        self._update(project, "step", own, {"finished": True}, "completed")

    def _unfinished(self, project: str) -> list[list[Any]]:
        self._lock_project(project, 0)
        values = "row.valid_from, row.recorded_from"
        return self._current_rows("step", [key(project)], "NOT row.finished", values)

    def _current_rows(
        self, row_type: str, prefixes: Sequence[str], condition: str, columns: str, valid: float = 0
    ) -> list[list[Any]]:
        """Return the unretracted rows that meet a condition, each with its handle first."""
        return self.query(
            f"{CYPHER[row_type].by_prefix} WHERE row.recorded_to IS NULL AND {condition} "
            f"RETURN {CYPHER[row_type].handle}, {columns} ORDER BY row.number",
            prefixes=prefixes,
            valid=valid,
        )

    def _replace(self, project: str, files: FileGraphs, step: HistoryStep) -> None:
        self._lock_project(project, 0)
        prefixes = [key(project, path) for path in files]
        for row_type, rows in graph_rows(files).items():
            columns = f"row.valid_from, {CYPHER[row_type].values}"
            old = self._current_rows(row_type, prefixes, "row.valid_to IS NULL", columns)
            new, present = set(rows), {tuple(row[2:]) for row in old}
            ended = [row for row in old if tuple(row[2:]) not in new]
            self._retract(project, row_type, [row[0] for row in ended], step.recorded)
            copies = [(*row[2:], row[1], step.time, step.recorded, None) for row in ended]
            begun = [(*r, step.time, None, step.recorded, None) for r in rows if r not in present]
            self._insert(project, row_type, [*copies, *begun])

    def rewind(self, project: str, valid: float, now: float) -> None:
        def rewind() -> None:
            self._lock_project(project, 0)
            for row_type in ("step", "module", "node", "edge"):
                is_later = "(row.valid_from > $valid OR row.valid_to > $valid)"
                columns = f"{CYPHER[row_type].values}, row.valid_from"
                rows = self._current_rows(row_type, [key(project)], is_later, columns, valid)
                self._retract(project, row_type, [row[0] for row in rows], now)
                revived = [(*row[1:], None, now, None) for row in rows if row[-1] <= valid]
                self._insert(project, row_type, revived)

        self._in_transaction(rewind)

    def add_commits(self, project: str, commits: Sequence[CommitRow], now: float) -> None:
        def add() -> None:
            new = {commit.id: commit for commit in commits}
            known = {id for _, id in self._commits(project, new)}
            rows = [
                (id, c.author, c.subject, list(c.paths), c.time, None, now, None)
                for id in dict.fromkeys(commit.id for commit in reversed(commits))
                if id not in known and (c := new[id])
            ]
            self._insert(project, "commit", rows)

        self._in_transaction(add)

    def drop_commits(self, project: str, ids: Collection[str], now: float) -> None:
        def drop() -> None:
            self._retract(project, "commit", [row for row, _ in self._commits(project, ids)], now)

        if ids:
            self._in_transaction(drop)

    def _commits(self, project: str, ids: Collection[str]) -> list[list[Any]]:
        self._lock_project(project, 0)
        return self._current_rows("commit", [key(project, id) for id in ids], "true", "row.id")
