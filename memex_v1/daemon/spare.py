"""A second place for notes about failures, since the state folder itself may be the failure."""

import os
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def folders(home: Path, *, create: bool = False) -> Iterator[Path]:
    """The state folder, then its spare in the temporary folder, if that is ours alone."""
    yield home
    spare = _spare(home)
    if create:
        with suppress(OSError):
            spare.mkdir(mode=0o700)
    if _is_private(spare):
        yield spare


def _spare(home: Path) -> Path:
    # Not tempfile.gettempdir(): that falls back on the current directory, which is a repository.
    temporary = os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp"
    return Path(temporary, f"memex-{zlib.crc32(os.fsencode(home)):08x}")


def _is_private(folder: Path) -> bool:
    try:
        found = folder.lstat()
    except OSError:
        return False
    if sys.platform == "win32":  # each user has a temporary folder of their own
        return stat.S_ISDIR(found.st_mode)
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077
