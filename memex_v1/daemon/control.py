"""Start, query or stop the daemon, for commands such as `install`, `status` and `stop`."""

import contextlib
import json
import math
import time
from pathlib import Path
from typing import NamedTuple

from memex_v1.daemon import client, process, tickets
from memex_v1.util.errors import MemexError

_REPLY_TIMEOUT = 2.0
_EXIT_TIMEOUT = 3.0
_QUEUE_TIMEOUT = 5.0


class DaemonHealth(NamedTuple):
    pid: int
    version: str
    started: float  # as from time.time()
    transport: str  # "unix" or "tcp"
    rss: int | None  # resident bytes; the peak on macOS, and None on Windows


def start(home: Path) -> None:
    """Start the daemon in the background, unless it runs. If that fails, the first hook says so."""
    with contextlib.suppress(OSError, process.StartFailed):
        process.ensure_started(str(home.absolute()))


def health(home: Path) -> DaemonHealth | None:
    """Ask the daemon for its health; None if none runs. Waits for one that starts or exits."""
    folder, asked = str(home.absolute()), time.time()
    while (pid := process.pid(folder)) is not None:
        deadline = max(asked, process.due(folder)) + _REPLY_TIMEOUT
        if time.time() >= deadline:
            raise MemexError(
                f"The daemon (pid {pid}) does not answer. "
                "Run `memex v1 stop`; the next hook starts a new one."
            )
        with contextlib.chdir(folder):
            status, body = client.ask_health(deadline)
        if status == client.OK:
            return DaemonHealth(*map(json.loads(body).get, DaemonHealth._fields))
        time.sleep(process.POLL_INTERVAL)
    return None


def stop(home: Path) -> bool:
    """Stop the daemon and wait until it is gone. Returns whether one was running."""
    folder = str(home.absolute())
    _wait_for_senders(folder)
    pid = process.pid(folder)
    if pid is not None and not process.terminate(
        folder, pid, grace=_EXIT_TIMEOUT, wait=_EXIT_TIMEOUT
    ):
        raise MemexError(
            f"The daemon of {home} could not be stopped from here. "
            "It may run as another user or in another container; stop it there."
        )
    with contextlib.suppress(OSError):
        if process.pid(folder) is None:
            process.set_due(folder, 0)  # lifts the pause after a start that failed or was cut short
    return pid is not None


def _wait_for_senders(folder: str) -> None:
    """Let the hooks that are under way end, or they would start the daemon again."""
    until = time.monotonic() + _QUEUE_TIMEOUT
    for _, ticket in tickets.earlier(folder, math.inf):
        while tickets.is_in_use(ticket) and time.monotonic() < until:
            time.sleep(process.POLL_INTERVAL)
