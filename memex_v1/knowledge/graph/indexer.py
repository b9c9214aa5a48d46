"""Sketch and link files: a few in this process, and many in processes of their own.

Those also keep the memory of a full index out of a process that lives all day.
"""

from __future__ import annotations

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
from functools import cache
from pathlib import Path
from typing import TypeVar

from pathspec import GitIgnoreSpec

from memex_v1.knowledge.graph.file_index import FileIndex
from memex_v1.knowledge.graph.invalidation import affected
from memex_v1.knowledge.graph.linking import link, parts_of
from memex_v1.knowledge.graph.summary import PackedSummary
from memex_v1.knowledge.graph.summary_cache import BlobKey, SummaryCache
from memex_v1.knowledge.model.rows import FileGraphs
from memex_v1.repo.content import ContentStore, View
from memex_v1.repo.location import Location
from memex_v1.repo.worktree import Worktree

Progress = Callable[[str, int, int], None]  # a stage, how much of it is done, and of how much
T = TypeVar("T")

_MANY = 300  # files, for which it pays to start processes
# Files in a batch. One of linking shares what it has resolved, and is one write to the store.
_DRAWN, _LINKED = 40, 150
_OBJECTS = 500_000  # between collections: the work makes few cycles, and looking costs a third more
_PROCESSES = min(os.cpu_count() or 1, 2)  # each takes about 85 MB


def no_progress(stage: str, done: int, total: int) -> None:
    pass


class Indexer:
    def __init__(self, progress: Progress = no_progress) -> None:
        self._progress = progress
        self._pool: ProcessPoolExecutor | None = None
        self._ending = ExitStack()

    def __enter__(self) -> Indexer:
        return self

    def __exit__(self, *_: object) -> None:
        self._ending.close()

    def everything(self, file_index: FileIndex) -> Iterator[FileGraphs]:
        paths = set(filter(file_index.takes, file_index.committed()))
        file_index.worktree.note_manifests(file_index.committed())
        self._cover(file_index, sorted(paths))
        return self._link(file_index, paths.union(file_index.drafts))

    def difference(self, old: FileIndex, new: FileIndex) -> Iterator[FileGraphs]:
        """The parts that turn the graph of `old` into that of `new`."""
        git = new.worktree.git
        self.cover(old)
        if not new.summaries.covers(new.coverage):
            self._cover(new, git.changed(old.view.commit, new.view.commit))
        new.worktree.note_manifests(changed := _changed(old, new))
        return self._link(new, affected(old, new, changed))

    def cover(self, file_index: FileIndex) -> None:
        """See that the cache has all of its commit."""
        if not file_index.summaries.covers(file_index.coverage):
            self._cover(file_index, file_index.committed())

    def _cover(self, file_index: FileIndex, paths: Collection[str]) -> None:
        missing = [path for path, _ in file_index.summaries.missing(file_index.keys(paths))]
        for drawn in self._each("Reading files", _draw, file_index, missing, _DRAWN):
            file_index.summaries.add(drawn)
        file_index.summaries.cover(file_index.coverage)

    def _link(self, file_index: FileIndex, paths: Collection[str]) -> Iterator[FileGraphs]:
        is_committed = not file_index.view.files
        batches = self._each(
            "Resolving names", link, file_index, sorted(paths), _LINKED, is_committed
        )
        return map(parts_of, batches)

    def _each(
        self,
        stage: str,
        job: Callable[[FileIndex, Sequence[str]], T],
        file_index: FileIndex,
        paths: Sequence[str],
        size: int,
        is_committed: bool = True,
    ) -> Iterator[T]:
        batches = [paths[at : at + size] for at in range(0, len(paths), size)]
        if len(paths) >= _MANY and is_committed:
            results = self._elsewhere(job, file_index, batches)
        else:
            results = (job(file_index, batch) for batch in batches)
        for count, result in enumerate(results, 1):
            yield result
            self._progress(stage, min(count * size, len(paths)), len(paths))

    def _elsewhere(
        self,
        job: Callable[[FileIndex, Sequence[str]], T],
        file_index: FileIndex,
        batches: list[Sequence[str]],
    ) -> Iterator[T]:
        """Few batches are under way at once, or results would pile up behind a slow store."""
        self._pool = self._pool or self._start()
        where = file_index.worktree.location, file_index.summaries.home, file_index.view.commit
        waiting: deque[Future[T]] = deque()
        for batch in batches:
            waiting.append(self._pool.submit(_run, job, where, file_index.exclude, batch))
            if len(waiting) > 4 * _PROCESSES:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

    def _start(self) -> ProcessPoolExecutor:
        pool = ProcessPoolExecutor(_PROCESSES, multiprocessing.get_context("spawn"), _begin)
        self._ending.callback(pool.shutdown, cancel_futures=True)
        self._ending.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(_OBJECTS)
        return pool


def _changed(old: FileIndex, new: FileIndex) -> list[str]:
    """A view also lists files that were only touched, or were changed and put back."""
    worktree, doubted = new.worktree, {*old.view.files, *new.view.files}
    paths = worktree.changed(old.view, new.view)
    return [p for p in paths if p not in doubted or worktree.differs(old.view, new.view, p)]


def _draw(file_index: FileIndex, paths: Sequence[str]) -> list[tuple[BlobKey, PackedSummary]]:
    blobs = ((path, file_index.blob(path)) for path in paths)
    return [
        (key, file_index.summaries.drawn(key[0], file_index.worktree.uncached_blob(*key)))
        for key in blobs
    ]


# What follows runs in the other processes.


def _begin() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it too, and ends the pool
    threading.Thread(target=end_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)  # hooks come first
    gc.set_threshold(_OBJECTS)
    atexit.register(os._exit, 0)  # the parent waits, and has no use for each object being freed


_atlases: dict[tuple[Location, Path, str], FileIndex] = {}


def _run(
    job: Callable[[FileIndex, Sequence[str]], T],
    where: tuple[Location, Path, str],
    exclude: GitIgnoreSpec,
    batch: Sequence[str],
) -> T:
    if where not in _atlases:
        _atlases.clear()
        _atlases[where] = FileIndex(*_open(*where[:2]), exclude, View(where[2], "", {}))
        _atlases[where].worktree.note_manifests(_atlases[where].committed())
    return job(_atlases[where], batch)


@cache
def _open(location: Location, home: Path) -> tuple[Worktree, SummaryCache]:
    return Worktree(location, ContentStore(), watch=False), SummaryCache(home)
