"""Resolve the paths that the model typed, as Gemini CLI does."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path

_SEARCHED = 50  # folders


def path_of(name: str, cwd: Path) -> Path:
    """Resolve a name, which may repeat the @ with which the person named the file."""
    if name.startswith("@") and not os.path.exists(cwd / name.partition("/")[0]):
        name = name[1:].lstrip("/")
    return Path(os.path.normpath(cwd / name))


def found_by_name(name: str, cwd: Path) -> Path:
    """Resolve a name as `replace` does, which looks for a missing file in the nearest folders."""
    path = path_of(name, cwd)
    if os.path.isabs(name) or os.path.exists(path):
        return path
    folders = [cwd]
    for folder in islice(folders, _SEARCHED):  # which grows, breadth first
        with suppress(OSError), os.scandir(folder) as entries:
            below = (entry for entry in entries if entry.is_dir(follow_symlinks=False))
            folders += sorted(Path(entry) for entry in below if _is_searched(entry.name))
    files = (folder / path.name for folder in folders[:_SEARCHED])
    found = [file for file in files if file.as_posix().endswith(name) and os.path.isfile(file)]
    return found[0] if len(found) == 1 else path


def _is_searched(folder: str) -> bool:
    """Whether the client enters a folder. It skips what git ignores, as these nearly always are."""
    return not folder.startswith(".") and folder not in ("node_modules", "__pycache__")
