"""Bring two stores' facts into step.

A fact is the sum of its acts in any order, and a store passes over an act that it has. So it is
enough that each side gets the other's acts at least once. A cursor says how far in a store's order
of arrival the other side has read. It names the act that stands there, so a store that has been
restored, pruned or replaced does not know it, and then both directions start over.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple, Protocol

from memex_v1.knowledge.model.fact_events import FactEvent
from memex_v1.knowledge.storage.protocol import Store, Unavailable
from memex_v1.knowledge.transfer.pruning import unpruned

PAGE_EVENTS, PAGE_BYTES = 500, 500_000  # of a page, which yet has at least one act
_REFUSALS = 100  # the latest are kept

EventFilter = Callable[[Store, str, Sequence[FactEvent]], Sequence[FactEvent]]


class RefusedEvent(NamedTuple):
    act: str
    fact: str
    reason: str


class EventPage(NamedTuple):
    events: Sequence[FactEvent]
    cursor: str  # after them
    has_more: bool
    refusals: Sequence[RefusedEvent] = ()


class UnknownCursor(Exception):
    """The store does not know that cursor."""


class Peer(Protocol):
    def events_after(self, cursor: str) -> EventPage:
        """From the start, with no cursor."""

    def append(self, acts: Sequence[FactEvent]) -> Sequence[RefusedEvent]:
        """It takes all but those."""


class StorePeer:
    """A project in a store, as a peer. `sift` picks what it gives out."""

    def __init__(self, store: Store, project: str, sift: EventFilter | None = None) -> None:
        self._store, self._project, self._sift = store, project, sift

    def events_after(self, cursor: str) -> EventPage:
        rows = self._after(cursor)
        taken = rows[: _fitting([act for _, act in rows])]
        if not taken:
            return EventPage((), cursor, False)
        acts = [act for _, act in taken]
        given = self._sift(self._store, self._project, acts) if self._sift else acts
        return EventPage(given, _cursor(*taken[-1]), len(taken) < len(rows))

    def append(self, acts: Sequence[FactEvent]) -> Sequence[RefusedEvent]:
        if acts:
            self._store.append(self._project, unpruned(self._store, self._project, acts))
        return ()

    def _after(self, cursor: str) -> list[tuple[int, FactEvent]]:
        if not cursor:
            return self._store.events_after(self._project, 0, PAGE_EVENTS + 1)
        number = cursor.partition(":")[0]
        if number.isdecimal() and len(number) < 19:
            rows = self._store.events_after(self._project, int(number) - 1, PAGE_EVENTS + 2)
            if rows and _cursor(*rows[0]) == cursor:
                return rows[1:]
        raise UnknownCursor


def _cursor(number: int, act: FactEvent) -> str:
    """An act that is sent again to a restored server may get its old number, but not its time."""
    received = act.fields.get("received")
    return f"{number}:{act.id}" + f":{received}" * bool(received)


def _fitting(acts: Sequence[FactEvent]) -> int:
    """How many make a page. The acts of one write have one time, and stay together if they can."""
    sizes = accumulate(len(json.dumps(act)) for act in acts[:PAGE_EVENTS])
    most = sum(size <= PAGE_BYTES for size in sizes)
    if most == len(acts):
        return most
    ends = (end for end in range(most, 0, -1) if acts[end - 1].time != acts[end].time)
    return next(ends, max(most, 1))


class Checkpoint(NamedTuple):
    received: str = ""  # the far side's cursor
    sent: str = ""  # the near side's
    refusals: Sequence[RefusedEvent] = ()


def exchange(
    near: Peer,
    far: Peer,
    checkpoint: Checkpoint,
    keep: Callable[[Checkpoint], None],
    sends: bool = True,
) -> None:
    """It may be cut short anywhere, and taken up from the last bookmark that it gave to `keep`."""
    try:
        _Exchange(near, far, checkpoint, keep).run(sends)
    except UnknownCursor:
        keep(Checkpoint())
        try:
            _Exchange(near, far, Checkpoint(), keep).run(sends)
        except UnknownCursor:
            raise Unavailable(
                "The store keeps changing under the sync. If several servers answer at one "
                "address, they must share one Neo4j."
            ) from None


class _Exchange:
    def __init__(
        self, near: Peer, far: Peer, checkpoint: Checkpoint, keep: Callable[[Checkpoint], None]
    ) -> None:
        self._near, self._far, self._bookmark, self._keep = near, far, checkpoint, keep
        self._theirs: set[str] = set()

    def run(self, sends: bool) -> None:
        self._pull()
        while sends:
            page = self._near.events_after(self._bookmark.sent)
            refusals: Sequence[RefusedEvent] = ()
            if acts := [act for act in page.events if act.id not in self._theirs]:
                refusals = self._far.append(acts)
                self._pull()  # only a cursor that is past them will tell if they are lost
            self._note(refusals, sent=page.cursor)
            if not (acts or page.has_more):
                return

    def _pull(self) -> None:
        while True:
            cursor = self._bookmark.received
            page = self._far.events_after(cursor)
            self._note(page.refusals)  # `keep` may call it off, after a long wait
            self._theirs.update(act.id for act in page.events)
            self._note(self._near.append(page.events), received=page.cursor)
            if not page.has_more or page.cursor == cursor:
                return

    def _note(self, refusals: Sequence[RefusedEvent], **cursors: str) -> None:
        latest = {each.act: each for each in (*self._bookmark.refusals, *refusals)}
        kept = tuple(latest.values())[-_REFUSALS:]
        self._bookmark = self._bookmark._replace(refusals=kept, **cursors)
        self._keep(self._bookmark)
