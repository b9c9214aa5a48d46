"""What keeps a project current: for `init`, `watch` and the daemon's worker."""

from __future__ import annotations

import gc
from weakref import WeakKeyDictionary

from memex_v1.knowledge.clusters import keeping
from memex_v1.knowledge.graph.crew import Progress, quietly
from memex_v1.knowledge.graph.rows import At
from memex_v1.knowledge.library import Library
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.project import Project
from memex_v1.repo.location import Location
from memex_v1.repo.worktree import Worktree

_clustered: WeakKeyDictionary[Project, tuple[At, str]] = WeakKeyDictionary()


def tend(library: Library, location: Location, progress: Progress = quietly) -> Outlook:
    """With no change since last time, this costs next to nothing."""
    project = library.project(location)
    with project.lock:
        outlook = project.outlook(progress=progress)
    if _clustered.get(project) != (state := (outlook.graph.at, outlook.view.commit)):
        keeping.refresh(library.store, project.id)
        _clustered[project] = state
    return outlook


def settle_in() -> None:
    """For a process that will answer all day, once it has imported what it needs.

    Its caches hold very many objects and make few cycles. At the usual pace, looking for those
    doubles the time of the slowest answers.
    """
    gc.freeze()
    gc.set_threshold(20_000, 20, 50)


def pause_for(worktree: Worktree) -> float:
    """Seconds until it is worth looking again. Without a watcher, each look is a `git status`."""
    return 1 if worktree.tracker.is_watching else max(3, 50 * worktree.status_seconds)
