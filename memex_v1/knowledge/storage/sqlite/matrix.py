"""One project's vectors in memory. Comparing 50,000 takes milliseconds, so there is no index."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_BLOCK = 1_024  # rows. The matrix grows by blocks, so that growing never copies it.


class Scores(NamedTuple):
    """One query's cosine with each row. Rows that are added to the matrix later have none."""

    cosines: NDArray[np.float32]
    ids: Sequence[str]
    rows: Mapping[str, int]

    def best(
        self, least: float, count: int, among: Collection[str] | None = None
    ) -> list[tuple[str, float]]:
        rows = np.flatnonzero(self.cosines >= least)
        if among is not None:
            rows = rows[np.isin(rows, [self.rows.get(id, -1) for id in among])]
        if len(rows) > count:
            rows = rows[np.argpartition(-self.cosines[rows], count)[:count]]
        rows = rows[np.lexsort((-rows, -self.cosines[rows]))]
        return [(self.ids[row], float(self.cosines[row])) for row in rows.tolist()]


class Matrix:
    def __init__(self, width: int) -> None:
        self.cursor = 0  # how far the store has been read
        self._width = width
        self._blocks = [self._block()]
        self._ids: list[str] = []
        self._rows: dict[str, int] = {}

    def _block(self) -> NDArray[np.float32]:
        return np.zeros((_BLOCK, self._width), np.float32)

    def put(self, ids: Sequence[str], halves: bytes) -> None:
        """Add or replace vectors, which come concatenated and in half precision."""
        vectors = np.frombuffer(halves, "<f2").reshape(-1, self._width)
        for id, vector in zip(ids, vectors, strict=True):
            if id not in self._rows:
                self._rows[id] = len(self._ids)
                self._ids.append(id)
            block, row = divmod(self._rows[id], _BLOCK)
            if block == len(self._blocks):
                self._blocks.append(self._block())
            self._blocks[block][row] = vector

    def scores(self, vector: Sequence[float]) -> Scores:
        """Compare a vector with all rows. `@` would leave BLAS threads spinning on every core."""
        asked = np.asarray(vector, np.float32)
        cosines = np.concatenate([np.einsum("ij,j->i", block, asked) for block in self._blocks])
        return Scores(cosines[: len(self._ids)], self._ids, self._rows)
