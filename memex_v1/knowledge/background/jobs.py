"""The jobs that keep a project current, for `init`, `watch`, servers and the daemon's worker."""

import gc
import time
from collections import deque
from collections.abc import Callable
from weakref import WeakKeyDictionary

from memex_v1.knowledge.background.maintenance import Maintenance
from memex_v1.knowledge.clusters import clusterings
from memex_v1.knowledge.graph.indexer import Progress, no_progress
from memex_v1.knowledge.mining import mined_facts
from memex_v1.knowledge.model.rows import GraphVersion
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.projects.project import Project
from memex_v1.knowledge.projects.published import PublishedProject
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.repo.location import Location
from memex_v1.repo.worktree import Worktree

_SWEPT = "local swept"  # in the store: when the last sweep of its facts began
_LOCATED = "local located"  # and the cursor up to which their code has been looked for
_HOUR = 3_600
_AT_ONCE = 200  # facts, so that an import does not keep the graph waiting

_clustered: WeakKeyDictionary[Project, tuple[GraphVersion, str]] = WeakKeyDictionary()


def refresh(
    manager: ProjectManager, location: Location, progress: Progress = no_progress
) -> ProjectView:
    """Bring the graph and the clusters up to date. With no change, this costs next to nothing."""
    project = manager.project(location)
    with project.lock:
        view = project.view(progress=progress)
    if _clustered.get(project) != (state := (view.graph.at, view.repo_view.commit)):
        clusterings.refresh(project.store, project.id)
        _clustered[project] = state
    return view


def maintain(
    project: Project | PublishedProject, view: ProjectView, pause: Callable[[], None] = lambda: None
) -> None:
    """Do a step of `memex maintain`, for a process that comes by every few seconds."""
    maintenance = Maintenance(project, view, pause=pause)
    if _claim_sweep(project, _HOUR):
        deque(maintenance.sweep(), maxlen=0)
    project.semantic.backfill(project.id, _AT_ONCE)
    deque(maintenance.compare(_AT_ONCE), maxlen=0)
    if isinstance(project, Project):
        _follow_renames(project, view)


def _follow_renames(project: Project, view: ProjectView) -> None:
    """Find the code of newly synced facts: it may have been renamed here, and hooks go by name."""
    store = project.store
    if page := store.changed(project.id, store.get_meta(project.id, _LOCATED) or 0, _AT_ONCE):
        with project.lock:
            facts = view.facts(FactFilter(ids=[id for id, _ in page], trusted=True))
            mined_facts.follow_renames(view, {p.path for fact in facts for p in fact.places})
        store.put_meta(project.id, {_LOCATED: page[-1][1]})


def maintain_daily(project: Project, view: ProjectView) -> None:
    """Do all maintenance once a day, for a server whose client fires no hooks to start a daemon."""
    if _claim_sweep(project, 24 * _HOUR):
        project.semantic.backfill(project.id)
        deque(Maintenance(project, view).run(), maxlen=0)


def _claim_sweep(project: Project | PublishedProject, interval: float) -> bool:
    """Whether a sweep is due, which restarts the clock. The first call only starts it."""
    last, now = project.store.get_meta(project.id, _SWEPT), time.time()
    if last is not None and 0 <= now - last < interval:
        return False
    project.store.put_meta(project.id, {_SWEPT: now})
    return last is not None


def tune_gc() -> None:
    """Collect garbage less often, in a long-lived process that has finished its imports.

    Its caches hold very many objects and make few cycles. At the usual pace, looking for those
    doubles the time of the slowest answers.
    """
    gc.freeze()
    gc.set_threshold(20_000, 20, 50)


def poll_interval(worktree: Worktree) -> float:
    """Return the seconds until the next look. Without a watcher, each look is a `git status`."""
    return 1 if worktree.tracker.is_watching else max(3, 50 * worktree.status_seconds)
