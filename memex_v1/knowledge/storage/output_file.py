"""Write a file whole or not at all, for its owner only."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memex_v1.util.errors import MemexError

TEMPORARY_PREFIX = ".memex-draft-"


@contextmanager
def temporary_file(folder: Path) -> Iterator[Path]:
    """An empty file, which goes with whatever SQLite has put beside it."""
    with tempfile.TemporaryDirectory(prefix=TEMPORARY_PREFIX, dir=folder) as place:
        (draft := Path(place, "draft")).touch(0o600)
        yield draft


@contextmanager
def output_file(file: Path, replace: bool = False) -> Iterator[Path]:
    """A draft that becomes `file` if nothing is raised."""
    _check(file, replace)
    with temporary_file(file.parent) as draft:
        yield draft
        _flush(draft, os.O_RDWR)
        try:
            os.link(draft, file)
        except OSError:  # something is there by now, or the file system has no hard links
            _check(file, replace)
            draft.replace(file)
    with suppress(OSError):  # not every system can
        _flush(file.parent, os.O_RDONLY)


def _check(file: Path, replace: bool) -> None:
    if not file.parent.is_dir():
        raise MemexError(f"There is no folder {file.parent}. Make it, or give another path.")
    if file.exists() and not file.is_file():
        raise MemexError(f"{file} is not a plain file. Give the name of a file to write.")
    if file.exists() and not replace:
        raise MemexError(f"{file} exists. Give another name, or add --force to replace it.")


def _flush(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
