"""Sync in the background, for every process that lives long enough or has just written."""

from __future__ import annotations

import time
from contextlib import suppress

from memex_v1.knowledge.aside import aside
from memex_v1.knowledge.library import Library
from memex_v1.knowledge.team.channels import Channel, Team, channel_of

AT_WORK, IDLE = 3.0, 30.0  # seconds between rounds


def nudge(library: Library, project: str, pause: float = AT_WORK, wait: float = 0) -> None:
    """Start a round if the last is `pause` seconds old, or a write has yet to be sent.

    It waits `wait` seconds for it at most, and never raises: trouble is kept with the channel.
    """
    with suppress(Exception):
        if (channel := channel_of(library, project)) and channel.is_due(pause):
            aside(lambda: _round(channel, wait)).result(wait)


def _round(channel: Channel, patience: float) -> None:
    with channel.lock(patience):
        channel.run()
        is_due = not patience and abs(time.time() - channel.standing.published) >= IDLE
        if not (is_due and channel.sends and isinstance(channel, Team)):
            return
        channel.note(published=time.time())
    with channel.lock(0, "publish"):  # which may take long, while facts go on flowing
        channel.publish()
