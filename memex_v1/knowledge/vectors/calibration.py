"""Calibrate a model's cosines: unrelated texts get 0.05 from one model, and 0.75 from another."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memex_v1.util.errors import MemexError

if TYPE_CHECKING:
    from memex_v1.knowledge.vectors.embedder import Embeddings

# The two of a pair are about one thing, and no two pairs are.
_PAIRS = (
    ("Failed uploads are retried with a growing delay.", "backoff when sending a file fails"),
    ("Prices are whole cents, because floats round wrongly.", "how is money represented"),
    ("The login cookie expires after an hour without use.", "session timeout"),
    ("Run the migrations before starting the new release.", "database schema changes on deploy"),
    ("The parser overflows its stack on deeply nested lists.", "recursion crash when parsing"),
    ("Dates are kept in UTC and converted only for display.", "time zone handling"),
    ("The dark theme's buttons have too little contrast.", "colours are hard to see"),
    ("Two workers can take the same job, as the queue has no lock.", "race between consumers"),
    ("The manual is built from docstrings and published nightly.", "generating documentation"),
    ("Thumbnails are made once and then served from the CDN.", "caching of resized images"),
    ("The Windows tests fail on paths with backslashes.", "file separator breaks CI"),
    ("Logs must never hold a customer's name or address.", "personal data in logging"),
)
PROBES = [text for pair in _PAIRS for text in pair]

_RELEVANT = 0.6  # of the way from unrelated to related
_SAME = 0.9  # of the way from unrelated to identical


def thresholds(probes: Embeddings) -> tuple[float, float]:
    """Return the least cosines of related and of equivalent texts, from the vectors of PROBES."""
    count, cosines = len(_PAIRS), probes[::2] @ probes[1::2].T
    related = float(cosines.trace()) / count
    unrelated = (float(cosines.sum()) - related * count) / (count * (count - 1))
    if sum(row.argmax() == at for at, row in enumerate(cosines)) < count / 3:
        raise MemexError(
            "That model does not tell related sentences from unrelated ones. Choose one that "
            "was trained for sentence embeddings."
        )
    return unrelated + _RELEVANT * (related - unrelated), unrelated + _SAME * (1 - unrelated)
