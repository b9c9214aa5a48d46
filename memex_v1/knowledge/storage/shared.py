"""What both stores do alike: encode graph rows, fold stored events into facts, and index those."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from memex_v1.knowledge.model.fact import Fact, FactKind
from memex_v1.knowledge.model.fact_events import FactEvent, fold
from memex_v1.knowledge.model.rows import FileGraphs
from memex_v1.util.cache import Cache

EventsByFact = dict[str, list[FactEvent]]

# In ASCII, which no shell's pipe garbles. A module's `lines` are compared by this text.
compact_json = json.JSONEncoder(separators=(",", ":")).encode


class FactCache:
    """Saves reading and folding the events of a fact that has not changed."""

    def __init__(self, max_bytes: int) -> None:
        self._folded: Cache[tuple[object, int, float], Fact] = Cache(
            max_bytes, lambda fact: 1_000 + len(fact.text) + len(fact.rationale)
        )

    def facts(
        self, rows: Sequence[Any], known: float, read: Callable[[list[str]], EventsByFact]
    ) -> list[Fact]:
        """Return the facts of rows of (id, revision, events, accesses, accessed), as known then.

        `events` is how many the revision has, or 0 if the store never shows a write in part.
        """
        cached = {id: self._folded.get((revision, n, known)) for id, revision, n, *_ in rows}
        missing = [id for id, fact in cached.items() if fact is None]
        histories = read(missing) if missing else {}
        facts = []
        for id, revision, events, accesses, accessed in rows:
            history = histories.get(id, [])
            if fact := cached[id] or fold(history, known):
                if history and events in (0, len(history)):
                    fact = self._folded.add((revision, events, known), fact)
                fact.accesses, fact.accessed = accesses or 0, accessed or 0
                facts.append(fact)
        return facts


def graph_rows(files: FileGraphs) -> dict[str, list[tuple[Any, ...]]]:
    """Return the rows of these files by row type, without their times."""
    graphs = list(filter(None, files.values()))
    return {
        "module": [(*each.module[:-1], compact_json(each.module.lines)) for each in graphs],
        "node": [node for each in graphs for node in each.nodes],
        "edge": [edge for each in graphs for edge in each.edges],
    }


def event_from_row(row: Sequence[Any]) -> FactEvent:
    return FactEvent._make([*row[:-1], json.loads(row[-1])])


def by_fact(events: Iterable[FactEvent]) -> EventsByFact:
    histories: EventsByFact = {}
    for event in events:
        histories.setdefault(event.fact, []).append(event)
    return histories


def fact_columns(fact: Fact) -> dict[str, object]:
    """Return the values to filter by that both stores keep under the same name."""
    return {
        **{name: getattr(fact, name) for name in ("kind", "origin", "severity", "mark")},
        "vouched": fact.is_trusted,
        "live": not fact.ending,
        "importance": fact.note.importance,
        "type": fact.note.type if fact.kind is FactKind.NOTE else "",
        "area": fact.note.area.casefold(),
    }
