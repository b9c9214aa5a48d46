"""Sync the facts of two stores by copying events both ways.

A fact is the sum of its events in any order, and a store skips an event that it has. So it is
enough that each side gets the other's events at least once. A cursor says how far the other side
has read in a store's order of arrival. It names the event at that position, so a store that has
been restored, pruned or replaced does not know it, and then both directions start over.
"""

import json
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple, Protocol

from memex_v1.knowledge.model.fact_events import FactEvent
from memex_v1.knowledge.storage.protocol import Store, Unavailable
from memex_v1.knowledge.transfer.pruning import unpruned

PAGE_EVENTS, PAGE_BYTES = 500, 500_000  # at most, but a page has at least one event
_REFUSALS = 100  # the latest are kept

Save = Callable[["Checkpoint"], None]
EventFilter = Callable[[Store, str, Sequence[FactEvent]], Sequence[FactEvent]]


class RefusedEvent(NamedTuple):
    act: str  # the event's id. These names are JSON keys.
    fact: str
    reason: str


class EventPage(NamedTuple):
    events: Sequence[FactEvent]
    cursor: str  # after them
    has_more: bool
    refusals: Sequence[RefusedEvent] = ()


class UnknownCursor(Exception):
    """The store has been restored, pruned or replaced since it gave out that cursor."""


class Peer(Protocol):
    def events_after(self, cursor: str) -> EventPage:
        """Return the next page of events. An empty cursor starts from the beginning."""

    def append(self, events: Sequence[FactEvent]) -> Sequence[RefusedEvent]:
        """Store the events, and return those that were refused."""


class StorePeer:
    """A project in a store, as a peer. `select` picks the events that it gives out."""

    def __init__(self, store: Store, project: str, select: EventFilter | None = None) -> None:
        self._store, self._project, self._select = store, project, select

    def events_after(self, cursor: str) -> EventPage:
        rows = self._after(cursor)
        taken = rows[: _page_size([event for _, event in rows])]
        if not taken:
            return EventPage((), cursor, False)
        events = [event for _, event in taken]
        given = self._select(self._store, self._project, events) if self._select else events
        return EventPage(given, _cursor(*taken[-1]), len(taken) < len(rows))

    def append(self, events: Sequence[FactEvent]) -> Sequence[RefusedEvent]:
        if events:
            self._store.append(self._project, unpruned(self._store, self._project, events))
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


def _cursor(number: int, event: FactEvent) -> str:
    """An event that is sent again to a restored server may get its old number, but not its time."""
    received = event.fields.get("received")
    return f"{number}:{event.id}:{received}" if received else f"{number}:{event.id}"


def _page_size(events: Sequence[FactEvent]) -> int:
    """Count the events that fit a page. Those of one write share a time, and stay together."""
    sizes = accumulate(len(json.dumps(event)) for event in events[:PAGE_EVENTS])
    most = sum(size <= PAGE_BYTES for size in sizes)
    if most == len(events):
        return most
    ends = (end for end in range(most, 0, -1) if events[end - 1].time != events[end].time)
    return next(ends, max(most, 1))


class Checkpoint(NamedTuple):
    received: str = ""  # the remote peer's cursor
    sent: str = ""  # the local peer's
    refusals: Sequence[RefusedEvent] = ()


def exchange(
    local: Peer, remote: Peer, checkpoint: Checkpoint, save: Save, sends: bool = True
) -> None:
    """Pull and push until both agree. If cut short, it resumes from the last checkpoint saved."""
    try:
        _Exchange(local, remote, checkpoint, save).run(sends)
    except UnknownCursor:
        save(Checkpoint())
        try:
            _Exchange(local, remote, Checkpoint(), save).run(sends)
        except UnknownCursor:
            raise Unavailable(
                "The store keeps changing under the sync. If several servers answer at one "
                "address, they must share one Neo4j."
            ) from None


class _Exchange:
    def __init__(self, local: Peer, remote: Peer, checkpoint: Checkpoint, save: Save) -> None:
        self._local, self._remote, self._checkpoint, self._save = local, remote, checkpoint, save
        self._pulled: set[str] = set()

    def run(self, sends: bool) -> None:
        self._pull()
        while sends:
            page = self._local.events_after(self._checkpoint.sent)
            refusals: Sequence[RefusedEvent] = ()
            if events := [event for event in page.events if event.id not in self._pulled]:
                refusals = self._remote.append(events)
                self._pull()  # only a cursor that is past them will tell if they are lost
            self._advance(refusals, sent=page.cursor)
            if not (events or page.has_more):
                return

    def _pull(self) -> None:
        while True:
            cursor = self._checkpoint.received
            page = self._remote.events_after(cursor)
            self._advance(page.refusals)  # `save` may call it off, after a long wait
            self._pulled.update(event.id for event in page.events)
            self._advance(self._local.append(page.events), received=page.cursor)
            if not page.has_more or page.cursor == cursor:
                return

    def _advance(self, refusals: Sequence[RefusedEvent], **cursors: str) -> None:
        latest = {each.act: each for each in (*self._checkpoint.refusals, *refusals)}
        kept = tuple(latest.values())[-_REFUSALS:]
        self._checkpoint = self._checkpoint._replace(refusals=kept, **cursors)
        self._save(self._checkpoint)
