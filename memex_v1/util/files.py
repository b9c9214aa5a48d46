"""Write a file whole or not at all, even if the process is killed or the power fails."""

import errno
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def atomic_write(
    file: Path, data: bytes, *, mode: int = 0o600, keep_mode: bool = False, replace: bool = True
) -> None:
    """Make `data` the content of `file` in one step. The options are those of `atomic_file`."""
    with atomic_file(file, mode=mode, keep_mode=keep_mode, replace=replace) as temporary:
        temporary.write_bytes(data)


@contextmanager
def atomic_file(
    file: Path, *, mode: int = 0o600, keep_mode: bool = False, replace: bool = True
) -> Iterator[Path]:
    """Yield an empty file to fill, which becomes `file` unless the block raises.

    The umask applies to `mode`. With `keep_mode`, an existing file passes on its mode and owner.
    Without `replace`, one raises FileExistsError. A symlink at `file` is replaced, not followed.
    """
    with temporary_file(file.parent, mode) as temporary:
        yield temporary
        with temporary.open("rb+") as stream:
            if keep_mode and file.exists():
                _copy_permissions(file.stat(), temporary)
            os.fsync(stream.fileno())
        if replace:
            temporary.replace(file)
        else:
            _move_if_absent(temporary, file)
    with suppress(OSError):  # not every system can sync a folder
        folder = os.open(file.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def temporary_file(
    folder: Path, mode: int = 0o600, prefix: str = ".memex-draft-"
) -> Iterator[Path]:
    """Yield an empty file in a private subfolder, so that SQLite's journals are deleted with it."""
    with tempfile.TemporaryDirectory(prefix=prefix, dir=folder) as private:
        (file := Path(private, "draft")).touch(mode)
        yield file


def _copy_permissions(source: os.stat_result, target: Path) -> None:
    if hasattr(os, "chown") and os.geteuid() == 0:  # or root would take the file from its owner
        os.chown(target, source.st_uid, source.st_gid)
    target.chmod(stat.S_IMODE(source.st_mode))


def _move_if_absent(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # the target exists, or the file system has no hard links
        if target.exists():
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target)) from None
        source.replace(target)
