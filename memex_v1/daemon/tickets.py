"""Keep an agent's hooks in order when they outlast their process.

A hook that is not answered at once takes a ticket: a file, named by its deadline, that its sender
keeps locked until the request is done. Before the hook exits it signs the ticket with a digest of
its agent. The daemon lets a request wait until that agent's earlier tickets are gone, so it does
not matter in which order the senders reach it.
"""

import os
import sys
import time
from contextlib import suppress

if sys.platform != "win32":  # which has no senders, and so no tickets
    import fcntl

_FOLDER = "tickets"
_UNSIGNED_SECONDS = 60  # after which a ticket's hook has certainly gone

Signature = tuple[str, str, bool, bool]  # a `HookSummary`


class Ticket:
    """One hook's place in the queue. Where the state folder is unusable, it does nothing."""

    def __init__(self, home: str, deadline: float) -> None:
        folder, self.descriptor = os.path.join(home, _FOLDER), -1
        self._path = os.path.join(folder, f"{deadline!r}-{os.getpid()}")
        with suppress(OSError):
            os.makedirs(folder, 0o700, exist_ok=True)
            self.descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
            if sys.platform != "win32":  # unlike those of `lock`, this kind passes to a fork
                fcntl.flock(self.descriptor, fcntl.LOCK_EX)

    def sign(self, signature: Signature) -> None:
        session, agent, may_read, _ = signature
        with suppress(OSError):
            os.write(self.descriptor, f"{session} {agent} {may_read:d}".encode())

    def give_back(self) -> None:
        with suppress(OSError):
            os.unlink(self._path)


def earlier(home: str, deadline: float) -> list[tuple[float, str]]:
    """List the deadlines and paths of the tickets that were taken before this one."""
    folder, found = os.path.join(home, _FOLDER), []
    with suppress(OSError):
        for name in os.listdir(folder):
            with suppress(ValueError):
                found.append((float(name.partition("-")[0]), os.path.join(folder, name)))
    return sorted(each for each in found if each[0] < deadline)


def signature_of(path: str) -> tuple[str, str, bool] | None:
    """Return a ticket's session and agent, and whether its hook may carry a read."""
    with suppress(OSError, ValueError), open(path) as file:
        session, agent, may_read = file.read().split()
        return session, agent, may_read == "1"
    return None


def is_in_use(path: str) -> bool:
    try:
        with open(path) as file:
            if sys.platform != "win32":
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def remove_if_abandoned(path: str) -> bool:
    """Remove a ticket whose sender has been killed, and return whether it was one."""
    with suppress(OSError):
        status = os.stat(path)
        is_taken = status.st_size or status.st_mtime < time.time() - _UNSIGNED_SECONDS
        if is_taken and not is_in_use(path):
            os.unlink(path)  # which fails if the sender has given it back
            return True
    return False
