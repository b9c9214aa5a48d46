"""The daemon's second process. It keeps graphs and memories current, at a low priority.

It reads the worktrees in which agents are at work from its standard input, and ends when that does.
"""

import gc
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
from memex_v1.knowledge.team.sync_loop import ACTIVE_INTERVAL, IDLE_INTERVAL, request_sync
from memex_v1.repo.database import DatabaseRestored
from memex_v1.repo.location import Location, locate
from memex_v1.util.errors import MemexError

_FOLLOW_SECONDS = 30 * 60  # after a worktree's last hook
_ACTIVE_SECONDS = 3 * 60  # likewise
_RETRY_INTERVAL = 60
_MAX_WORKTREES = 6  # the latest used; the others catch up when they are next asked


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # no lower, since a tool call may wait for a lock that it holds
    tune_gc()
    gc.enable()
    worker = Worker(Path(sys.argv[1]))
    for job in (worker.listen, worker.sync):
        threading.Thread(target=job, daemon=True).start()
    while True:
        time.sleep(1)
        worker.refresh_due()


class Worker:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._manager: ProjectManager | None = None
        self._opening = threading.Lock()
        self._last_hook: dict[Path, float] = {}
        self._due: dict[Path, float] = {}
        self._reported: set[str] = set()
        self._tracer = SessionTracer(home)
        self._distiller = BackgroundDistiller(
            denied_in, partial(self._report, "Commits of {} were not distilled")
        )

    def listen(self) -> None:
        for line in sys.stdin:
            self._last_hook[Path(os.fsdecode(bytes.fromhex(line)))] = time.monotonic()
        os._exit(0)

    def refresh_due(self) -> None:
        for root, _ in self._recent()[:_MAX_WORKTREES]:
            if self._due.get(root, 0) <= time.monotonic():
                self._due[root] = self._refresh(root) + time.monotonic()

    def sync(self) -> None:
        """Sync with the team, in a thread of its own so that it never waits for an index."""
        while True:
            time.sleep(0.5)
            for root, idle in self._recent():
                with suppress(Exception):  # `refresh_due` meets the same error, and reports it
                    if project := self._followed_project(locate(root)):
                        pause = IDLE_INTERVAL if idle >= _ACTIVE_SECONDS else ACTIVE_INTERVAL
                        request_sync(self._open(), project, pause)

    def _recent(self) -> list[tuple[Path, float]]:
        """List the worktrees to follow, latest first, with the seconds since their last hook."""
        ages = ((root, time.monotonic() - at) for root, at in self._last_hook.copy().items())
        return sorted((p for p in ages if p[1] < _FOLLOW_SECONDS), key=lambda pair: pair[1])

    def _open(self) -> ProjectManager:
        with self._opening:
            if self._manager is None:
                self._manager = ProjectManager(self._home, watch=True)
                self._manager.summaries.trim()
            return self._manager

    def _followed_project(self, location: Location | None) -> str:
        known = location and self._open().registry.find(location.main.root)
        return known.project if known and known.followed else ""

    def _refresh(self, root: Path) -> float:
        """Update a worktree's graph and memory, and return the seconds until the next time."""
        try:
            with friendly_errors(self._home):
                manager, location = self._open(), locate(root)
                if location and self._followed_project(location):
                    view = refresh(manager, location)
                    self._distiller.start_if_due(manager, view.project, location)
                    self._tracer.trace(manager, project := manager.project(location))
                    maintain(project, view)
                    return poll_interval(view.code.worktree)
                return 1
        except Exception as error:
            if isinstance(error.__cause__, DatabaseRestored):
                return 1
            self._report("The graph of {} could not be updated", root, error)
            return _RETRY_INTERVAL

    def _report(self, what: str, root: Path, error: Exception) -> None:
        cause = str(error) if isinstance(error, MemexError) else failures.describe(error)
        if cause not in self._reported and root.exists():
            self._reported.add(cause)
            failures.record(self._home, f"{what.format(root)}: {cause}")
