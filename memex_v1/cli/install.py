import os
from functools import partial
from typing import Annotated

import typer

from memex_v1.cli._support import store_switch
from memex_v1.cli._support.hosts import Global, OneHost, apply_plan, on_this_machine
from memex_v1.cli._support.options import HERE, DryRun, EnvFile, Neo4jUri, Repo, locate_repo
from memex_v1.cli._support.terminal import complain, say
from memex_v1.daemon import control
from memex_v1.daemon.launcher import write_launcher
from memex_v1.hosts.install.planner import InstallRequest
from memex_v1.hosts.registry import HOSTS
from memex_v1.repo.mode import Mode, get_mode
from memex_v1.util.home import state_folder

Shared = Annotated[
    bool, typer.Option("--shared", help="Write the files that the team commits, not your own.")
]
NoMcp = Annotated[
    bool,
    typer.Option("--no-mcp", help="Leave out the MCP server and the rules text, or remove them."),
]


def install(
    name: OneHost,
    shared: Shared = False,
    everywhere: Global = False,
    no_mcp: NoMcp = False,
    neo4j_uri: Neo4jUri = None,
    env_file: EnvFile = None,
    dry_run: DryRun = False,
    repo: Repo = HERE,
) -> None:
    """Add memex's hooks, MCP server and rules text to a host.

    Everything else in a file stays as it is, and a copy goes to memex's state folder. Without
    --shared, new files are kept out of git, and a tracked list of MCP servers is left alone. Safe
    to run again. Edits are guarded in claude, codex and gemini; the other hosts get no hooks.
    """
    from memex_v1.knowledge.storage.config import config_from_flags

    host = HOSTS[name] if shared else on_this_machine(HOSTS[name])
    if shared and everywhere:
        raise typer.BadParameter(
            "--shared is for one repository's team, and --global for all your projects. Choose one."
        )
    if no_mcp and not host.guards:
        raise typer.BadParameter(
            f"{host.title} gets no hooks, so --no-mcp leaves nothing to install. "
            f"To take memex out, run `memex v1 uninstall {name}`."
        )
    location, home = None if everywhere else locate_repo(repo), state_folder()
    config = config_from_flags(neo4j_uri, env_file)
    request = InstallRequest(home, location, shared, mcp=not no_mcp)
    plan = host.plan_install(request)
    if not dry_run:
        write_launcher(home)
    apply_plan(plan, partial(host.plan_install, request), home, dry_run)
    if not plan.changes:
        say(f"Already installed in {plan.place}")
    for warning in plan.warnings:
        complain(warning)
    if store_switch.is_requested(config):
        store_switch.switch(location, config, dry_run)
    if dry_run:
        return
    if host.guards and "CI" not in os.environ:  # a build job must leave nothing running
        control.start(home)
    if host.guards and location and (mode := get_mode(location)) is not Mode.LIVE:
        say(f"The mode here is {mode}, so no edit is held until `memex v1 mode live`.")
    for remark in plan.remarks:
        say(remark)
    say(f"Next: {plan.next_step}")
    where = ", in any repository," if everywhere else ""
    proves = "proves that edits are guarded" if host.guards else "checks the setup"
    say(f"Then `memex v1 doctor`{where} {proves}.")
