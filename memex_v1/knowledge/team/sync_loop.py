"""Sync in the background, for every process that lives long enough or has just written."""

from __future__ import annotations

import time
from contextlib import suppress

from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.team.channels import SyncChannel, TeamChannel, channel_of
from memex_v1.util.threads import run_detached

ACTIVE_INTERVAL, IDLE_INTERVAL = 3.0, 30.0  # seconds between rounds


def request_sync(
    manager: ProjectManager, project: str, pause: float = ACTIVE_INTERVAL, wait: float = 0
) -> None:
    """Start a round if the last is `pause` seconds old, or a write has yet to be sent.

    It waits `wait` seconds for it at most, and never raises: trouble is kept with the channel.
    """
    with suppress(Exception):
        if (channel := channel_of(manager, project)) and channel.is_due(pause):
            run_detached(lambda: _round(channel, wait)).result(wait)


def unsent_warning(manager: ProjectManager, project: str, since: float) -> str:
    """A line for one who began to write then, if that waits for a sync that fails.

    An agent may read it, so it has none of the server's words. Nor does it cost a write its answer.
    """
    with suppress(Exception):
        team = TeamChannel.of(manager, project)
        is_stuck = team and team.sends and team.status.is_failing
        if team and is_stuck and any(act.time >= since for act in team.unsent()):
            cause = "the server refuses the key" if team.status.is_refused else "the sync failed"
            return f"Kept here, and not yet sent to the team: {cause}. See `memex team status`."
    return ""


def _round(channel: SyncChannel, patience: float) -> None:
    with channel.lock(patience):
        channel.run()
        is_due = not patience and abs(time.time() - channel.status.published) >= IDLE_INTERVAL
        if not (is_due and channel.sends and isinstance(channel, TeamChannel)):
            return
        channel.note(published=time.time())
    with channel.lock(0, "publish"):  # which may take long, while facts go on flowing
        channel.publish()
