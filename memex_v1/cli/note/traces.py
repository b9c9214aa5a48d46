import time
from enum import StrEnum
from typing import Annotated

import typer

from memex_v1.cli._support.options import HERE, Repo
from memex_v1.cli._support.projects import open_project
from memex_v1.cli._support.terminal import say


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
    from memex_v1.knowledge.model.note import TRACE_TAG

    with open_project(repo) as (manager, project):
        id, registry = project.id, manager.registry
        since = registry.setting(id, TRACE_TAG)
        if switch:
            since = (since or time.time()) if switch is Switch.ON else None
            registry.set(id, TRACE_TAG, since)
    say(f"Traces of sessions are {'on' if since else 'off'} for {id}.")
