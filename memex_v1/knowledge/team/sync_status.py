"""The status of a sync, kept in the local store. Hooks read it, so it uses no network."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import NamedTuple

from memex_v1.knowledge.model.fact_events import FactEvent
from memex_v1.knowledge.storage.protocol import Store
from memex_v1.knowledge.team import sync_rules
from memex_v1.knowledge.team.exchange import Checkpoint, RefusedEvent, StorePeer, UnknownCursor

TEAM = "team"  # the name of its channel

_WARN_AFTER = 3_600  # seconds of failure


class SyncStatus(NamedTuple):
    checkpoint: Checkpoint = Checkpoint()
    synced: float = 0
    tried: float = 0
    failures: int = 0  # in a row
    trouble: str = ""  # the last one's cause
    published: float = 0  # when the code graph was last offered
    failing_since: float = 0
    is_refused: bool = False  # the last failure was the key's, so waiting will not help

    @classmethod
    def of(cls, store: Store, project: str, channel: str) -> SyncStatus:
        if not (kept := store.get_meta(project, meta_key(channel))):
            return cls()
        (received, sent, refusals), *rest = kept
        return cls(Checkpoint(received, sent, tuple(map(RefusedEvent._make, refusals))), *rest)

    @property
    def is_failing(self) -> bool:
        """Whether the sync fails. One failure with no cause may be a sync that is under way."""
        return bool(self.trouble) or self.failures > 1

    def waiting(self, local: StorePeer) -> Iterator[FactEvent]:
        """Yield the local events that have not been sent yet."""
        cursor, has_more = self.checkpoint.sent, True
        try:
            while has_more:
                events, cursor, has_more, _ = local.events_after(cursor)
                yield from events
        except UnknownCursor:
            if cursor:
                yield from SyncStatus().waiting(local)


def meta_key(channel: str) -> str:
    return f"local sync {channel}"  # beside the events, so that a restore takes both back


def warning(store: Store, project: str) -> str:
    """Return a warning for the user if the key is refused, or syncs have long been failing."""
    status = SyncStatus.of(store, project, TEAM)
    if status.is_refused:
        return f"facts are not being shared with the team. {status.trouble}"
    is_long = status.is_failing and 0 < status.failing_since < time.time() - _WARN_AFTER
    if is_long and any(status.waiting(StorePeer(store, project, sync_rules.own_shareable))):
        return (
            "no sync with the team has succeeded for over an hour, and writes are waiting here. "
            "See `memex team status`."
        )
    return ""
