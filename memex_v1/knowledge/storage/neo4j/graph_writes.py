"""Changes to the graph. As in SQLite, to end a row's valid time is to retract it for a copy."""

from __future__ import annotations

import json
import math
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any

from memex_v1.knowledge.model.rows import CommitRow, FileGraphs, HistoryStep
from memex_v1.knowledge.storage.neo4j.graph_rows import CYPHER, Neo4jGraphRows, by_prefix, handle
from memex_v1.knowledge.storage.neo4j.index_keys import key

_PARTS = "module", "node", "edge"
_FILES = 200  # in one transaction, for which the project's other writes wait


class Neo4jGraphWrites(Neo4jGraphRows):
    def extend(self, project: str, step: HistoryStep, batches: Iterable[FileGraphs]) -> None:
        self._change(lambda: self._begin(project, step))
        for parts in batches:
            paths = list(parts)
            for start in range(0, len(paths), _FILES):
                some = {path: parts[path] for path in paths[start : start + _FILES]}
                self._change(partial(self._replace, project, some, step))
        self._change(lambda: self._finish(project, step))

    def _begin(self, project: str, step: HistoryStep) -> None:
        if cut_short := self._unfinished(project):
            first = min(time for _, time, _ in cut_short)
            self.rewind(project, math.nextafter(first, -math.inf), step.recorded)
        row = step.commit, step.keeper, step.recipe, False, step.time, None, step.recorded, None
        self._insert(project, "step", [row])

    def _finish(self, project: str, step: HistoryStep) -> None:
        own = [
            row for row, *times in self._unfinished(project) if times == [step.time, step.recorded]
        ]
        self._amend(project, "step", own, {"finished": True}, "completed")

    def _unfinished(self, project: str) -> list[list[Any]]:
        self._take(project, 0)
        values = "row.valid_from, row.recorded_from"
        return self._held("step", [key(project)], "NOT row.finished", values)

    def _held(
        self, sort: str, prefixes: Sequence[str], condition: str, columns: str, valid: float = 0
    ) -> list[list[Any]]:
        """Rows that have not been retracted, each with its handle first."""
        return self.query(
            f"{by_prefix(sort)} WHERE row.recorded_to IS NULL AND {condition} "
            f"RETURN {handle(sort)}, {columns} ORDER BY row.number",
            prefixes=prefixes,
            valid=valid,
        )

    def _replace(self, project: str, parts: FileGraphs, step: HistoryStep) -> None:
        self._take(project, 0)
        files = [key(project, path) for path in parts]
        for sort, rows in zip(_PARTS, _rows(parts), strict=True):
            columns = f"row.valid_from, {CYPHER[sort].values}"
            old = self._held(sort, files, "row.valid_to IS NULL", columns)
            wanted, there = set(rows), {tuple(row[2:]) for row in old}
            ended = [row for row in old if tuple(row[2:]) not in wanted]
            self._retract(project, sort, [row[0] for row in ended], step.recorded)
            copies = [(*row[2:], row[1], step.time, step.recorded, None) for row in ended]
            begun = [(*r, step.time, None, step.recorded, None) for r in rows if r not in there]
            self._insert(project, sort, [*copies, *begun])

    def rewind(self, project: str, valid: float, now: float) -> None:
        def rewind() -> None:
            self._take(project, 0)
            for sort in ("step", *_PARTS):
                is_later = "(row.valid_from > $valid OR row.valid_to > $valid)"
                columns = f"{CYPHER[sort].values}, row.valid_from"
                rows = self._held(sort, [key(project)], is_later, columns, valid)
                self._retract(project, sort, [row[0] for row in rows], now)
                revived = [(*row[1:], None, now, None) for row in rows if row[-1] <= valid]
                self._insert(project, sort, revived)

        self._change(rewind)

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

        self._change(add)

    def drop_commits(self, project: str, ids: Collection[str], now: float) -> None:
        def drop() -> None:
            self._retract(project, "commit", [row for row, _ in self._commits(project, ids)], now)

        if ids:
            self._change(drop)

    def _commits(self, project: str, ids: Collection[str]) -> list[list[Any]]:
        self._take(project, 0)
        return self._held("commit", [key(project, id) for id in ids], "true", "row.id")


def spelled(lines: object) -> str:
    """A property cannot be a map. It is by this text that a module's lines are compared."""
    return json.dumps(lines, separators=(",", ":"))


def _rows(parts: FileGraphs) -> Iterable[list[tuple[Any, ...]]]:
    there = list(filter(None, parts.values()))
    yield [(*part.module[:-1], spelled(part.module.lines)) for part in there]
    yield [node for part in there for node in part.nodes]
    yield [edge for part in there for edge in part.edges]
