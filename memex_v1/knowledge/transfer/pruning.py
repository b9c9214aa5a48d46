"""Delete for good the notes that nobody has a use for."""

from __future__ import annotations

from collections.abc import Sequence

from memex_v1.knowledge.facts.model import Fact
from memex_v1.knowledge.store import Store, Wanted
from memex_v1.knowledge.transfer.archive import Idle

_AT_ONCE = 500  # a note may be large


def summaries(store: Store, project: str, idle: Idle, width: int) -> dict[str, str]:
    """What would go, by id, the longest unused first."""
    found: dict[str, str] = {}
    with store.reading():
        ids = store.idle(project, idle)
        for start in range(0, len(ids), _AT_ONCE):
            wanted = Wanted(ids=ids[start : start + _AT_ONCE], ended=True, limit=_AT_ONCE)
            found |= {note.id: _summary(note, width) for note in store.facts(project, wanted)}
    return {id: found.get(id, "") for id in ids}


def prune(store: Store, project: str, ids: Sequence[str], idle: Idle) -> list[str]:
    """The lock lets a tool that has found a note finish with it, which may spare it."""
    with store.lock(project, "facts"):
        return store.erase(project, ids, idle) if ids else []


def _summary(note: Fact, width: int) -> str:
    gist, state = " ".join(note.gist.split()), f", {note.ending.how}" if note.ending else ""
    cut = gist if len(gist) <= width else f"{gist[: width - 3]}..."
    return f"(importance {note.note.importance}{state}) {cut}"
