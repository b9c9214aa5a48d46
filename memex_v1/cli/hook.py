"""`memex v1 hook HOST`: what a hook entry runs when there is no launcher yet, as after a clone."""

from collections.abc import Sequence

from memex_v1.cli._support.terminal import complain


def hook(arguments: Sequence[str]) -> None:
    """Handle one hook. This never fails, as a host may take a hook's exit code as a denial."""
    if len(arguments) != 1 or arguments[0].startswith("-"):
        complain("`memex v1 hook HOST` is for hosts to run, with a payload on standard input.")
        return
    try:
        from memex_v1.daemon.launcher import run_hook
        from memex_v1.util.home import state_folder

        run_hook(state_folder(), arguments[0])
    except SystemExit:
        pass
    except Exception as error:
        complain(f"the hook failed: {error!r}. Run `memex v1 doctor`.")
