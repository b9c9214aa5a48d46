"""Record a hook that was late or lost: in the log, for the user, and for the guard.

Markers keep what a session missed and what it was told, even while the daemon is down. Each is an
empty file, so it holds nothing of a payload and takes no room on a full disk.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memex_v1.daemon import failures, process, summary
from memex_v1.util.errors import MemexError

START_FAILURE = "the daemon could not start"
_KEEP_SECONDS = 30 * 24 * 3600
_LATE = (
    "a call went ahead before its check was done, and the agent hears afterwards what that finds. "
    "Run `memex v1 doctor` if this happens again."
)


def report_late(folder: str, payload: bytes) -> bytes:
    """Return what a hook should print that leaves its request to a sender. Only a call matters."""
    hook = summary.of(payload)
    if not hook.is_call:
        return b""
    failures.record(Path(folder), _LATE)
    return _tell(Path(folder), hook.session, _LATE, payload)


def report_lost(
    folder: str, payload: bytes, moment: float, error: Exception, is_heard: bool
) -> bytes:
    """Record that the guard will never handle a hook, and return what the hook should print."""
    home, hook = Path(folder), summary.of(payload)
    if hook.may_read:
        mark_missed(home, hook.session, moment)
    what = "a call went unchecked" if hook.is_call else "a hook failed"
    text = f"{what}: {_explain(home, error)}"
    failures.record(home, text)
    return _tell(home, hook.session, text, payload) if is_heard else b""


def report_unheard(folder: str, payload: bytes, moment: float) -> None:
    """Record that a reply came in time for the guard, but not for the hook."""
    mark_missed(Path(folder), summary.session_of(payload), moment)
    failures.record(Path(folder), "A reply was lost, because its hook had ended.")


def _tell(home: Path, session: str, text: str, payload: bytes) -> bytes:
    """Return the output that gives the person a message, or none if this session has had it."""
    is_new = _mark_told(home, session, text)
    if is_new is None:  # it cannot be said just once, so say it when the user is at the keyboard
        is_new = b'"SessionStart"' in payload or b'"UserPromptSubmit"' in payload
    return json.dumps({"systemMessage": f"memex: {text}"}).encode() if is_new else b""


def _explain(home: Path, error: Exception) -> str:
    try:  # whatever the symptom, such a folder is the cause
        process.check_writable(str(home))
    except OSError as problem:
        return (
            f"the state folder {home} cannot be written ({problem.strerror}). "
            "Mend that, or set MEMEX_HOME to another folder."
        )
    match error:
        case MemexError():
            return str(error)
        case process.StartFailed():
            texts = (failure.text for failure in reversed(failures.recent(home)))
            cause = next((text for text in texts if text.startswith(START_FAILURE)), START_FAILURE)
            return f"{cause}. Reinstall memex, then run `memex v1 doctor`."
        case _:
            return f"the hook client failed with {failures.describe(error)}. Run `memex v1 doctor`."


def mark_missed(home: Path, session: str, moment: float) -> None:
    """Record that the guard missed an event. The marker keeps the earliest such time."""
    for folder in failures.folders(home, create=True):
        with suppress(OSError):
            marker = folder / "missed" / session
            if not _create_marker(marker):
                moment = min(moment, marker.stat().st_mtime)
            os.utime(marker, (moment, moment))
            return


@contextmanager
def missed_since(home: Path, session: str) -> Iterator[float | None]:
    """Yield the time of the session's first missed event, and forget it if the block succeeds."""
    found = {}
    for folder in failures.folders(home):
        marker = os.path.join(folder, "missed", session)
        with suppress(OSError):
            found[marker] = os.stat(marker)
    yield min((status.st_mtime for status in found.values()), default=None)
    for marker, status in found.items():
        with suppress(OSError):
            if os.stat(marker).st_ctime_ns == status.st_ctime_ns:  # else it missed another since
                os.unlink(marker)


def _mark_told(home: Path, session: str, message: str) -> bool | None:
    """Return whether the message is new to the session, or None if that cannot be recorded."""
    name = f"told/{session}-{summary.digest(message.encode(errors='replace'))}"
    if any(os.path.exists(folder / name) for folder in failures.folders(home)):
        return False
    for folder in failures.folders(home, create=True):
        with suppress(OSError):
            return _create_marker(folder / name)
    return None


def _create_marker(marker: Path) -> bool:
    """Create a marker and delete expired ones. Returns False if it was there already."""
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
