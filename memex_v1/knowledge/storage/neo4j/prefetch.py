"""The places that are likely to be asked about next: those that the last answers have named.

The code above a store looks up one place at a time, which costs SQLite nothing. Here each would
be a round trip, and one that fetches some dozens takes little longer than one that fetches one.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

from memex_v1.knowledge.model.rows import Place
from memex_v1.util.cache import Cache

_PROJECTS = 32
_MOST = {"node": 400, "module": 150}  # a module's row has all its lines


class PrefetchHints:
    def __init__(self) -> None:
        self._likely: Cache[tuple[str, str], list[Place]] = Cache(2 * _PROJECTS)

    def add(self, project: str, places: Iterable[Place]) -> None:
        some = list(islice(places, max(_MOST.values())))
        for sort, most in _MOST.items() if some else ():
            likely = self._likely.add((project, sort), [])
            likely[:] = [*some, *likely][:most]

    def take(self, project: str, sort: str) -> list[Place]:
        """For a module, their files. Threads may lose each other's, which only costs time."""
        likely = self._likely.get((project, sort)) or []
        taken, likely[:] = list(likely), []
        return taken if sort == "node" else [Place(place.path) for place in taken]
