"""The interface of semantic search. Vectors are an extra, so callers must do without results."""

from collections.abc import Sequence
from typing import NamedTuple

from memex_v1.knowledge.model.fact import Fact
from memex_v1.knowledge.storage.protocol import FactFilter


class SemanticMatch(NamedTuple):
    id: str
    cosine: float
    is_same: bool  # so near that it may be the same thing in other words


class SemanticSearch:
    """The base class, which has no model and finds nothing. A model's failure never raises."""

    @property
    def model(self) -> str:
        """The name of the model in use, if any."""
        return ""

    @property
    def trouble(self) -> str:
        """Why the model did not answer when last asked, and the fix."""
        return ""

    def near(self, project: str, text: str, where: FactFilter) -> list[SemanticMatch]:
        """Return the facts that are near enough to bear on the text, the nearest first."""
        return []

    def duplicates(self, project: str, text: str, where: FactFilter) -> list[str]:
        """Return the ids of facts that say the same, if that can be told without a delay."""
        return []

    def embed_facts(self, project: str, facts: Sequence[Fact]) -> None:
        """Embed facts that have just been written, so that they are found at once."""

    def backfill(self, project: str, most: int | None = None) -> int:
        """Embed the facts that lack a current vector, and return how many there were."""
        return 0
