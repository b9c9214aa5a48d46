"""Guess which places will be looked up next: those that the last answers have named.

Callers look up one place at a time, which costs SQLite nothing. In Neo4j each would be a round
trip, and fetching some dozens takes little longer than fetching one.
"""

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
        if some := list(islice(places, max(_MOST.values()))):
            for row_type, most in _MOST.items():
                likely = self._likely.add((project, row_type), [])
                likely[:] = [*some, *likely][:most]

    def take(self, project: str, row_type: str) -> list[Place]:
        """Return and clear the hints. Threads may lose each other's, which only costs time."""
        likely = self._likely.get((project, row_type)) or []
        taken, likely[:] = list(likely), []
        return taken if row_type == "node" else [Place(place.path) for place in taken]
