"""What the commands about the graph and its facts share."""

from __future__ import annotations

import getpass
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from memex_v1.cli.options import worktree
from memex_v1.cli.terminal import complain
from memex_v1.home import state_folder

if TYPE_CHECKING:
    from memex_v1.knowledge.choice import Login
    from memex_v1.knowledge.library import Library
    from memex_v1.knowledge.project import Project


@contextmanager
def opened(watch: bool = False, login: Login | None = None) -> Iterator[Library]:
    from memex_v1.knowledge.library import Library, explained

    home = state_folder()
    with explained(home), closing(Library(home, watch, login, complain)) as library:
        yield library


def complaining() -> Callable[[str], None]:
    """For stores that are passed over. It names each once."""
    return cache(complain)


@contextmanager
def indexed(repo: Path, watch: bool = False) -> Iterator[Project]:
    """With no daemon at work, only this brings a team's news and sends what is written."""
    from memex_v1.knowledge.team import rounds

    location, began = worktree(repo), time.time()
    with opened(watch) as library:
        project = library.project(location)
        rounds.nudge(library, project.id, rounds.IDLE, wait=1)
        with progress_bar() as progress:
            project.outlook(progress=progress)
        try:
            yield project
        finally:
            rounds.nudge(library, project.id, rounds.IDLE, wait=2)
            if unsent := rounds.unsent(library, project.id, began):
                complain(unsent)


def user_of(project: Project) -> str:
    names = project.worktree.git.run("config", "-z", "user.name")
    return names[0] if names else getpass.getuser()


@contextmanager
def if_slow(news: str, seconds: float = 2) -> Iterator[None]:
    timer = threading.Timer(seconds, complain, [news])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """On standard error, and only for a person."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = "{task.description:16}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    console, is_hidden = Console(stderr=True), not sys.stderr.isatty()
    with Progress(*columns, console=console, transient=True, disable=is_hidden) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total
        )
