from functools import partial

from memex_v1.cli.hosts import AnyHost, Global, carry_out, chosen
from memex_v1.cli.options import HERE, DryRun, Repo, worktree
from memex_v1.cli.terminal import say
from memex_v1.home import state_folder
from memex_v1.hosts.setup.host import Request


def uninstall(
    name: AnyHost = None, everywhere: Global = False, dry_run: DryRun = False, repo: Repo = HERE
) -> None:
    """Take memex out of a host's settings for this repository.

    The hooks, the MCP server and the rules text go, from your own files and the shared ones. An
    install for all your projects takes --global. Edits made since the install stay, and so does
    what memex recorded.
    """
    request = Request(state_folder(), None if everywhere else worktree(repo), is_named=bool(name))
    hosts, has_changed = chosen(name), False
    for host in hosts:
        plan = host.plan_uninstall(request)
        carry_out(plan, partial(host.plan_uninstall, request), request.home, dry_run)
        has_changed |= bool(plan.changes)
        for remark in (*plan.warnings, *plan.remarks):
            say(remark)
    if not has_changed:
        place = request.location.root if request.location else "your settings for all projects"
        say(f"Nothing to remove for {hosts[0].title if name else 'any host'} in {place}")
