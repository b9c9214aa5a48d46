"""What the commands about the graph and its facts share."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from memex_v1.home import state_folder

if TYPE_CHECKING:
    from memex_v1.knowledge.library import Library


@contextmanager
def opened(watch: bool = False) -> Iterator[Library]:
    from memex_v1.knowledge.library import Library, explained

    home = state_folder()
    with explained(home), closing(Library(home, watch)) as library:
        yield library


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
