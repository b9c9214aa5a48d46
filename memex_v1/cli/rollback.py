from memex_v1.cli._support.options import HERE, Repo, locate_repo
from memex_v1.cli._support.terminal import say
from memex_v1.repo.mode import Mode, get_mode, set_mode


def rollback(repo: Repo = HERE) -> None:
    """Turn the guard off at once, in every worktree.

    Running sessions are affected from their next tool call. The hooks and all data stay, so
    `memex v1 mode live` brings the guard back.
    """
    here = locate_repo(repo)
    worktrees = dict.fromkeys([*here.worktrees(), here])
    for location in worktrees:
        if get_mode(location) is not Mode.OFF:  # the main checkout is first, and others may follow
            set_mode(location, Mode.OFF)
        say(f"The guard is off in {location.root}")
    say("Hooks and data are kept. `memex v1 mode live` turns it back on.")
