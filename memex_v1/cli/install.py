from typing import Annotated

import typer

from memex_v1.cli.hosts import OneHost, carry_out, on_this_machine
from memex_v1.cli.options import HERE, DryRun, Repo, worktree
from memex_v1.cli.terminal import complain, say
from memex_v1.daemon.launcher import write_launcher
from memex_v1.home import state_folder
from memex_v1.hosts.setup.install import plan_install, settings_file
from memex_v1.hosts.setup.registry import HOSTS
from memex_v1.hosts.setup.settings import Settings
from memex_v1.repo.mode import Mode, get_mode

Shared = Annotated[
    bool, typer.Option("--shared", help="Write the file that the team commits, not your own.")
]


def install(
    name: OneHost, shared: Shared = False, dry_run: DryRun = False, repo: Repo = HERE
) -> None:
    """Add memex's hooks to a host's settings for this repository.

    Everything else in the file stays as it is, and a copy goes to memex's state folder. The file is
    kept out of git unless it is tracked or --shared. Safe to run again.
    """
    host = HOSTS[name] if shared else on_this_machine(HOSTS[name])
    location, home = worktree(repo), state_folder()
    changes = plan_install(host, location, home, shared)
    if not dry_run:
        write_launcher(home)
    carry_out(changes, home, dry_run)
    path = settings_file(host, location, shared)
    if not changes:
        say(f"Already installed in {path}")
    if problem := host.unreadable(Settings.load(path)):
        complain(f"{problem} Save it as UTF-8 with no byte-order mark, or no hook will run.")
    if dry_run:
        return
    if (mode := get_mode(location)) is not Mode.LIVE:
        say(f"The mode here is {mode}, so no edit is held until `memex v1 mode live`.")
    if shared:
        say(f"Commit {path.name} to share the hooks. They do nothing for those without memex.")
    say(f"Next: {host.next_step}")
    say("Then `memex v1 doctor` proves that edits are guarded.")
