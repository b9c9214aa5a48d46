"""Create the place nodes (files, symbols, outside modules) that edges, facts and commits point at.

A place is only a name, and has no times. What is true of it, and when, is on its relationships.
"""

from collections.abc import Iterable

from memex_v1.knowledge.storage.neo4j.index_keys import key, leaf_key

# After this, `places[n]` is the node that `PlaceBatch.number` gave n for.
MERGE_PLACES = """
    CALL () {
        UNWIND $places AS row
        MERGE (place:MemexPlace {key: row[0]})
        ON CREATE SET place.project = $project, place.path = row[1], place.name = row[2],
            place.leaf_key = row[3], place:$(row[4])
        RETURN collect(place) AS places
    }
"""


class PlaceBatch:
    """Numbers the places that one statement needs, so that each is looked up once."""

    def __init__(self, project: str) -> None:
        self._project = project
        self._numbers: dict[tuple[str, str], int] = {}

    def number(self, path: str, name: str = "") -> int:
        return self._numbers.setdefault((path, name), len(self._numbers))

    def rows(self) -> list[list[str]]:
        return [_row(self._project, *place) for place in self._numbers]


def _row(project: str, path: str, name: str) -> list[str]:
    leaf = leaf_key(project, name.rpartition(".")[2])
    return [key(project, path, name), path, name, leaf, _label(path, name)]


def _label(path: str, name: str) -> str:
    if not path:
        return "MemexExternal"
    if name:
        return "MemexSymbol"
    return "MemexFolder" if path.endswith("/") else "MemexFile"


def typed(types: Iterable[str], pattern: str) -> str:
    """Return Cypher that creates `pattern` with the relationship `type`, if it is in `types`."""
    return " ".join(
        f"FOREACH (_ IN CASE type WHEN '{type}' THEN [1] ELSE [] END | "
        f"CREATE {pattern.replace('TYPE', type.upper())})"
        for type in types
    )
