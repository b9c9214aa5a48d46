"""Keep the facts' vectors in SQLite, and search them in memory."""

from __future__ import annotations

import struct
import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.knowledge.storage.sqlite.base import ONE_OF, PROJECT, json_list
from memex_v1.knowledge.storage.sqlite.facts import SqliteFacts
from memex_v1.repo.database import Database
from memex_v1.util.cache import Cache

if TYPE_CHECKING:
    from memex_v1.knowledge.storage.sqlite.matrix import Matrix

_MATRICES = 3
_PAGE = 2_000  # rows read at a time
_OVERFETCH = 2, 24  # candidates per result, in two tries, since the filter will drop some
_ALL = 1_000_000_000


class SqliteVectors(SqliteFacts):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._matrices: Cache[tuple[str, str], Matrix] = Cache(_MATRICES)
        self._matrix_lock = threading.Lock()

    def put_vectors(
        self, project: str, model: str, vectors: Mapping[str, tuple[str, Sequence[float]]]
    ) -> None:
        key = self._project_key(project)
        rows = [
            (key, id, model, digest, struct.pack(f"<{len(vector)}e", *vector))
            for id, (digest, vector) in vectors.items()
        ]
        with self.database.transaction():  # a row that is replaced gets a new key
            self.database.execute_many(
                "REPLACE INTO vectors (project, fact, model, digest, vector) "
                "SELECT ?1, ?2, ?3, ?4, ?5 FROM facts WHERE project = ?1 AND id = ?2",
                rows,
            )

    def embedded(self, project: str, model: str, ids: Collection[str]) -> dict[str, str]:
        sql = f"SELECT fact, digest FROM vectors WHERE project = {PROJECT} AND model = ?"
        return dict(self.query(f"{sql} AND fact {ONE_OF}", project, model, json_list(ids)))

    def nearest(
        self, project: str, model: str, vector: Sequence[float], least: float, where: FactFilter
    ) -> list[tuple[str, float]]:
        with self._matrix_lock:
            scores = self._matrix(project, model, len(vector)).scores(vector)
        for room in (spare * where.limit for spare in _OVERFETCH):
            best = scores.best(least, room, where.ids)
            matched = set(self.ids(project, replace(where, ids=dict(best), limit=room)))
            if len(matched) >= where.limit or len(best) < room:
                return [(id, cosine) for id, cosine in best if id in matched][: where.limit]
        # The filters are selective, so it is quicker to start from them.
        return scores.best(least, where.limit, self.ids(project, replace(where, limit=_ALL)))

    def _matrix(self, project: str, model: str, width: int) -> Matrix:
        """Return the cached matrix, brought up to date. Deleted rows stay, and are filtered."""
        from memex_v1.knowledge.storage.sqlite.matrix import Matrix  # numpy is part of an extra

        matrix = self._matrices.get((project, model)) or Matrix(width)
        [(last,)] = self.query("SELECT coalesce(max(key), 0) FROM vectors")
        while matrix.cursor < last:
            rows = self.query(
                "SELECT key, fact, vector FROM vectors NOT INDEXED WHERE key > ? AND key <= ? "
                f"AND project = {PROJECT} AND model = ? AND length(vector) = ? LIMIT ?",
                *(matrix.cursor, last, project, model, 2 * width, _PAGE),
            )
            matrix.put([id for _, id, _ in rows], b"".join(halves for *_, halves in rows))
            matrix.cursor = rows[-1][0] if len(rows) == _PAGE else last
        return self._matrices.add((project, model), matrix)
