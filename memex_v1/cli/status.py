import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from typing import Annotated

import typer

from memex_v1.cli._support.guard_db import open_guard_db
from memex_v1.cli._support.options import HERE, Repo, locate_repo
from memex_v1.cli._support.terminal import redraw, say
from memex_v1.cli.log import headline
from memex_v1.code import quoting
from memex_v1.daemon.control import health
from memex_v1.guard.history import verdict_log
from memex_v1.guard.notices.agent_names import agent_name
from memex_v1.repo.database import Database
from memex_v1.repo.location import Location
from memex_v1.repo.mode import get_mode
from memex_v1.util.errors import MemexError
from memex_v1.util.home import state_folder

_ACTIVE_SECONDS = 3600
_REFRESH_SECONDS = 2
_HOLDS = 5
_LISTED = 6

Watch = Annotated[bool, typer.Option("--watch", help="Keep it up to date, until Ctrl-C.")]


def status(watch: Watch = False, repo: Repo = HERE) -> None:
    """Show the agents at work in this repository.

    For each agent that was active in the last hour, in any worktree: what it has read and edited,
    what has gone stale for it, and the uses that it has yet to mend. Then the latest holds. To test
    the guard, use `memex v1 doctor`.
    """
    location, shown = locate_repo(repo), ""
    with suppress(KeyboardInterrupt):
        while True:
            with open_guard_db() as database:
                text = "\n".join(_report(location, database))
            if not watch:
                say(text)
                return
            if text != shown:
                redraw(shown := text)
            time.sleep(_REFRESH_SECONDS)


def _report(location: Location, database: Database) -> Iterator[str]:
    from memex_v1.guard.reports.activity import activities
    from memex_v1.guard.session.store import AgentStore
    from memex_v1.repo.content import ContentStore
    from memex_v1.repo.worktree import Worktree

    yield f"{location.root}: the mode is {get_mode(location)}. {_daemon()}"
    content = ContentStore(database)
    with ExitStack() as stack:
        worktrees = {
            str(place.root): stack.enter_context(closing(Worktree(place, content, watch=False)))
            for place in location.worktrees()
        }
        since = time.time() - _ACTIVE_SECONDS
        found = list(activities(AgentStore(database, content), worktrees, since))
        for activity in found:
            branch = quoting.name(worktrees[activity.worktree].branch) or "a detached HEAD"
            minutes = int(time.time() - activity.active) // 60
            when = f"{quoting.counted(minutes, 'minute')} ago" if minutes > 0 else "just now"
            yield f"\n{agent_name(activity.agent)}, {when}, on {branch} in {activity.worktree}"
            yield from _listed("read", list(map(quoting.name, activity.read)))
            yield from _listed("edited", list(map(quoting.name, activity.edited)))
            yield from _listed("stale", activity.stale)
            yield from (f"  {'broken:':8}{place}" for place in activity.breaks)
        holds = {
            id: entry
            for each in worktrees.values()
            for id, entry in verdict_log.latest(database, each.root, ["hold"], _HOLDS).items()
        }
    if not found:
        yield "\nNo agent has been active here in the last hour."
    if holds:
        yield "\nLatest holds (`memex v1 log` has their notices):"
        yield from (f"  {headline(id, holds[id])}" for id in sorted(holds)[-_HOLDS:])


def _daemon() -> str:
    try:
        daemon = health(state_folder())
    except MemexError as error:
        return str(error)
    return f"The daemon runs (pid {daemon.pid})." if daemon else "The next hook starts the daemon."


def _listed(title: str, items: Sequence[str]) -> Iterator[str]:
    if items:
        yield f"  {title + ':':8}{quoting.listed(items, _LISTED)}"
