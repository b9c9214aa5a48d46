"""Facts by their meaning. Vectors are an extra, so all that asks must do without an answer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from memex_v1.knowledge.model.fact import Fact
from memex_v1.knowledge.storage.protocol import FactFilter


class SemanticMatch(NamedTuple):
    id: str
    cosine: float
    is_same: bool  # so near that it may be the same thing in other words


class SemanticSearch:
    """This one has no model, and finds nothing. None of these raises for a model's failure."""

    @property
    def model(self) -> str:
        """The name of the one in use, if any."""
        return ""

    @property
    def trouble(self) -> str:
        """Why the model did not answer when last asked, and the fix."""
        return ""

    def near(self, project: str, text: str, where: FactFilter) -> list[SemanticMatch]:
        """The nearest first, and none that is too far to bear on it."""
        return []

    def duplicates(self, project: str, text: str, where: FactFilter) -> list[str]:
        """Those that `near` calls the same, if that can be told without holding up a write."""
        return []

    def embed_facts(self, project: str, facts: Sequence[Fact]) -> None:
        """These have just been written, and are to be found at once."""

    def backfill(self, project: str, most: int | None = None) -> int:
        """Embed facts that have no vector of this model and their present text. How many?"""
        return 0
