"""`Indexer`: summarizes and links files, a few in this process and many in a process pool.

The pool also keeps the memory of a full index out of a process that lives all day.
"""

import atexit
import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from pathspec import GitIgnoreSpec

from memex_v1.knowledge.graph.file_index import FileIndex
from memex_v1.knowledge.graph.invalidation import affected
from memex_v1.knowledge.graph.linking import file_graphs, link
from memex_v1.knowledge.graph.summary import PackedSummary
from memex_v1.knowledge.graph.summary_cache import BlobKey, SummaryCache
from memex_v1.knowledge.model.rows import FileGraphs, HistoryStep
from memex_v1.repo.content import ContentStore, View
from memex_v1.repo.location import Location
from memex_v1.repo.worktree import Worktree

Progress = Callable[[str, int, int], None]  # a stage, how much of it is done, and of how much
T = TypeVar("T")
_Job = Callable[[FileIndex, Sequence[str]], T]
_Checkout = tuple[Location, Path]  # with the state folder

_MANY = 300  # files, for which it pays to start processes
# Files in a batch. One of linking shares what it has resolved, and is one write to the store.
_SUMMARY_BATCH, _LINK_BATCH = 40, 150
_GC_THRESHOLD = 500_000  # the work makes few cycles, and looking for them costs a third more
_PROCESSES = min(os.cpu_count() or 1, 2)  # each takes about 85 MB


def no_progress(stage: str, done: int, total: int) -> None:
    pass


class Overlay(NamedTuple):
    """The graphs of the files in which a view differs from an indexed step."""

    step: HistoryStep | None
    files: FileIndex
    graphs: FileGraphs


class Indexer(ExitStack):
    """Use it in a `with` block, whose end shuts down any pool that was started."""

    def __init__(self, progress: Progress = no_progress) -> None:
        super().__init__()
        self._progress = progress
        self._pool: ProcessPoolExecutor | None = None

    def everything(self, index: FileIndex) -> Iterator[FileGraphs]:
        paths = set(filter(index.includes, index.committed()))
        index.worktree.note_manifests(index.committed())
        self._cover(index, sorted(paths))
        return self._link(index, paths.union(index.uncommitted))

    def difference(self, old: FileIndex, new: FileIndex) -> Iterator[FileGraphs]:
        """Return, in batches, the file graphs that turn the graph of `old` into that of `new`."""
        worktree = new.worktree
        inside = worktree.submodules.changed(old.view.submodules, new.view.submodules)
        self.cover(old)
        if not new.summaries.covers(new.coverage):
            self._cover(new, [*worktree.git.changed(old.view.commit, new.view.commit), *inside])
        changed = list(dict.fromkeys([*_changed(old, new), *inside]))
        worktree.note_manifests(changed)
        return self._link(new, affected(old, new, changed))

    def overlay(self, step: HistoryStep | None, index: FileIndex, last: Overlay | None) -> Overlay:
        """Build a view's overlay, on the `last` one if possible, so that it costs what changed."""
        if last and last.files.view.submodules != index.view.submodules:
            last = None  # one that has gone can no longer say which files it had
        if last and last.step == step and last.files.recipe == index.recipe:
            batches = [last.graphs, *self.difference(last.files, index)]
        elif step and step.recipe == index.recipe:
            batches = list(self.difference(index.at(View(step.commit, "", {})), index))
        else:
            step, batches = None, list(self.everything(index))
        return Overlay(step, index, {path: batch[path] for batch in batches for path in batch})

    def cover(self, index: FileIndex) -> None:
        """Make sure that the cache has a summary of every file of the index's commit."""
        if not index.summaries.covers(index.coverage):
            self._cover(index, index.committed())

    def _cover(self, index: FileIndex, paths: Collection[str]) -> None:
        missing = [path for path, _ in index.summaries.missing(index.keys(paths))]
        for batch in self._each("Reading files", _summarize, index, missing, _SUMMARY_BATCH):
            index.summaries.add(batch)
        index.summaries.cover(index.coverage)

    def _link(self, index: FileIndex, paths: Collection[str]) -> Iterator[FileGraphs]:
        batches = self._each("Resolving names", link, index, sorted(paths), _LINK_BATCH)
        return map(file_graphs, batches)

    def _each(
        self, stage: str, job: _Job[T], index: FileIndex, paths: Sequence[str], size: int
    ) -> Iterator[T]:
        batches = [paths[at : at + size] for at in range(0, len(paths), size)]
        needs_disk = job is link and index.view.files  # the pool sees only what is committed
        if len(paths) >= _MANY and not needs_disk:
            results = self._in_pool(job, index, batches)
        else:
            results = (job(index, batch) for batch in batches)
        for count, result in enumerate(results, 1):
            yield result
            self._progress(stage, min(count * size, len(paths)), len(paths))

    def _in_pool(self, job: _Job[T], index: FileIndex, batches: list[Sequence[str]]) -> Iterator[T]:
        """Run a few batches at a time, or results would pile up behind a slow store."""
        self._pool = self._pool or self._start()
        where = index.worktree.location, index.summaries.home
        view = replace(index.view, files={})
        waiting: deque[Future[T]] = deque()
        for batch in batches:
            waiting.append(self._pool.submit(_run, job, where, view, index.exclude, batch))
            if len(waiting) > 4 * _PROCESSES:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

    def _start(self) -> ProcessPoolExecutor:
        pool = ProcessPoolExecutor(_PROCESSES, multiprocessing.get_context("spawn"), _init_process)
        self.callback(pool.shutdown, cancel_futures=True)
        self.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(_GC_THRESHOLD)
        return pool


def _changed(old: FileIndex, new: FileIndex) -> list[str]:
    """Return the files that differ. A view also lists those that were touched or put back."""
    worktree, listed = new.worktree, {*old.view.files, *new.view.files}
    paths = worktree.changed(old.view, new.view)
    return [p for p in paths if p not in listed or worktree.differs(old.view, new.view, p)]


def _summarize(index: FileIndex, paths: Sequence[str]) -> list[tuple[BlobKey, PackedSummary]]:
    keys, read = [(path, index.blob(path)) for path in paths], index.worktree.uncached_blob
    return [(key, index.summaries.of_source(key[0], read(*key))) for key in keys]


# What follows runs in the other processes.


def _init_process() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it too, and ends the pool
    threading.Thread(target=end_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)  # hooks come first
    gc.set_threshold(_GC_THRESHOLD)
    atexit.register(os._exit, 0)  # the parent waits, and has no use for each object being freed


_indexes: dict[tuple[_Checkout, str], FileIndex] = {}


def _run(
    job: _Job[T], where: _Checkout, view: View, exclude: GitIgnoreSpec, batch: Sequence[str]
) -> T:
    key = where, view.id
    if key not in _indexes:
        _indexes.clear()
        _indexes[key] = FileIndex(*_open(*where), exclude, view)
        _indexes[key].worktree.note_manifests(_indexes[key].committed())
    return job(_indexes[key], batch)


@cache
def _open(location: Location, home: Path) -> tuple[Worktree, SummaryCache]:
    return Worktree(location, ContentStore(), watch=False), SummaryCache(home)
