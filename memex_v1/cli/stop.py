from memex_v1.cli._support.options import HERE, UnusedRepo
from memex_v1.cli._support.terminal import say
from memex_v1.daemon import control
from memex_v1.util.home import state_folder


def stop(repo: UnusedRepo = HERE) -> None:
    """Stop the daemon, if it runs.

    One daemon serves all your repositories. Nothing is lost, and the next hook starts it again. To
    keep the guard off, use `memex v1 rollback`.
    """
    say("Stopped the daemon." if control.stop(state_folder()) else "The daemon is not running.")
