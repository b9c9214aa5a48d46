"""What keeps a project current: for `init`, `watch` and the daemon's worker."""

from __future__ import annotations

import gc
import time
from collections import deque
from collections.abc import Callable
from weakref import WeakKeyDictionary

from memex_v1.knowledge import harvest
from memex_v1.knowledge.clusters import keeping
from memex_v1.knowledge.graph.crew import Progress, quietly
from memex_v1.knowledge.graph.rows import At
from memex_v1.knowledge.library import Library
from memex_v1.knowledge.notes.maintenance import Maintenance
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.project import Project
from memex_v1.knowledge.published import Published
from memex_v1.knowledge.store import Wanted
from memex_v1.repo.location import Location
from memex_v1.repo.worktree import Worktree

_SWEPT = "local swept"  # in the store: when the last sweep of its facts began
_LOCATED = "local located"  # and the cursor up to which their code has been looked for
_HOUR = 3_600
_AT_ONCE = 200  # facts, so that an import does not keep the graph waiting

_clustered: WeakKeyDictionary[Project, tuple[At, str]] = WeakKeyDictionary()


def tend(library: Library, location: Location, progress: Progress = quietly) -> Outlook:
    """With no change since last time, this costs next to nothing."""
    project = library.project(location)
    with project.lock:
        outlook = project.outlook(progress=progress)
    if _clustered.get(project) != (state := (outlook.graph.at, outlook.view.commit)):
        keeping.refresh(project.store, project.id)
        _clustered[project] = state
    return outlook


def look_after(
    project: Project | Published, outlook: Outlook, pause: Callable[[], None] = lambda: None
) -> None:
    """A step of what `memex maintain` does, for a process that comes by every few seconds."""
    maintenance = Maintenance(project, outlook, pause=pause)
    if _takes_turn(project, _HOUR):
        deque(maintenance.sweep(), maxlen=0)
    project.meaning.fill(project.id, _AT_ONCE)
    deque(maintenance.compare(_AT_ONCE), maxlen=0)
    if isinstance(project, Project):
        _locate(project, outlook)


def _locate(project: Project, outlook: Outlook) -> None:
    """A teammate's fact may come after its code was renamed here, and hooks go by the name."""
    store = project.store
    if page := store.changed(project.id, store.get(project.id, _LOCATED) or 0, _AT_ONCE):
        with project.lock:
            facts = outlook.facts(Wanted(ids=[id for id, _ in page], vouched=True))
            harvest.follow(outlook, {place.path for fact in facts for place in fact.places})
        store.put(project.id, {_LOCATED: page[-1][1]})


def stand_in(project: Project, outlook: Outlook) -> None:
    """For a server whose client fires no hooks, and so starts no daemon."""
    if _takes_turn(project, 24 * _HOUR):
        project.meaning.fill(project.id)
        deque(Maintenance(project, outlook).run(), maxlen=0)


def _takes_turn(project: Project | Published, pause: float) -> bool:
    """The first look starts the clock: a new project has nothing to sweep."""
    last, now = project.store.get(project.id, _SWEPT), time.time()
    if last is None or not 0 <= now - last < pause:
        project.store.put(project.id, {_SWEPT: now})
        return last is not None
    return False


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
