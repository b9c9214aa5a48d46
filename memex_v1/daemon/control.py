"""What commands may do to the daemon: ask after it, and stop it. Neither starts one."""

import contextlib
import json
import time
from pathlib import Path
from typing import NamedTuple

from memex_v1.daemon import client, process
from memex_v1.util.errors import MemexError

_ANSWER_SECONDS = 2.0
_EXIT_SECONDS = 3.0


class DaemonHealth(NamedTuple):
    pid: int
    version: str
    started: float  # as from time.time()
    transport: str  # "unix" or "tcp"
    rss: int | None  # resident bytes; the peak on macOS, and None on Windows


def health(home: Path) -> DaemonHealth | None:
    """None if no daemon runs. Waits for one that is starting or exiting."""
    folder, asked = str(home.absolute()), time.time()
    while (pid := process.pid(folder)) is not None:
        until = max(asked, process.due(folder)) + _ANSWER_SECONDS
        if time.time() >= until:
            raise MemexError(
                f"The daemon (pid {pid}) does not answer. "
                "Run `memex v1 stop`; the next hook starts a new one."
            )
        with contextlib.chdir(folder):
            status, body = client.exchange("GET /health", "", b"", until)
        if status == client.OK:
            return DaemonHealth(*map(json.loads(body).get, DaemonHealth._fields))
        time.sleep(process.POLL_SECONDS)
    return None


def stop(home: Path) -> bool:
    """Ends the daemon and waits until it is gone. False if none ran."""
    folder = str(home.absolute())
    pid = process.pid(folder)
    if pid is not None and not process.end(folder, pid, grace=_EXIT_SECONDS, wait=_EXIT_SECONDS):
        raise MemexError(
            f"The daemon of {home} could not be stopped from here. "
            "It may run as another user or in another container; stop it there."
        )
    with contextlib.suppress(OSError):
        if process.pid(folder) is None:
            process.set_due(folder, 0)  # lifts the pause after a start that failed or was cut short
    return pid is not None
