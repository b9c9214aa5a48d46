"""A project's locks between processes, for work that has no checkout."""

from contextlib import AbstractContextManager
from hashlib import blake2b
from pathlib import Path

from filelock import FileLock


def file_lock(home: Path, project: str, purpose: str) -> AbstractContextManager[object]:
    """The same files as `Project` takes."""
    digest = blake2b(ascii([project]).encode(), digest_size=8).hexdigest()
    return FileLock(home / f"{purpose}-{digest}.lock", mode=0o600)
