from memex_v1.cli.hosts import AnyHost, carry_out, chosen
from memex_v1.cli.options import HERE, DryRun, Repo, worktree
from memex_v1.cli.terminal import say
from memex_v1.home import state_folder
from memex_v1.hosts.setup.install import plan_uninstall


def uninstall(name: AnyHost = None, dry_run: DryRun = False, repo: Repo = HERE) -> None:
    """Take memex's hooks and MCP server out of this repository's settings.

    That covers your own files and the shared ones. Edits made since the install stay, and so does
    what memex recorded.
    """
    location, home = worktree(repo), state_folder()
    for host in chosen(name):
        changes = plan_uninstall(host, location, home)
        carry_out(changes, home, dry_run)
        if not changes:
            say(f"Nothing to remove for {host.title} in {location.root}")
        if host.has_plugin(location):
            say(f"memex's plugin is still enabled in {host.title}. Remove it there.")
