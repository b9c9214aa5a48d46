"""What a store must do for a project to be moved whole, or pruned."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

ROW_TYPES = ("step", "commit", "module", "node", "edge")  # the sorts of its rows

# One of those, with the fields of its line in an export. A time that has not come yet is None.
ExportRow = Mapping[str, Any]


class AccessCount(NamedTuple):
    fact: str
    times: int
    last: float


class IdleFilter(NamedTuple):
    """Notes, live or ended, that nobody has had a use for.

    A use is to confirm one or look it up, or any act on it whose author is not memex, but an end.
    """

    since: float
    importance: int  # at most


class ArchiveStore(Protocol):
    def reading(self) -> AbstractContextManager[None]:
        """All reads inside see the store at one moment, whoever writes meanwhile."""

    def writing(self) -> AbstractContextManager[None]:
        """All writes inside are made durably or none is, and no other comes between."""

    def all_meta(self, project: str) -> dict[str, Any]:
        """All that was `put`."""

    def accesses(self, project: str) -> list[AccessCount]:
        """Of the facts that have been looked up."""

    def raise_accesses(self, project: str, accesses: Iterable[AccessCount]) -> None:
        """Each count and time becomes at least this."""

    def has_graph(self, project: str) -> bool:
        """Whether it has any row, at any time."""

    def rows(self, project: str, sort: str) -> Iterator[ExportRow]:
        """Of all times, in the order in which they were added."""

    def add_rows(self, project: str, sort: str, rows: Iterable[ExportRow]) -> None: ...

    def idle(self, project: str, idle: IdleFilter) -> list[str]:
        """Their ids, the longest unused first."""

    def erase(self, project: str, ids: Collection[str], idle: IdleFilter) -> list[str]:
        """Delete for good those of these that are still idle, all or none, and return them."""
