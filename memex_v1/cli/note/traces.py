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
    switch: Annotated[Switch | None, typer.Argument(help="Without it, show which.")] = None,
    repo: Repo = HERE,
) -> None:
    """Have each session leave a note of the files and symbols that it changed.

    Off until you opt in, for this project on this machine. It has no prompt or transcript text.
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
