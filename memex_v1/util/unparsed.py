"""Keep the reasons why texts could not be parsed, in the state folder, for all processes.

Each is a small file that is named by a hash, so it needs no lock and holds nothing of the text.
"""

import os
from contextlib import suppress

from memex_v1.util.home import make_private, state_folder

FOLDER = "unparsed"
_KEPT = 1_000


def is_empty() -> bool:
    return not os.path.isdir(state_folder() / FOLDER)


def names() -> list[str]:
    try:
        return os.listdir(state_folder() / FOLDER)
    except OSError:
        return []


def reason(name: str) -> str | None:
    try:
        return (state_folder() / FOLDER / name).read_text("utf-8", "replace")
    except OSError:
        return None


def add(name: str, why: str) -> None:
    """Keep a reason if the disk allows it, and drop the oldest ones beyond the limit."""
    with suppress(OSError):
        folder = make_private(make_private(state_folder()) / FOLDER)
        (folder / name).touch(0o600)
        (folder / name).write_text(why, "utf-8")
        files = list(folder.iterdir())
        if len(files) > _KEPT:
            files.sort(key=lambda file: file.stat().st_mtime_ns)
            for file in files[:-_KEPT]:
                file.unlink()
