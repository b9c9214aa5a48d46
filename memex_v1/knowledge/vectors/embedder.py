"""The interface of an embedding model, local or remote."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from memex_v1.util.errors import MemexError

Embeddings = NDArray[np.float32]


class Embedder(Protocol):
    """Turns texts into vectors. It fails only with MemexError."""

    def embed(self, texts: Sequence[str], timeout: float) -> Embeddings:
        """Return a unit vector for each text. `timeout` bounds the wait for another machine."""

    def readable_share(self, text: str) -> float:
        """Return the share of the text's start that it can read: to some, all Thai is alike."""

    def reads_all(self, text: str) -> bool:
        """Tell whether no part is cut off or unreadable, so the vector stands for the whole."""

    def fingerprint(self, probe: Embeddings) -> str:
        """Return an id that changes when the vectors would. `probe` is a fixed text's vector."""


def normalised(vectors: ArrayLike) -> Embeddings:
    rows = np.asarray(vectors, np.float32)
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    if rows.ndim != 2 or not (np.isfinite(lengths).all() and lengths.all()):
        raise MemexError("The model gave something other than vectors. Choose another model.")
    return np.asarray(rows / lengths, np.float32)
