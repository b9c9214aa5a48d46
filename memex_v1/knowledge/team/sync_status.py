"""How a sync is getting on, as the local file has it. Hooks read this, so it asks nobody."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import NamedTuple

from memex_v1.knowledge.model.fact_events import FactEvent
from memex_v1.knowledge.storage.protocol import Store
from memex_v1.knowledge.team import sync_rules
from memex_v1.knowledge.team.exchange import Checkpoint, RefusedEvent, StorePeer, UnknownCursor

TEAM = "team"  # the name of its channel

_WORTH_A_WARNING = 3_600  # seconds of failure


class SyncStatus(NamedTuple):
    checkpoint: Checkpoint = Checkpoint()
    synced: float = 0
    tried: float = 0
    failures: int = 0  # in a row
    trouble: str = ""  # the last one's cause
    published: float = 0  # when the code graph was last offered
    failing_since: float = 0
    is_refused: bool = False  # the last failure was the key's, so waiting will not mend it

    @classmethod
    def of(cls, store: Store, project: str, channel: str) -> SyncStatus:
        if not (kept := store.get_meta(project, meta_key(channel))):
            return cls()
        (received, sent, refusals), *rest = kept
        return cls(Checkpoint(received, sent, tuple(map(RefusedEvent._make, refusals))), *rest)

    @property
    def is_failing(self) -> bool:
        """One failure with no cause may be a round that is under way."""
        return bool(self.trouble) or self.failures > 1

    def waiting(self, near: StorePeer) -> Iterator[FactEvent]:
        cursor, has_more = self.checkpoint.sent, True
        try:
            while has_more:
                acts, cursor, has_more, _ = near.events_after(cursor)
                yield from acts
        except UnknownCursor:
            yield from SyncStatus().waiting(near) if cursor else ()


def meta_key(channel: str) -> str:
    return f"local sync {channel}"  # beside the acts, so that a restore takes both back


def warning(store: Store, project: str) -> str:
    """For the person, if the link to the team will not mend by itself, or has not for long."""
    standing = SyncStatus.of(store, project, TEAM)
    if standing.is_refused:
        return f"facts are not being shared with the team. {standing.trouble}"
    is_long = standing.is_failing and 0 < standing.failing_since < time.time() - _WORTH_A_WARNING
    if is_long and any(standing.waiting(StorePeer(store, project, sync_rules.own_shareable))):
        return (
            "no sync with the team has succeeded for over an hour, and writes are waiting here. "
            "See `memex team status`."
        )
    return ""
