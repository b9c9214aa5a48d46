"""What must be known of a session even while the daemon is down: what it missed, what it was told.

Each marker is an empty file, so it holds nothing of a payload and takes no room on a full disk.
"""

import os
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memex_v1.daemon import spare

_KEEP_SECONDS = 30 * 24 * 3600
_SESSION_ID = re.compile(rb'"session_id"\s*:\s*"([^"]{0,200})')


def session_of(payload: bytes) -> str:
    """A file name for the payload's session. The payload need not be whole or valid."""
    found = _SESSION_ID.search(payload)
    return _digest(found[1] if found else b"")


def mark_missed(home: Path, session: str, moment: float) -> None:
    """Notes that the guard did not handle an event. The marker keeps the earliest such time."""
    for folder in spare.folders(home, create=True):
        with suppress(OSError):
            marker = folder / "missed" / session
            if not _create(marker):
                moment = min(moment, marker.stat().st_mtime)
            os.utime(marker, (moment, moment))
            return


@contextmanager
def missed_since(home: Path, session: str) -> Iterator[float | None]:
    """The time of the session's first missed event, which is forgotten if the block succeeds."""
    found = {}
    for folder in spare.folders(home):
        marker = os.path.join(folder, "missed", session)
        with suppress(OSError):
            found[marker] = os.stat(marker)
    yield min((status.st_mtime for status in found.values()), default=None)
    for marker, status in found.items():
        with suppress(OSError):
            if os.stat(marker).st_ctime_ns == status.st_ctime_ns:  # else it missed another since
                os.unlink(marker)


def mark_told(home: Path, session: str, message: str) -> bool | None:
    """Whether the message is new to the session. None if there is nowhere to keep track."""
    name = f"told/{session}-{_digest(message.encode(errors='replace'))}"
    if any(os.path.exists(folder / name) for folder in spare.folders(home)):
        return False
    for folder in spare.folders(home, create=True):
        with suppress(OSError):
            return _create(folder / name)
    return None


def _create(marker: Path) -> bool:
    """False if the marker was there already. Each new one clears out those that have expired."""
    with suppress(FileExistsError):
        marker.parent.mkdir(mode=0o700)
    try:
        marker.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        return False
    for other in marker.parent.iterdir():
        with suppress(OSError):
            if other.stat().st_ctime < time.time() - _KEEP_SECONDS:
                other.unlink()
    return True


def _digest(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}"
