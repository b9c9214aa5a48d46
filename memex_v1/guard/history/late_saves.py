"""Copy a file again if someone saves it while a call that will overwrite it waits for permission.

No hook fires in that gap, which can last minutes, so the daemon looks at such files when idle.
"""

import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakSet

from memex_v1.guard.history.pending_copies import PendingCopies
from memex_v1.repo.work_files import FileState
from memex_v1.util import limits

_SECONDS = 3600  # after which a call is taken to have been denied
_MAX_FILES = 200


@dataclass(eq=False)
class AtRisk:
    """The files that one call will overwrite or delete, each with the states it was seen in."""

    states: dict[tuple[Path, str], list[FileState]] = field(default_factory=dict)
    since: float = field(default_factory=time.time)

    def add(self, root: Path, path: str) -> None:
        if len(self.states) < _MAX_FILES and (state := FileState.of(root / path)):
            self.states[root, path] = [state]

    @property
    def roots(self) -> set[Path]:
        """The worktrees in which one of the files has changed."""
        return {root for (root, _), states in self.states.items() if states[1:]}

    def passed_through(self, root: Path) -> dict[str, FileState]:
        """Return each file's last state between its first one and its present one."""
        found = {}
        for (folder, path), (_, *later) in self.states.items():
            if folder == root and later:
                now = FileState.of(root / path)
                if between := [s for s in later if not now or s.identity != now.identity]:
                    found[path] = between[-1]
        return found


class LateSaves:
    def __init__(self, pending: PendingCopies) -> None:
        self._pending = pending
        self._lock = threading.Lock()
        self._calls: WeakSet[AtRisk] = WeakSet()

    def follow(self, files: AtRisk) -> None:
        """Look after these files for as long as the caller keeps the object."""
        with self._lock:
            self._calls.add(files)

    def look(self) -> bool:
        """Copy the files that have changed. Return whether there are any to look at again."""
        with self._lock:
            calls = [
                call for call in self._calls if call.states and time.time() < call.since + _SECONDS
            ]
        for call in calls:
            for (root, path), states in call.states.items():
                now = FileState.of(root / path)
                if now and now.identity != states[-1].identity:
                    self._pending.take(root, {path: now}, time.time() + 1, limits.FILE_BYTES)
                    states[1:] = [*states[1:][-1:], now]
        return bool(calls)
