from pathlib import Path
from typing import Annotated

import typer

from memex_v1.cli._support.options import HERE, UnusedRepo
from memex_v1.cli._support.projects import open_projects
from memex_v1.cli._support.terminal import complain, say
from memex_v1.cli._support.transfer import Force, output_path
from memex_v1.code.quoting import counted
from memex_v1.util.errors import MemexError
from memex_v1.util.home import state_folder

File = Annotated[
    Path | None,
    typer.Argument(metavar="FILE", help="By default, a dated file in the state folder's backups/."),
]


def backup(file: File = None, force: Force = False, repo: UnusedRepo = HERE) -> None:
    """Copy the knowledge of all projects to one file.

    `memex restore` puts it back. Agents can go on working meanwhile. What is kept in Neo4j needs a
    backup of its own, or `memex export`.
    """
    from memex_v1.knowledge.projects.manager import friendly_errors
    from memex_v1.knowledge.storage.sqlite import backups, schema

    home = state_folder()
    if not (home / schema.FILE).exists():
        raise MemexError(f"There is nothing to back up in {home}. Run `memex init` first.")
    path = output_path(file) if file else backups.new_path(home)
    with friendly_errors(home):
        projects, facts = backups.back_up(home, path, force)
    say(f"Backed up {counted(projects, 'project')} with {counted(facts, 'fact')} to {path}")
    with open_projects() as manager:
        ids = sorted({each.project for each in manager.registry.checkouts()})
        for id in filter(manager.is_mirrored, ids):
            complain(f"{id} is kept in Neo4j, so this may lack some of it. Use `memex export`.")
