"""The daemon's second process. It keeps graphs and memories current, at a low priority.

It reads the worktrees in which agents are at work from its standard input, and ends when that does.
"""

from __future__ import annotations

import os
import sys
import threading
import time
from functools import partial
from pathlib import Path

from memex_v1.daemon import failures
from memex_v1.daemon.traces import Tracer
from memex_v1.errors import MemexError
from memex_v1.hosts.closed import denied_in
from memex_v1.knowledge.library import Library, explained
from memex_v1.knowledge.models.steward import Steward
from memex_v1.knowledge.upkeep import look_after, pause_for, settle_in, tend
from memex_v1.repo.database import Restored
from memex_v1.repo.location import locate

_FOLLOW_SECONDS = 30 * 60  # after a worktree's last hook
_RETRY_SECONDS = 60
_WORKTREES = 6  # the latest used; the others catch up when they are next asked


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # no lower, since a tool call may wait for a lock that it holds
    settle_in()
    worker = Worker(Path(sys.argv[1]))
    threading.Thread(target=worker.listen, daemon=True).start()
    while True:
        time.sleep(1)
        worker.round()


class Worker:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._library: Library | None = None
        self._heard: dict[Path, float] = {}
        self._due: dict[Path, float] = {}
        self._reported: set[str] = set()
        self._tracer = Tracer(home)
        self._steward = Steward(
            denied_in, partial(self._report, "Commits of {} were not distilled")
        )

    def listen(self) -> None:
        for line in sys.stdin:
            self._heard[Path(os.fsdecode(bytes.fromhex(line)))] = time.monotonic()
        os._exit(0)

    def round(self) -> None:
        latest = sorted(self._heard.copy().items(), key=lambda pair: -pair[1])[:_WORKTREES]
        for root, heard in latest:
            if self._due.get(root, 0) <= time.monotonic() < heard + _FOLLOW_SECONDS:
                self._due[root] = self._tend(root) + time.monotonic()

    def _tend(self, root: Path) -> float:
        """Returns the seconds until the next look."""
        try:
            with explained(self._home):
                if (library := self._library) is None:
                    library = self._library = Library(self._home, watch=True)
                    library.sketches.trim()
                location = locate(root)
                known = location and library.registry.find(location.main.root)
                if location and known and known.followed:
                    outlook = tend(library, location)
                    self._steward.nudge(library, outlook.project, location)
                    self._tracer.trace(library, project := library.project(location))
                    look_after(project, outlook)
                    return pause_for(outlook.code.worktree)
                return 1
        except Exception as error:
            if isinstance(error.__cause__, Restored):
                return 1
            self._report("The graph of {} could not be updated", root, error)
            return _RETRY_SECONDS

    def _report(self, what: str, root: Path, error: Exception) -> None:
        cause = str(error) if isinstance(error, MemexError) else failures.describe(error)
        if cause not in self._reported and root.exists():
            self._reported.add(cause)
            failures.record(self._home, f"{what.format(root)}: {cause}")
