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


def unsent(library: Library, project: str, since: float) -> str:
    """A line for one who began to write then, if that waits for a sync that fails.

    An agent may read it, so it has none of the server's words. Nor does it cost a write its answer.
    """
    with suppress(Exception):
        team = Team.of(library, project)
        is_stuck = team and team.sends and team.standing.is_failing
        if team and is_stuck and any(act.time >= since for act in team.unsent()):
            cause = "the server refuses the key" if team.standing.is_refused else "the sync failed"
            return f"Kept here, and not yet sent to the team: {cause}. See `memex team status`."
    return ""


def _round(channel: Channel, patience: float) -> None:
    with channel.lock(patience):
        channel.run()
        is_due = not patience and abs(time.time() - channel.standing.published) >= IDLE
        if not (is_due and channel.sends and isinstance(channel, Team)):
            return
        channel.note(published=time.time())
    with channel.lock(0, "publish"):  # which may take long, while facts go on flowing
        channel.publish()
