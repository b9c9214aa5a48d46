"""File locks whose holder can be named with certainty.

A pid file outlives its process, and its number may come to mean someone else's. These locks end
with their process, however it ends, and the system says who holds them.

On POSIX, closing any descriptor of a file drops the process's lock on it. So a holder must not
open the file again, not even to ask `holder`.
"""

import os
import sys

DAEMON = "daemon.lock"  # held by the daemon for life
START = "start.lock"  # held by the hook that is starting a daemon


def acquire(path: str) -> int | None:
    """Return a descriptor that holds the lock until closed, or None if another process has it."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        _take(descriptor)
    except (BlockingIOError, PermissionError):
        os.close(descriptor)
        return None
    return descriptor


def holder(path: str) -> int | None:
    """Return the holder's pid. It is 0 or less where we cannot see it, as in another container."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        return None
    try:
        return _query_holder(descriptor)
    finally:
        os.close(descriptor)


if sys.platform == "win32":
    import msvcrt

    # Windows does not name a lock's holder, but it does refuse to read a locked byte. The first
    # byte is the lock, and the second is locked only once the holder has written its pid after it.

    def _take(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        os.write(descriptor, b"  %-20d" % os.getpid())
        os.lseek(descriptor, 1, os.SEEK_SET)
        msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)

    def _query_holder(descriptor: int) -> int | None:
        try:
            os.lseek(descriptor, 1, os.SEEK_SET)
            os.read(descriptor, 1)
        except PermissionError:
            os.lseek(descriptor, 2, os.SEEK_SET)
            return int(os.read(descriptor, 20))
        return None

else:
    import fcntl
    import struct

    # The fields of `struct flock` come in one order on Linux and in another on macOS and the BSDs.
    if sys.platform == "linux":
        _FLOCK, _FIELDS = struct.Struct("hhqqi8x"), ("type", "whence", "start", "length", "pid")
    else:
        _FLOCK, _FIELDS = struct.Struct("qqihh8x"), ("start", "length", "pid", "type", "whence")

    def _take(descriptor: int) -> None:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _query_holder(descriptor: int) -> int | None:
        question = _FLOCK.pack(*(fcntl.F_WRLCK if field == "type" else 0 for field in _FIELDS))
        answer = _FLOCK.unpack(fcntl.fcntl(descriptor, fcntl.F_GETLK, question))
        found: dict[str, int] = dict(zip(_FIELDS, answer, strict=True))
        return None if found["type"] == fcntl.F_UNLCK else found["pid"]
