"""Delete unused notes for good, and keep a sync from bringing them back."""

from collections.abc import Sequence

from memex_v1.knowledge.model.fact import Fact, digest_of
from memex_v1.knowledge.model.fact_events import FactEvent
from memex_v1.knowledge.storage.archive import IdleFilter
from memex_v1.knowledge.storage.protocol import FactFilter, Store

_PRUNED = "local pruned"  # in the store: the digests of their ids
_BATCH = 500  # a note may be large


def summaries(store: Store, project: str, idle: IdleFilter, width: int) -> dict[str, str]:
    """Describe the notes that would be pruned, by id, the longest unused first."""
    found: dict[str, str] = {}
    with store.reading():
        ids = store.idle(project, idle)
        for start in range(0, len(ids), _BATCH):
            where = FactFilter(ids=ids[start : start + _BATCH], ended=True, limit=_BATCH)
            found |= {note.id: _summary(note, width) for note in store.facts(project, where)}
    return {id: found.get(id, "") for id in ids}


def prune(store: Store, project: str, ids: Sequence[str], idle: IdleFilter) -> list[str]:
    """Erase those still idle. The lock lets a tool finish with a note, which may spare it."""
    if not ids:
        return []
    with store.lock(project, "facts"):
        pruned = _pruned(store, project).union(map(digest_of, ids))
        store.put_meta(project, {_PRUNED: sorted(pruned)})
        return store.erase(project, ids, idle)


def unpruned(store: Store, project: str, events: Sequence[FactEvent]) -> list[FactEvent]:
    """Drop the events of pruned notes, which another store still has and would bring back."""
    pruned = _pruned(store, project)
    gone = {event.fact for event in events if pruned and digest_of(event.fact) in pruned}
    if gone:  # one may have been spared, or imported again
        gone -= set(store.ids(project, FactFilter(ids=gone, ended=True, limit=len(gone))))
    return [event for event in events if event.fact not in gone]


def _pruned(store: Store, project: str) -> set[str]:
    return set(store.get_meta(project, _PRUNED) or ())


def _summary(note: Fact, width: int) -> str:
    gist, state = " ".join(note.gist.split()), f", {note.ending.how}" if note.ending else ""
    cut = gist if len(gist) <= width else f"{gist[: width - 3]}..."
    return f"(importance {note.note.importance}{state}) {cut}"
