"""The part of a store's interface that export, import and prune use, and the layout of its rows."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

TIMES = "valid_from", "valid_to", "recorded_from", "recorded_to"
ROW_TYPES = {  # of the graph's rows, with their fields
    "step": ("commit", "keeper", "recipe", "finished", *TIMES),
    "commit": ("id", "author", "subject", "paths", *TIMES),
    "module": ("path", "version", "language", "size", "lines", *TIMES),
    "node": ("path", "name", "kind", "signature", "version", "terms", *TIMES),
    "edge": ("relation", "path", "name", "to_path", "to_name", *TIMES),
}

ExportRow = Mapping[str, Any]  # by field. A time that has not come yet is None.


class AccessCount(NamedTuple):
    fact: str
    times: int
    last: float


class IdleFilter(NamedTuple):
    """Selects the notes, live or ended, that have not been used since a given time.

    A use is a confirmation, a look-up, or any event but an ending whose author is not memex.
    """

    since: float
    importance: int  # at most


class ArchiveStore(Protocol):
    def reading(self) -> AbstractContextManager[None]:
        """Make all reads in the block see one moment, whoever writes meanwhile."""

    def writing(self) -> AbstractContextManager[None]:
        """Make the block's writes one durable transaction, with no other write in between."""

    def all_meta(self, project: str) -> dict[str, Any]:
        """Return everything that `put_meta` stored."""

    def accesses(self, project: str) -> list[AccessCount]:
        """Return the look-up counts of the facts that have any."""

    def raise_accesses(self, project: str, accesses: Iterable[AccessCount]) -> None:
        """Raise each fact's count and time of access to at least the given ones."""

    def has_graph(self, project: str) -> bool:
        """Tell whether the project has any graph row, current or past."""

    def rows(self, project: str, row_type: str) -> Iterator[ExportRow]:
        """Yield all rows of a type, current and past, in the order in which they were added."""

    def add_rows(self, project: str, row_type: str, rows: Iterable[ExportRow]) -> None: ...

    def idle(self, project: str, idle: IdleFilter) -> list[str]:
        """Return the ids of the idle notes, the longest unused first."""

    def erase(self, project: str, ids: Collection[str], idle: IdleFilter) -> list[str]:
        """Delete those of `ids` that are still idle, atomically and for good, and return them."""
