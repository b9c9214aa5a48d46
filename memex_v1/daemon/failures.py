"""The log of failures that `doctor` shows. The daemon and any number of hooks append to it."""

import json
import os
import stat
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_LOG, _OLDER_LOG = "failures.log", "failures.log.1"
_MAX_LOG_BYTES = 32 * 1024
_MAX_TEXT = 1000


class LoggedFailure(NamedTuple):
    time: float  # as from time.time()
    text: str


def record(home: Path, text: str) -> None:
    """Append a line to the log. Never raises. The text must hold nothing from a payload."""
    # The newline comes first, to close a line that a full disk cut short.
    line = b"\n" + json.dumps([time.time(), text[:_MAX_TEXT]]).encode()
    for folder in folders(home, create=True):
        with suppress(OSError):
            _append(folder, line)
            return


def recent(home: Path) -> list[LoggedFailure]:
    """Return every failure that is still in the log, oldest first."""
    logs = (folder / name for folder in folders(home) for name in (_OLDER_LOG, _LOG))
    return sorted(failure for log in logs for failure in _read(log))


def describe(error: BaseException) -> str:
    """Name an exception's type and innermost frames. Its message may quote a payload."""
    import traceback

    kind = type(error).__name__
    if isinstance(error, OSError) and error.errno:
        kind += f" ({os.strerror(error.errno)})"
    elif detail := getattr(error, "sqlite_errorname", None):
        kind += f" ({detail})"
    elif isinstance(error, ImportError) and error.name:
        kind += f" ({error.name})"
    frames = list(traceback.walk_tb(error.__traceback__))[:-4:-1]
    places = (f"{Path(frame.f_code.co_filename).name}:{line}" for frame, line in frames)
    return f"{kind} at {' < '.join(places)}"


def folders(home: Path, *, create: bool = False) -> Iterator[Path]:
    """Yield the state folder, then a private fallback, since the first may be what has failed."""
    yield home
    # Not tempfile.gettempdir(): that falls back on the current directory, which is a repository.
    temporary = os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp"
    fallback = Path(temporary, f"memex-{zlib.crc32(os.fsencode(home)):08x}")
    if create:
        with suppress(OSError):
            fallback.mkdir(mode=0o700)
    if _is_private(fallback):
        yield fallback


def _is_private(folder: Path) -> bool:
    try:
        found = folder.lstat()
    except OSError:
        return False
    if sys.platform == "win32":  # each user has a temporary folder of their own
        return stat.S_ISDIR(found.st_mode)
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077


def _append(folder: Path, line: bytes) -> None:
    with open(folder / _LOG, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
        log.write(line)
        full = log.tell() > _MAX_LOG_BYTES
    if full:
        with suppress(OSError):  # another writer got there first
            os.replace(folder / _LOG, folder / _OLDER_LOG)


def _read(log: Path) -> list[LoggedFailure]:
    found = []
    with suppress(OSError):
        for line in log.read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                moment, text = json.loads(line)
                found.append(LoggedFailure(float(moment), str(text)))
    return found
