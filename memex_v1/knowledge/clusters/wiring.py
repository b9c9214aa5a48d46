"""Each file's ties, at a cost that follows what has changed and not the size of the graph."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.graph.rows import At, Part, Relation, Tie
from memex_v1.repo.cache import Cache

_committed: Cache[At, dict[str, list[Tie]]] = Cache(
    100_000, lambda ties: sum(map(len, ties.values())) + 10
)
_laid: Cache[int, tuple[Part, list[Tie]]] = Cache(2_000)  # holding a part keeps its id its own


def ties_from(graph: Graph, paths: Iterable[str]) -> list[Tie]:
    stored, overlay, found = _stored(graph), graph.overlay, list[Tie]()
    for path in paths:
        found += _of_part(overlay[path]) if path in overlay else stored.get(path, ())
    return found


def _stored(graph: Graph) -> dict[str, list[Tie]]:
    if (found := _committed.get(graph.at)) is None:
        found = defaultdict(list)
        for tie in Graph(graph.store, graph.at, {}, graph).ties:
            found[tie.path].append(tie)
    return _committed.add(graph.at, found)


def _of_part(part: Part | None) -> Sequence[Tie]:
    if part is None:
        return ()
    return (_laid.get(id(part)) or _laid.add(id(part), (part, _counted(part))))[1]


def _counted(part: Part) -> list[Tie]:
    path = part.module.path
    counts = Counter((edge.to_path, edge.relation == Relation.IMPORTS) for edge in part.edges)
    others = sorted({other for other, _ in counts} - {"", path})
    return [Tie(path, other, min(counts[other, True], 1), counts[other, False]) for other in others]
