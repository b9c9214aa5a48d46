"""The daemon's second process. It keeps graphs and memories current, at a low priority.

It reads the worktrees in which agents are at work from its standard input, and ends when that does.
"""

from __future__ import annotations

import os
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from memex_v1.daemon import failures
from memex_v1.daemon.traces import SessionTracer
from memex_v1.hosts.denied_paths import denied_in
from memex_v1.knowledge.background.jobs import maintain, poll_interval, refresh, tune_gc
from memex_v1.knowledge.llm.background import BackgroundDistiller
from memex_v1.knowledge.projects.manager import ProjectManager, friendly_errors
from memex_v1.knowledge.team import sync_loop
from memex_v1.repo.database import DatabaseRestored
from memex_v1.repo.location import Location, locate
from memex_v1.util.errors import MemexError

_FOLLOW_SECONDS = 30 * 60  # after a worktree's last hook
_AT_WORK_SECONDS = 3 * 60  # likewise
_RETRY_SECONDS = 60
_WORKTREES = 6  # the latest used; the others catch up when they are next asked


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # no lower, since a tool call may wait for a lock that it holds
    tune_gc()
    worker = Worker(Path(sys.argv[1]))
    for job in (worker.listen, worker.sync):
        threading.Thread(target=job, daemon=True).start()
    while True:
        time.sleep(1)
        worker.round()


class Worker:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._manager: ProjectManager | None = None
        self._opening = threading.Lock()
        self._heard: dict[Path, float] = {}
        self._due: dict[Path, float] = {}
        self._reported: set[str] = set()
        self._tracer = SessionTracer(home)
        self._steward = BackgroundDistiller(
            denied_in, partial(self._report, "Commits of {} were not distilled")
        )

    def listen(self) -> None:
        for line in sys.stdin:
            self._heard[Path(os.fsdecode(bytes.fromhex(line)))] = time.monotonic()
        os._exit(0)

    def round(self) -> None:
        for root, _ in self._latest()[:_WORKTREES]:
            if self._due.get(root, 0) <= time.monotonic():
                self._due[root] = self._tend(root) + time.monotonic()

    def sync(self) -> None:
        """Apart from the rounds, so that a teammate's word need not wait for an index."""
        while True:
            time.sleep(0.5)
            for root, silence in self._latest():
                with suppress(Exception):  # whatever fails here fails in a round, which reports it
                    if project := self._followed(locate(root)):
                        pause = (
                            sync_loop.ACTIVE_INTERVAL
                            if silence < _AT_WORK_SECONDS
                            else sync_loop.IDLE_INTERVAL
                        )
                        sync_loop.request_sync(self._open(), project, pause)

    def _latest(self) -> list[tuple[Path, float]]:
        """Each with the seconds since its last hook."""
        silences = ((root, time.monotonic() - at) for root, at in self._heard.copy().items())
        return sorted((p for p in silences if p[1] < _FOLLOW_SECONDS), key=lambda pair: pair[1])

    def _open(self) -> ProjectManager:
        with self._opening:
            if self._manager is None:
                self._manager = ProjectManager(self._home, watch=True)
                self._manager.summaries.trim()
            return self._manager

    def _followed(self, location: Location | None) -> str:
        known = location and self._open().registry.find(location.main.root)
        return known.project if known and known.followed else ""

    def _tend(self, root: Path) -> float:
        """Returns the seconds until the next look."""
        try:
            with friendly_errors(self._home):
                manager, location = self._open(), locate(root)
                if location and self._followed(location):
                    view = refresh(manager, location)
                    self._steward.start_if_due(manager, view.project, location)
                    self._tracer.trace(manager, project := manager.project(location))
                    maintain(project, view)
                    return poll_interval(view.code.worktree)
                return 1
        except Exception as error:
            if isinstance(error.__cause__, DatabaseRestored):
                return 1
            self._report("The graph of {} could not be updated", root, error)
            return _RETRY_SECONDS

    def _report(self, what: str, root: Path, error: Exception) -> None:
        cause = str(error) if isinstance(error, MemexError) else failures.describe(error)
        if cause not in self._reported and root.exists():
            self._reported.add(cause)
            failures.record(self._home, f"{what.format(root)}: {cause}")
