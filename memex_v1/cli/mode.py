from typing import Annotated

import typer

from memex_v1.cli._support.options import HERE, Repo, locate_repo
from memex_v1.cli._support.terminal import say
from memex_v1.repo.mode import Mode, get_mode, set_mode

_MEANING = {
    Mode.OFF: "nothing is recorded or held",
    Mode.SHADOW: "verdicts are recorded, and nothing is held or said",
    Mode.LIVE: "stale edits are held",
}

NewMode = Annotated[
    Mode | None, typer.Argument(metavar="MODE", help="Without it, show which.", show_default=False)
]


def mode(new: NewMode = None, repo: Repo = HERE) -> None:
    """Print or set the guard's mode in this worktree.

    Live holds stale edits. Shadow records what it would have held, and says nothing. Off does
    nothing. A linked worktree follows the main checkout until it is given a mode of its own.
    """
    location = locate_repo(repo)
    if new is None:
        say(get_mode(location))
    else:
        set_mode(location, new)
        say(f"The mode is {new} in {location.root}: {_MEANING[new]}.")
