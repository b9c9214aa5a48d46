"""How a sync is getting on, as the local file has it. Hooks read this, so it asks nobody."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import NamedTuple

from memex_v1.knowledge.facts.model import Act
from memex_v1.knowledge.store import Store
from memex_v1.knowledge.team import travel
from memex_v1.knowledge.team.exchange import Bookmark, Lost, Refusal, Shelf

TEAM = "team"  # the name of its channel

_WORTH_A_WARNING = 3_600  # seconds of failure


class Standing(NamedTuple):
    bookmark: Bookmark = Bookmark()
    synced: float = 0
    tried: float = 0
    failures: int = 0  # in a row
    trouble: str = ""  # the last one's cause
    published: float = 0  # when the code graph was last offered
    failing_since: float = 0
    is_refused: bool = False  # the last failure was the key's, so waiting will not mend it

    @classmethod
    def of(cls, store: Store, project: str, channel: str) -> Standing:
        if not (kept := store.get(project, mark_of(channel))):
            return cls()
        (received, sent, refusals), *rest = kept
        return cls(Bookmark(received, sent, tuple(map(Refusal._make, refusals))), *rest)

    @property
    def is_failing(self) -> bool:
        """One failure with no cause may be a round that is under way."""
        return bool(self.trouble) or self.failures > 1

    def waiting(self, near: Shelf) -> Iterator[Act]:
        cursor, has_more = self.bookmark.sent, True
        try:
            while has_more:
                acts, cursor, has_more, _ = near.arrivals(cursor)
                yield from acts
        except Lost:
            yield from Standing().waiting(near) if cursor else ()


def mark_of(channel: str) -> str:
    return f"local sync {channel}"  # beside the acts, so that a restore takes both back


def warning(store: Store, project: str) -> str:
    """For the person, if the link to the team will not mend by itself, or has not for long."""
    standing = Standing.of(store, project, TEAM)
    if standing.is_refused:
        return f"facts are not being shared with the team. {standing.trouble}"
    is_long = standing.is_failing and 0 < standing.failing_since < time.time() - _WORTH_A_WARNING
    if is_long and any(standing.waiting(Shelf(store, project, travel.own))):
        return (
            "no sync with the team has succeeded for over an hour, and writes are waiting here. "
            "See `memex team status`."
        )
    return ""
