"""Read and replace other people's files without losing a byte, a link or a permission."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memex_v1.util.errors import MemexError

_LOCK_TIMEOUT = 5


def read(path: Path) -> bytes | None:
    """The file's content, or None if there is no such file."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise MemexError(f"{path} is not a regular file. Move it away and try again.")
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise access_error("read", path, error) from error


def write(path: Path, content: bytes, new_mode: int | None = None) -> None:
    """Replace the file in one step. A symlink stays, and its target keeps its mode."""
    target = real(path)
    draft = target.with_name(f".{target.name}.memex-{os.getpid()}")
    try:
        with draft.open("wb") as file:
            if target.exists():
                _copy_permissions(target.stat(), draft)
            elif new_mode is not None:
                draft.chmod(new_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if os.path.lexists(draft):
            draft.unlink()
        raise access_error("write", target, error) from error


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock that Node.js programs use: a folder beside the file."""
    lock, deadline = path.with_name(f"{path.name}.lock"), time.monotonic() + _LOCK_TIMEOUT
    while not _is_made(lock):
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


def _is_made(folder: Path) -> bool:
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


def _copy_permissions(source: os.stat_result, draft: Path) -> None:
    if hasattr(os, "chown") and os.geteuid() == 0:  # or root would take the file from its owner
        os.chown(draft, source.st_uid, source.st_gid)
    draft.chmod(stat.S_IMODE(source.st_mode))
