from __future__ import annotations

import time
from contextlib import suppress
from typing import TYPE_CHECKING

from memex_v1.cli._support.options import HERE, Repo, locate_repo
from memex_v1.cli._support.projects import open_projects
from memex_v1.cli._support.terminal import complain, progress_bar, say
from memex_v1.code import quoting
from memex_v1.util.errors import MemexError

if TYPE_CHECKING:
    from memex_v1.knowledge.query.view import ProjectView


def watch(repo: Repo = HERE) -> None:
    """Keep the graph and the memory current, until Ctrl-C.

    The daemon does this by itself while an agent is at work. Both also sync with a team, and
    distil commits if `memex model` is on.
    """
    from memex_v1.hosts.denied_paths import denied_in
    from memex_v1.knowledge.background.jobs import maintain, poll_interval, refresh
    from memex_v1.knowledge.llm.background import BackgroundDistiller
    from memex_v1.knowledge.projects.manager import friendly_errors
    from memex_v1.knowledge.team import sync_loop

    location, trouble = locate_repo(repo), ""
    distiller = BackgroundDistiller(
        denied_in, lambda _, error: complain(f"Commits were not distilled: {error}")
    )
    with open_projects(watch=True) as manager, suppress(KeyboardInterrupt):
        with progress_bar() as progress:
            last = refresh(manager, location, progress=progress)
        say(f"Watching {location.root} ({last.project}). Ctrl-C stops.")
        while location.git_dir.exists():
            time.sleep(poll_interval(last.code.worktree))
            sync_loop.request_sync(manager, last.project)
            try:
                with friendly_errors(manager.home):
                    now = refresh(manager, location)
                    distiller.start_if_due(manager, now.project, location)
                    maintain(manager.project(location), now)
            except (MemexError, OSError) as error:  # git may be half way through something
                if str(error) != trouble:
                    complain(trouble := str(error))
                continue
            if changes := _changes(last, now):
                say(f"{time.strftime('%H:%M:%S')} {changes}")
            last, trouble = now, ""
        raise MemexError(f"{location.root} is no longer a git repository.")


def _changes(last: ProjectView, now: ProjectView) -> str:
    old, new = last.repo_view, now.repo_view
    files = quoting.listed(list(now.code.worktree.changed(old, new)), 5, quoting.name)
    moved = f"commit {new.commit[:9]}" if new.commit != old.commit else ""
    return ": ".join(filter(None, [moved, files]))
