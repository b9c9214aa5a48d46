"""Read and set a worktree's mode: whether the guard is off, only logs (shadow) or holds (live).

The mode lives in the git folder, so it follows a moved checkout and outlives the guard's
disposable database. A linked worktree has the main checkout's mode until it is given its own.
"""

from contextlib import suppress
from enum import StrEnum

from memex_v1.repo.location import Location, first_line
from memex_v1.util.files import atomic_write

_FILE = "memex/mode"


class Mode(StrEnum):
    OFF = "off"
    SHADOW = "shadow"
    LIVE = "live"


def get_mode(location: Location) -> Mode:
    for git_dir in dict.fromkeys([location.git_dir, location.common_dir]):
        if word := first_line(f"{git_dir}/{_FILE}").removeprefix("\ufeff").strip():
            with suppress(ValueError):
                return Mode(word)
    return Mode.LIVE


def set_mode(location: Location, mode: Mode) -> None:
    file = location.git_dir / _FILE
    file.parent.mkdir(exist_ok=True)
    atomic_write(file, f"{mode}\n".encode(), mode=0o666)
