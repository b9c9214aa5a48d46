"""Sync in the background, for every process that lives long enough or has just written."""

import time
from contextlib import suppress

from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.team.channels import SyncChannel, TeamChannel, channel_of
from memex_v1.util.threads import call_with_timeout

ACTIVE_INTERVAL, IDLE_INTERVAL = 3.0, 30.0  # seconds between syncs


def request_sync(
    manager: ProjectManager, project: str, pause: float = ACTIVE_INTERVAL, wait: float = 0
) -> None:
    """Start a sync if the last one is `pause` seconds old, or a write has yet to be sent.

    It waits at most `wait` seconds, and never raises: a failure is kept in the channel's status.
    """
    with suppress(Exception):
        if (channel := channel_of(manager, project)) and channel.is_due(pause):
            call_with_timeout(lambda: _sync_once(channel, wait), wait)


def unsent_warning(manager: ProjectManager, project: str, since: float) -> str:
    """Return a warning if a write made since that time is waiting for a sync that fails.

    An agent may read it, so it has none of the server's words. It never raises.
    """
    with suppress(Exception):
        team = TeamChannel.of(manager, project)
        is_stuck = team and team.sends and team.status.is_failing
        if team and is_stuck and any(event.time >= since for event in team.unsent()):
            cause = "the server refuses the key" if team.status.is_refused else "the sync failed"
            return f"Kept here, and not yet sent to the team: {cause}. See `memex team status`."
    return ""


def _sync_once(channel: SyncChannel, timeout: float) -> None:
    with channel.lock(timeout):
        channel.run()
        is_due = not timeout and abs(time.time() - channel.status.published) >= IDLE_INTERVAL
        if not (is_due and channel.sends and isinstance(channel, TeamChannel)):
            return
        channel.record(published=time.time())
    with channel.lock(0, "publish"):  # which may take long, while facts go on flowing
        channel.publish()
