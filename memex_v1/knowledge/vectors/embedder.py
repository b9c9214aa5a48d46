"""What every kind of model must do."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from memex_v1.util.errors import MemexError

Embeddings = NDArray[np.float32]


class Embedder(Protocol):
    """Its failures are MemexErrors."""

    def embed(self, texts: Sequence[str], seconds: float) -> Embeddings:
        """A vector of length 1 for each. `seconds` is how long to wait for another machine."""

    def grasp(self, text: str) -> float:
        """What share of the text's start it can read. An English model sees all Thai as alike."""

    def reads_all(self, text: str) -> bool:
        """Whether no part is cut off or unreadable, so that the vector stands for the whole."""

    def fingerprint(self, witness: Embeddings) -> str:
        """It differs when the vectors would. `witness` is the vector of a text that never does."""


def normalised(vectors: ArrayLike) -> Embeddings:
    rows = np.asarray(vectors, np.float32)
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    if rows.ndim != 2 or not (np.isfinite(lengths).all() and lengths.all()):
        raise MemexError("The model gave something other than vectors. Choose another model.")
    return np.asarray(rows / lengths, np.float32)
