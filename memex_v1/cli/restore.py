import os
from pathlib import Path
from typing import Annotated

import typer

from memex_v1.cli._support.options import HERE, UnusedRepo
from memex_v1.cli._support.terminal import say
from memex_v1.code.quoting import counted
from memex_v1.util.errors import MemexError
from memex_v1.util.home import state_folder

File = Annotated[Path, typer.Argument(metavar="FILE", help="What `memex backup` wrote.")]
Yes = Annotated[bool, typer.Option("--yes", help="Confirm. Without it, FILE is only checked.")]


def restore(file: File, yes: Yes = False, repo: UnusedRepo = HERE) -> None:
    """Replace the knowledge of all projects with a backup.

    What it replaces is kept. Running servers answer from the backup at once. What is kept in
    Neo4j is left as it is.
    """
    from memex_v1.knowledge.projects.manager import friendly_errors
    from memex_v1.knowledge.storage.sqlite import backups

    home, path = state_folder(), Path(os.path.expanduser(file))
    with friendly_errors(home):
        contents, kept = backups.restore(home, path) if yes else (backups.inspect(home, path), [])
    what = f"{counted(contents.projects, 'project')} with {counted(contents.facts, 'fact')}"
    if not yes:
        raise MemexError(
            f"{path} is sound, and holds {what}. Add --yes to put it in place of all the "
            f"knowledge in {home}."
        )
    say(f"Restored {what} from {path}")
    for each in kept:
        say(f"What it replaced is kept in {each}")
