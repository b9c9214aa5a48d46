import time
from enum import StrEnum
from typing import Annotated

import typer

from memex_v1.cli.knowledge import opened
from memex_v1.cli.options import HERE, Repo, worktree
from memex_v1.cli.terminal import say


class Switch(StrEnum):
    ON = "on"
    OFF = "off"


def traces(
    switch: Annotated[
        Switch | None, typer.Argument(metavar="SWITCH", help="Without it, show which.")
    ] = None,
    repo: Repo = HERE,
) -> None:
    """Have each session leave a note of what it changed.

    Off until you opt in, for this project on this machine. The note names files and symbols, and
    has no prompt or transcript text.
    """
    from memex_v1.knowledge.facts.note import TRACE

    location = worktree(repo)
    with opened() as library:
        id, registry = library.project(location).id, library.registry
        since = registry.setting(id, TRACE)
        if switch:
            since = (since or time.time()) if switch is Switch.ON else None
            registry.set(id, TRACE, since)
    say(f"Traces of sessions are {'on' if since else 'off'} for {id}.")
