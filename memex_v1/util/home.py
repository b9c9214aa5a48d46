"""Locate the state folder, and keep it private to its owner."""

import os
from pathlib import Path


def state_folder() -> Path:
    """Return the state folder's path. The hook command works out the same path in shell."""
    if chosen := os.environ.get("MEMEX_HOME"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "memex")


def make_private(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.stat().st_mode & 0o077:
        folder.chmod(0o700)
    return folder
