"""Read and replace other people's files without losing a byte, a link or a permission."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memex_v1.util.errors import MemexError
from memex_v1.util.files import atomic_write

_LOCK_TIMEOUT = 5


def read(path: Path) -> bytes | None:
    """Read a file, or return None if there is no such file."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise MemexError(f"{path} is not a regular file. Move it away and try again.")
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise access_error("read", path, error) from error


def write(path: Path, content: bytes, new_mode: int = 0o666) -> None:
    """Replace the file in one step. A symlink stays, and its target keeps its mode."""
    target = real(path)
    try:
        atomic_write(target, content, mode=new_mode, keep_mode=True)
    except OSError as error:
        raise access_error("write", target, error) from error


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock that Node.js programs use: a folder beside the file."""
    lock, deadline = path.with_name(f"{path.name}.lock"), time.monotonic() + _LOCK_TIMEOUT
    while not make_folder(lock):
        if time.monotonic() > deadline:
            raise MemexError(
                f"Another program is writing {path}. Run the command again. If no such program "
                f"is running, first remove the folder {lock}."
            )
        time.sleep(0.01)
    try:
        yield
    finally:
        with suppress(FileNotFoundError):
            lock.rmdir()


def make_folder(folder: Path) -> bool:
    """Create a folder, and return False if something is there already."""
    try:
        folder.mkdir()
    except FileExistsError:
        return False
    except OSError as error:
        raise access_error("create", folder, error) from error
    return True


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def access_error(action: str, path: Path, error: OSError) -> MemexError:
    return MemexError(
        f"Cannot {action} {path}: {error.strerror}. "
        "Check it and its folder (permissions, links, free space), then run the command again."
    )
