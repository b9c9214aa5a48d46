"""Delete for good the notes that nobody has a use for."""

from __future__ import annotations

from collections.abc import Sequence

from memex_v1.knowledge.model.fact import Fact, digest_of
from memex_v1.knowledge.model.fact_events import FactEvent
from memex_v1.knowledge.storage.archive import IdleFilter
from memex_v1.knowledge.storage.protocol import FactFilter, Store

_PRUNED = "local pruned"  # in the store: the digests of their ids
_AT_ONCE = 500  # a note may be large


def summaries(store: Store, project: str, idle: IdleFilter, width: int) -> dict[str, str]:
    """What would go, by id, the longest unused first."""
    found: dict[str, str] = {}
    with store.reading():
        ids = store.idle(project, idle)
        for start in range(0, len(ids), _AT_ONCE):
            wanted = FactFilter(ids=ids[start : start + _AT_ONCE], ended=True, limit=_AT_ONCE)
            found |= {note.id: _summary(note, width) for note in store.facts(project, wanted)}
    return {id: found.get(id, "") for id in ids}


def prune(store: Store, project: str, ids: Sequence[str], idle: IdleFilter) -> list[str]:
    """The lock lets a tool that has found a note finish with it, which may spare it."""
    if not ids:
        return []
    with store.lock(project, "facts"):
        store.put_meta(
            project, {_PRUNED: sorted(_pruned(store, project).union(map(digest_of, ids)))}
        )
        return store.erase(project, ids, idle)


def unpruned(store: Store, project: str, acts: Sequence[FactEvent]) -> list[FactEvent]:
    """Another store still has what this one has pruned, and would bring it back."""
    pruned = _pruned(store, project)
    gone = {act.fact for act in acts if pruned and digest_of(act.fact) in pruned}
    if gone:  # one may have been spared, or imported again
        gone.difference_update(
            store.ids(project, FactFilter(ids=gone, ended=True, limit=len(gone)))
        )
    return [act for act in acts if act.fact not in gone]


def _pruned(store: Store, project: str) -> set[str]:
    return set(store.get_meta(project, _PRUNED) or ())


def _summary(note: Fact, width: int) -> str:
    gist, state = " ".join(note.gist.split()), f", {note.ending.how}" if note.ending else ""
    cut = gist if len(gist) <= width else f"{gist[: width - 3]}..."
    return f"(importance {note.note.importance}{state}) {cut}"
