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

from memex_v1.cli._support.options import locate_repo
from memex_v1.cli._support.terminal import complain
from memex_v1.util.home import state_folder

if TYPE_CHECKING:
    from memex_v1.knowledge.projects.manager import ProjectManager
    from memex_v1.knowledge.projects.project import Project
    from memex_v1.knowledge.storage.config import StoreConfig


@contextmanager
def open_projects(
    watch: bool = False, login: StoreConfig | None = None
) -> Iterator[ProjectManager]:
    from memex_v1.knowledge.projects.manager import ProjectManager, friendly_errors

    home = state_folder()
    with friendly_errors(home), closing(ProjectManager(home, watch, login, complain)) as manager:
        yield manager


def complain_once() -> Callable[[str], None]:
    """For stores that are passed over. It names each once."""
    return cache(complain)


@contextmanager
def indexed_project(repo: Path, watch: bool = False) -> Iterator[Project]:
    """With no daemon at work, only this brings a team's news and sends what is written."""
    from memex_v1.knowledge.team import sync_loop

    location, began = locate_repo(repo), time.time()
    with open_projects(watch) as manager:
        project = manager.project(location)
        sync_loop.request_sync(manager, project.id, sync_loop.IDLE_INTERVAL, wait=1)
        with progress_bar() as progress:
            project.view(progress=progress)
        try:
            yield project
        finally:
            sync_loop.request_sync(manager, project.id, sync_loop.IDLE_INTERVAL, wait=2)
            if unsent := sync_loop.unsent_warning(manager, project.id, began):
                complain(unsent)


def user_name(project: Project) -> str:
    names = project.worktree.git.run("config", "-z", "user.name")
    return names[0] if names else getpass.getuser()


@contextmanager
def complain_if_slow(news: str, seconds: float = 2) -> Iterator[None]:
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
