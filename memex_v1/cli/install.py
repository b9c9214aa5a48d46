from typing import Annotated

import typer

from memex_v1.cli.hosts import OneHost, carry_out, on_this_machine
from memex_v1.cli.options import HERE, DryRun, Repo, worktree
from memex_v1.cli.terminal import complain, say
from memex_v1.daemon.launcher import write_launcher
from memex_v1.home import state_folder
from memex_v1.hosts.setup.host import Host
from memex_v1.hosts.setup.install import plan_install, settings_file
from memex_v1.hosts.setup.parts import load
from memex_v1.hosts.setup.registry import HOSTS
from memex_v1.hosts.setup.settings import Settings
from memex_v1.repo.location import Location
from memex_v1.repo.mode import Mode, get_mode

Shared = Annotated[
    bool, typer.Option("--shared", help="Write the files that the team commits, not your own.")
]
NoMcp = Annotated[
    bool,
    typer.Option(
        "--no-mcp", help="Leave the MCP server out, and remove it if an earlier install added it."
    ),
]


def install(
    name: OneHost,
    shared: Shared = False,
    no_mcp: NoMcp = False,
    dry_run: DryRun = False,
    repo: Repo = HERE,
) -> None:
    """Add memex's hooks and MCP server to a host's settings for this repository.

    Everything else in a file stays as it is, and a copy goes to memex's state folder. Without
    --shared, new files are kept out of git, and a tracked list of MCP servers is left alone. Safe
    to run again.
    """
    host = HOSTS[name] if shared else on_this_machine(HOSTS[name])
    location, home = worktree(repo), state_folder()
    changes = plan_install(host, location, home, shared, mcp=not no_mcp)
    if not dry_run:
        write_launcher(home)
    carry_out(changes, home, dry_run)
    path = settings_file(host, location, shared)
    if not changes:
        say(f"Already installed in {path}")
    if problem := host.unreadable(Settings.load(path)):
        complain(f"{problem} Save it as UTF-8 with no byte-order mark, or no hook will run.")
    if not no_mcp:
        _warn_about_server(host, location, shared)
    if dry_run:
        return
    if (mode := get_mode(location)) is not Mode.LIVE:
        say(f"The mode here is {mode}, so no edit is held until `memex v1 mode live`.")
    if shared:
        say(f"Commit {path.name} to share the hooks. They do nothing for those without memex.")
    if shared and not no_mcp and not host.mcp.obstacle(location, shared):
        say(f"Commit {host.mcp.file} to share the MCP server.")
    say(f"Next: {host.next_step}")
    say("Then `memex v1 doctor` proves that edits are guarded.")


def _warn_about_server(host: Host, location: Location, shared: bool) -> None:
    mcp = host.mcp
    if not mcp.source(location) and (obstacle := mcp.obstacle(location, shared)):
        complain(f"the MCP server is not registered, as {obstacle.cause}. {obstacle.fix}")
    elif problem := host.unreadable(load(mcp.path(location)), mcp.encodings):
        complain(f"{problem} Save it as UTF-8, or the MCP server will not start.")
