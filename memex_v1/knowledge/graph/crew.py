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

from memex_v1.knowledge.graph.atlas import Atlas
from memex_v1.knowledge.graph.linking import link, parts_of
from memex_v1.knowledge.graph.ripple import affected
from memex_v1.knowledge.graph.rows import Parts
from memex_v1.knowledge.graph.sketch import Packed
from memex_v1.knowledge.graph.sketches import Key, Sketches
from memex_v1.repo.content import Content, View
from memex_v1.repo.location import Location
from memex_v1.repo.worktree import Worktree

Progress = Callable[[str, int, int], None]  # a stage, how much of it is done, and of how much
T = TypeVar("T")

_MANY = 300  # files, for which it pays to start processes
# Files in a batch. One of linking shares what it has resolved, and is one write to the store.
_DRAWN, _LINKED = 40, 150
_OBJECTS = 500_000  # between collections: the work makes few cycles, and looking costs a third more
_PROCESSES = min(os.cpu_count() or 1, 2)  # each takes about 85 MB


def quietly(stage: str, done: int, total: int) -> None:
    pass


class Crew:
    def __init__(self, progress: Progress = quietly) -> None:
        self._progress = progress
        self._pool: ProcessPoolExecutor | None = None
        self._ending = ExitStack()

    def __enter__(self) -> Crew:
        return self

    def __exit__(self, *_: object) -> None:
        self._ending.close()

    def everything(self, atlas: Atlas) -> Iterator[Parts]:
        paths = set(filter(atlas.takes, atlas.committed()))
        atlas.worktree.note_manifests(atlas.committed())
        self._cover(atlas, sorted(paths))
        return self._link(atlas, paths.union(atlas.drafts))

    def difference(self, old: Atlas, new: Atlas) -> Iterator[Parts]:
        """The parts that turn the graph of `old` into that of `new`."""
        git = new.worktree.git
        self.cover(old)
        if not new.sketches.covers(new.coverage):
            self._cover(new, git.changed(old.view.commit, new.view.commit))
        new.worktree.note_manifests(changed := _changed(old, new))
        return self._link(new, affected(old, new, changed))

    def cover(self, atlas: Atlas) -> None:
        """See that the cache has all of its commit."""
        if not atlas.sketches.covers(atlas.coverage):
            self._cover(atlas, atlas.committed())

    def _cover(self, atlas: Atlas, paths: Collection[str]) -> None:
        missing = [path for path, _ in atlas.sketches.missing(atlas.keys(paths))]
        for drawn in self._each("Reading files", _draw, atlas, missing, _DRAWN):
            atlas.sketches.add(drawn)
        atlas.sketches.cover(atlas.coverage)

    def _link(self, atlas: Atlas, paths: Collection[str]) -> Iterator[Parts]:
        is_committed = not atlas.view.files
        batches = self._each("Resolving names", link, atlas, sorted(paths), _LINKED, is_committed)
        return map(parts_of, batches)

    def _each(
        self,
        stage: str,
        job: Callable[[Atlas, Sequence[str]], T],
        atlas: Atlas,
        paths: Sequence[str],
        size: int,
        is_committed: bool = True,
    ) -> Iterator[T]:
        batches = [paths[at : at + size] for at in range(0, len(paths), size)]
        if len(paths) >= _MANY and is_committed:
            results = self._elsewhere(job, atlas, batches)
        else:
            results = (job(atlas, batch) for batch in batches)
        for count, result in enumerate(results, 1):
            yield result
            self._progress(stage, min(count * size, len(paths)), len(paths))

    def _elsewhere(
        self, job: Callable[[Atlas, Sequence[str]], T], atlas: Atlas, batches: list[Sequence[str]]
    ) -> Iterator[T]:
        """Few batches are under way at once, or results would pile up behind a slow store."""
        self._pool = self._pool or self._start()
        where = atlas.worktree.location, atlas.sketches.home, atlas.view.commit
        waiting: deque[Future[T]] = deque()
        for batch in batches:
            waiting.append(self._pool.submit(_run, job, where, atlas.exclude, batch))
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


def _changed(old: Atlas, new: Atlas) -> list[str]:
    """A view also lists files that were only touched, or were changed and put back."""
    worktree, doubted = new.worktree, {*old.view.files, *new.view.files}
    paths = worktree.changed(old.view, new.view)
    return [p for p in paths if p not in doubted or worktree.differs(old.view, new.view, p)]


def _draw(atlas: Atlas, paths: Sequence[str]) -> list[tuple[Key, Packed]]:
    blobs = ((path, atlas.blob(path)) for path in paths)
    return [(key, atlas.sketches.drawn(key[0], atlas.worktree.passing(*key))) for key in blobs]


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


_atlases: dict[tuple[Location, Path, str], Atlas] = {}


def _run(
    job: Callable[[Atlas, Sequence[str]], T],
    where: tuple[Location, Path, str],
    exclude: GitIgnoreSpec,
    batch: Sequence[str],
) -> T:
    if where not in _atlases:
        _atlases.clear()
        _atlases[where] = Atlas(*_open(*where[:2]), exclude, View(where[2], "", {}))
        _atlases[where].worktree.note_manifests(_atlases[where].committed())
    return job(_atlases[where], batch)


@cache
def _open(location: Location, home: Path) -> tuple[Worktree, Sketches]:
    return Worktree(location, Content(), watch=False), Sketches(home)
