"""Start the worker, and tell it where agents are at work. Nothing here waits for it."""

import os
import subprocess
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

from memex_v1.daemon import process

_REPEAT_INTERVAL = 60  # which is also the pause before a worker that died is replaced


class WorkerSupervisor:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._worker: subprocess.Popen[bytes] | None = None
        self._next_report: dict[Path, float] = {}
        self._start_at = 0.0

    def report_active(self, roots: Iterable[Path]) -> None:
        now = time.monotonic()
        for root in roots:
            if self._next_report.get(root, 0) <= now and (pipe := self._pipe(now)):
                self._next_report[root] = now + _REPEAT_INTERVAL
                with suppress(OSError):
                    pipe.write(os.fsencode(root).hex().encode() + b"\n")

    def _pipe(self, now: float) -> IO[bytes] | None:
        """Return the worker's input. Start one if none runs, unless it is too soon."""
        if self._worker and self._worker.poll() is None:
            return self._worker.stdin
        if now < self._start_at:
            return None
        self._start_at, self._next_report = now + _REPEAT_INTERVAL, {}
        self._worker = subprocess.Popen(
            process.python_command("worker", str(self._home)),
            bufsize=0,
            stdin=subprocess.PIPE,  # which ends with the daemon, however that ends
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        return self._worker.stdin
