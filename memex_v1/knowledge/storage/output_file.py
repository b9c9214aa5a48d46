"""Write the file of an export or a backup atomically, with errors that say what to do."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memex_v1.util.errors import MemexError
from memex_v1.util.files import atomic_file


@contextmanager
def output_file(file: Path, replace: bool = False) -> Iterator[Path]:
    """Yield a private temporary file, which becomes `file` unless the block raises."""
    _check(file, replace)
    try:
        with atomic_file(file, replace=replace) as temporary:
            yield temporary
    except OSError:
        _check(file, replace)  # something may have been put there meanwhile
        raise


def _check(file: Path, replace: bool) -> None:
    if not file.parent.is_dir():
        raise MemexError(f"There is no folder {file.parent}. Make it, or give another path.")
    if file.exists() and not file.is_file():
        raise MemexError(f"{file} is not a plain file. Give the name of a file to write.")
    if file.exists() and not replace:
        raise MemexError(f"{file} exists. Give another name, or add --force to replace it.")
