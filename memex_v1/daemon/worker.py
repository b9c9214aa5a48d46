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
from memex_v1.daemon.traces import Tracer
from memex_v1.errors import MemexError
from memex_v1.hosts.closed import denied_in
from memex_v1.knowledge.library import Library, explained
from memex_v1.knowledge.models.steward import Steward
from memex_v1.knowledge.team import rounds
from memex_v1.knowledge.upkeep import look_after, pause_for, settle_in, tend
from memex_v1.repo.database import Restored
from memex_v1.repo.location import Location, locate

_FOLLOW_SECONDS = 30 * 60  # after a worktree's last hook
_AT_WORK_SECONDS = 3 * 60  # likewise
_RETRY_SECONDS = 60
_WORKTREES = 6  # the latest used; the others catch up when they are next asked


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # no lower, since a tool call may wait for a lock that it holds
    settle_in()
    worker = Worker(Path(sys.argv[1]))
    for job in (worker.listen, worker.sync):
        threading.Thread(target=job, daemon=True).start()
    while True:
        time.sleep(1)
        worker.round()


class Worker:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._library: Library | None = None
        self._opening = threading.Lock()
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
                        pause = rounds.AT_WORK if silence < _AT_WORK_SECONDS else rounds.IDLE
                        rounds.nudge(self._open(), project, pause)

    def _latest(self) -> list[tuple[Path, float]]:
        """Each with the seconds since its last hook."""
        silences = ((root, time.monotonic() - at) for root, at in self._heard.copy().items())
        return sorted((p for p in silences if p[1] < _FOLLOW_SECONDS), key=lambda pair: pair[1])

    def _open(self) -> Library:
        with self._opening:
            if self._library is None:
                self._library = Library(self._home, watch=True)
                self._library.sketches.trim()
            return self._library

    def _followed(self, location: Location | None) -> str:
        known = location and self._open().registry.find(location.main.root)
        return known.project if known and known.followed else ""

    def _tend(self, root: Path) -> float:
        """Returns the seconds until the next look."""
        try:
            with explained(self._home):
                library, location = self._open(), locate(root)
                if location and self._followed(location):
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
