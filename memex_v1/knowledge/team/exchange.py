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

from memex_v1.knowledge.facts.model import Act
from memex_v1.knowledge.store import Store, Unavailable
from memex_v1.knowledge.transfer.pruning import unpruned

ACTS, BYTES = 500, 500_000  # of a page, which yet has at least one act
_REFUSALS = 100  # the latest are kept

Sift = Callable[[Store, str, Sequence[Act]], Sequence[Act]]


class Refusal(NamedTuple):
    act: str
    fact: str
    reason: str


class Page(NamedTuple):
    acts: Sequence[Act]
    cursor: str  # after them
    has_more: bool
    refusals: Sequence[Refusal] = ()


class Lost(Exception):
    """The store does not know that cursor."""


class Peer(Protocol):
    def arrivals(self, cursor: str) -> Page:
        """From the start, with no cursor."""

    def append(self, acts: Sequence[Act]) -> Sequence[Refusal]:
        """It takes all but those."""


class Shelf:
    """A project in a store, as a peer. `sift` picks what it gives out."""

    def __init__(self, store: Store, project: str, sift: Sift | None = None) -> None:
        self._store, self._project, self._sift = store, project, sift

    def arrivals(self, cursor: str) -> Page:
        rows = self._after(cursor)
        taken = rows[: _fitting([act for _, act in rows])]
        if not taken:
            return Page((), cursor, False)
        acts = [act for _, act in taken]
        given = self._sift(self._store, self._project, acts) if self._sift else acts
        return Page(given, _cursor(*taken[-1]), len(taken) < len(rows))

    def append(self, acts: Sequence[Act]) -> Sequence[Refusal]:
        if acts:
            self._store.append(self._project, unpruned(self._store, self._project, acts))
        return ()

    def _after(self, cursor: str) -> list[tuple[int, Act]]:
        if not cursor:
            return self._store.arrivals(self._project, 0, ACTS + 1)
        number = cursor.partition(":")[0]
        if number.isdecimal() and len(number) < 19:
            rows = self._store.arrivals(self._project, int(number) - 1, ACTS + 2)
            if rows and _cursor(*rows[0]) == cursor:
                return rows[1:]
        raise Lost


def _cursor(number: int, act: Act) -> str:
    """An act that is sent again to a restored server may get its old number, but not its time."""
    received = act.fields.get("received")
    return f"{number}:{act.id}" + f":{received}" * bool(received)


def _fitting(acts: Sequence[Act]) -> int:
    """How many make a page. The acts of one write have one time, and stay together if they can."""
    sizes = accumulate(len(json.dumps(act)) for act in acts[:ACTS])
    most = sum(size <= BYTES for size in sizes)
    if most == len(acts):
        return most
    ends = (end for end in range(most, 0, -1) if acts[end - 1].time != acts[end].time)
    return next(ends, max(most, 1))


class Bookmark(NamedTuple):
    received: str = ""  # the far side's cursor
    sent: str = ""  # the near side's
    refusals: Sequence[Refusal] = ()


def exchange(
    near: Peer, far: Peer, bookmark: Bookmark, keep: Callable[[Bookmark], None], sends: bool = True
) -> None:
    """It may be cut short anywhere, and taken up from the last bookmark that it gave to `keep`."""
    try:
        _Exchange(near, far, bookmark, keep).run(sends)
    except Lost:
        keep(Bookmark())
        try:
            _Exchange(near, far, Bookmark(), keep).run(sends)
        except Lost:
            raise Unavailable(
                "The store keeps changing under the sync. If several servers answer at one "
                "address, they must share one Neo4j."
            ) from None


class _Exchange:
    def __init__(
        self, near: Peer, far: Peer, bookmark: Bookmark, keep: Callable[[Bookmark], None]
    ) -> None:
        self._near, self._far, self._bookmark, self._keep = near, far, bookmark, keep
        self._theirs: set[str] = set()

    def run(self, sends: bool) -> None:
        self._pull()
        while sends:
            page = self._near.arrivals(self._bookmark.sent)
            refusals: Sequence[Refusal] = ()
            if acts := [act for act in page.acts if act.id not in self._theirs]:
                refusals = self._far.append(acts)
                self._pull()  # only a cursor that is past them will tell if they are lost
            self._note(refusals, sent=page.cursor)
            if not (acts or page.has_more):
                return

    def _pull(self) -> None:
        while True:
            cursor = self._bookmark.received
            page = self._far.arrivals(cursor)
            self._note(page.refusals)  # `keep` may call it off, after a long wait
            self._theirs.update(act.id for act in page.acts)
            self._note(self._near.append(page.acts), received=page.cursor)
            if not page.has_more or page.cursor == cursor:
                return

    def _note(self, refusals: Sequence[Refusal], **cursors: str) -> None:
        latest = {each.act: each for each in (*self._bookmark.refusals, *refusals)}
        kept = tuple(latest.values())[-_REFUSALS:]
        self._bookmark = self._bookmark._replace(refusals=kept, **cursors)
        self._keep(self._bookmark)
