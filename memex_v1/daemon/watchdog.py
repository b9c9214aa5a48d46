"""Tell a daemon that is stuck from one that is only busy, and clear the way for a new one.

A long call into C keeps the GIL, so a healthy daemon can be silent for a while. But it then uses
the processor, which one that is stopped or deadlocked does not.
"""

import sys
import time
from contextlib import suppress

from memex_v1.daemon import process

_IDLE_TIMEOUT = 3.0  # seconds of silence in which it has not run at all
_BUSY_TIMEOUT = 60.0  # of silence, whatever it does


class Watchdog:
    def __init__(self, home: str, socket: str) -> None:
        self._home, self._socket = home, socket
        self._daemon: int | None = None
        self._used: str | None = None
        self._heard_at = self._ran_at = time.monotonic()

    def heard(self) -> None:
        self._heard_at = self._ran_at = time.monotonic()

    def kill_if_stuck(self) -> bool:
        """Note that the daemon has not answered. Return whether it has been killed for that."""
        daemon, now = process.pid(self._home), time.monotonic()
        if daemon != self._daemon or process.is_starting(self._home):
            self._daemon = daemon
            self.heard()
            return False
        used = "" if daemon is None else _processor_time(daemon)
        if used is None or used != self._used:
            self._used, self._ran_at = used, now
        if now - self._ran_at < _IDLE_TIMEOUT and now - self._heard_at < _BUSY_TIMEOUT:
            return False
        process.kill(self._home, daemon, self._socket)
        self.heard()

        from pathlib import Path

        from memex_v1.daemon import failures

        failures.record(Path(self._home), "The daemon did not answer, and was replaced.")
        return True


def _processor_time(pid: int) -> str | None:
    """Return a text that changes as the process runs, or None if the system does not say."""
    if sys.platform == "linux":
        with suppress(OSError), open(f"/proc/{pid}/stat", errors="replace") as file:
            return " ".join(file.read().rpartition(")")[2].split()[11:13])
    elif sys.platform != "win32":
        import subprocess

        with suppress(OSError, subprocess.SubprocessError):
            return subprocess.check_output(["ps", "-o", "time=", "-p", str(pid)], text=True)
    return None
