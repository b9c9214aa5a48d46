"""Whether the guard is off, watching or holding in a worktree.

The mode lives in the git folder, so it follows a moved checkout and outlives the guard's
disposable database. A linked worktree has the main checkout's mode until it is given its own.
"""

from enum import StrEnum
from pathlib import Path

from memex_v1.repo.location import Location


class Mode(StrEnum):
    OFF = "off"
    SHADOW = "shadow"
    LIVE = "live"


def get_mode(location: Location) -> Mode:
    for git_dir in dict.fromkeys([location.git_dir, location.common_dir]):
        try:
            return Mode(_file(git_dir).read_text("utf-8-sig").strip())
        except (OSError, ValueError):
            continue
    return Mode.LIVE


def set_mode(location: Location, mode: Mode) -> None:
    file = _file(location.git_dir)
    file.parent.mkdir(exist_ok=True)
    draft = file.with_suffix(".new")
    draft.write_text(f"{mode}\n")
    draft.replace(file)


def _file(git_dir: Path) -> Path:
    return git_dir / "memex" / "mode"
