"""Open the projects, for a command that needs the graph or the facts."""

from __future__ import annotations

import getpass
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from memex_v1.cli._support.options import locate_repo
from memex_v1.cli._support.terminal import complain, progress_bar
from memex_v1.repo.location import Location
from memex_v1.util.home import state_folder

if TYPE_CHECKING:
    from memex_v1.knowledge.projects.manager import ProjectManager
    from memex_v1.knowledge.projects.project import Project
    from memex_v1.knowledge.storage.config import StoreConfig
    from memex_v1.knowledge.storage.protocol import Store

NO_PROJECTS = "There are no projects yet. Run `memex init` in a repository."


@contextmanager
def open_projects(
    watch: bool = False, config: StoreConfig | None = None
) -> Iterator[ProjectManager]:
    from memex_v1.knowledge.projects.manager import ProjectManager, friendly_errors

    home = state_folder()
    with friendly_errors(home), closing(ProjectManager(home, watch, config, complain)) as manager:
        yield manager


@contextmanager
def open_project(repo: Path, watch: bool = False) -> Iterator[tuple[ProjectManager, Project]]:
    location = locate_repo(repo)
    with open_projects(watch) as manager:
        yield manager, manager.project(location)


@contextmanager
def indexed_project(repo: Path, watch: bool = False) -> Iterator[Project]:
    """Open and index a project. Sync with its team before and after, as no daemon may run."""
    from memex_v1.knowledge.team import sync_loop

    began = time.time()
    with open_project(repo, watch) as (manager, project):
        sync_loop.request_sync(manager, project.id, sync_loop.IDLE_INTERVAL, wait=1)
        with progress_bar() as progress:
            project.view(progress=progress)
        try:
            yield project
        finally:
            sync_loop.request_sync(manager, project.id, sync_loop.IDLE_INTERVAL, wait=2)
            if unsent := sync_loop.unsent_warning(manager, project.id, began):
                complain(unsent)


def project_id_of(location: Location, pin: bool = False) -> str:
    """Return the id of the repository's project. Only `pin` stores one in its git folder."""
    from memex_v1.repo.git import Git
    from memex_v1.repo.identity import ensure_id, project_id

    git = Git(location)
    return ensure_id(location, git) if pin else project_id(location, git)


def fact_counts(store: Store, project: str) -> dict[str, int]:
    """Count the project's live facts of each kind."""
    from memex_v1.knowledge.model.fact import FactKind
    from memex_v1.knowledge.storage.protocol import FactFilter

    return {kind: store.count(project, FactFilter(kind=kind)) for kind in FactKind}


def user_name(project: Project) -> str:
    names = project.worktree.git.run("config", "-z", "user.name")
    return names[0] if names else getpass.getuser()
