"""Read the files that a host keeps, such as its transcripts. An unreadable one is empty."""

import os
from contextlib import suppress
from pathlib import Path


def read_file(path: Path, start: int = 0, size: int = -1) -> bytes:
    """Read a regular file, and give nothing for anything else: a pipe would never answer."""
    with suppress(OSError):
        if os.path.isfile(path):
            with path.open("rb") as file:
                file.seek(start)
                return file.read(size)
    return b""


def last_lines(path: Path, size: int) -> list[bytes]:
    """Read the lines in a file's last `size` bytes. The first and the last may be incomplete."""
    return read_file(path, max(size_of(path) - size, 0)).split(b"\n")


def size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except (OSError, ValueError):
        return 0


def in_and_above(cwd: Path, *names: str) -> list[Path]:
    """List the paths with these names in a folder and in all its parents."""
    return [folder / name for folder in (cwd, *cwd.parents) for name in names]
