from functools import partial

from memex_v1.cli._support.hosts import (
    AnyHost,
    Global,
    apply_plan,
    has_hooks_anywhere,
    selected_hosts,
)
from memex_v1.cli._support.options import HERE, DryRun, Repo, locate_repo
from memex_v1.cli._support.terminal import say
from memex_v1.daemon import control
from memex_v1.hosts.install.planner import InstallRequest
from memex_v1.util.home import state_folder


def uninstall(
    name: AnyHost = None, everywhere: Global = False, dry_run: DryRun = False, repo: Repo = HERE
) -> None:
    """Take memex out of a host's settings for this repository.

    The hooks, the MCP server and the rules text go, from your own files and the shared ones. An
    install for all your projects takes --global. Edits made since the install stay, and so does
    what memex recorded. With the last hooks, the daemon stops.
    """
    request = InstallRequest(
        state_folder(), None if everywhere else locate_repo(repo), is_named=bool(name)
    )
    hosts, has_changed = selected_hosts(name), False
    for host in hosts:
        plan = host.plan_uninstall(request)
        apply_plan(plan, partial(host.plan_uninstall, request), request.home, dry_run)
        has_changed |= bool(plan.changes)
        for remark in (*plan.warnings, *plan.remarks):
            say(remark)
    is_last = has_changed and not dry_run and not has_hooks_anywhere(request.home, request.location)
    if is_last and control.stop(request.home):
        say("Stopped the daemon, since no project that memex knows has its hooks.")
    if not has_changed:
        place = request.location.root if request.location else "your settings for all projects"
        say(f"Nothing to remove for {hosts[0].title if name else 'any host'} in {place}")
