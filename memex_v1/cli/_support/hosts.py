"""The HOST argument, and how `install` and `uninstall` apply and print their changes."""

import os
import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import unified_diff
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from memex_v1.cli._support.terminal import say
from memex_v1.code import quoting, secrets
from memex_v1.daemon.launcher import windows_command, windows_server
from memex_v1.hosts.install.changes import ConcurrentWrite, FileChange, PlannedChange
from memex_v1.hosts.install.host import Host
from memex_v1.hosts.install.planner import InstallPlan
from memex_v1.hosts.install.settings_host import SettingsHost
from memex_v1.hosts.install.specs import HookSpec
from memex_v1.hosts.registry import HOSTS
from memex_v1.repo.location import Location, locate
from memex_v1.util.errors import MemexError

_H = TypeVar("_H", bound=Host)

_RETRIES = 5
_DIFF_LINES, _DIFF_WIDTH = 120, 400
_MEMBER = re.compile(r'(?<=[,{])(?= ?")')
_NAMES = " or ".join(", ".join(HOSTS).rsplit(", ", 1))


def _require_known(name: str | None) -> str | None:
    if name is not None and name not in HOSTS:
        raise typer.BadParameter(f"{name!a} is no host that memex knows. Use {_NAMES}.")
    return name


OneHost = Annotated[str, typer.Argument(metavar="HOST", callback=_require_known, help=f"{_NAMES}.")]
AnyHost = Annotated[
    str | None,
    typer.Argument(metavar="HOST", callback=_require_known, help=f"{_NAMES}; by default all."),
]
Global = Annotated[
    bool, typer.Option("--global", help="Your settings for all projects, not this repository's.")
]


def selected_hosts(name: str | None) -> list[Host]:
    return [on_this_machine(host) for host in HOSTS.values() if name in (None, host.name)]


def on_this_machine(host: _H) -> _H:
    """Adapt the host's entries to this machine: without `sh`, they name its interpreter."""
    if os.name != "nt" or shutil.which("sh") or not isinstance(host, SettingsHost):
        return host
    if hooks := host.hooks:
        global_command = hooks.global_command and windows_command("global")
        hooks = replace(hooks, command=windows_command(host.name), global_command=global_command)
    mcp = replace(host.mcp, entry=host.mcp.entry | windows_server())
    return replace(host, mcp=mcp, hooks=hooks)


def has_hooks_anywhere(home: Path, here: Location | None) -> bool:
    """Whether hooks are installed for all projects, here, or wherever a session has run."""
    from memex_v1.guard.session.paths import known_roots

    located = filter(None, (locate(root) for root in known_roots(home) if root.is_dir()))
    places = [*(here.worktrees() if here else ()), *located]
    for host in HOSTS.values():
        if isinstance(host, SettingsHost) and (hooks := host.hooks):
            paths = [hooks.user_file(), *(p for each in places for p in hooks.project_files(each))]
            if any(_has_hooks(hooks, path) for path in paths) or any(map(host.has_plugin, places)):
                return True
    return False


def _has_hooks(hooks: HookSpec, path: Path) -> bool:
    try:
        return bool(hooks.load(path).entries())
    except MemexError:
        return False  # the host cannot read it either


def apply_plan(
    plan: InstallPlan, replan: Callable[[], InstallPlan], home: Path, dry_run: bool
) -> None:
    """Apply the plan. If a running host writes its settings meanwhile, plan the rest again."""
    for _ in range(_RETRIES):
        with suppress(ConcurrentWrite):
            return _apply(plan.changes, home, dry_run)
        plan = replan()
    return _apply(plan.changes, home, dry_run)


def _apply(changes: Sequence[PlannedChange], home: Path, dry_run: bool) -> None:
    for change in changes:
        if not dry_run:
            change.apply(home)
        verb = f"Would {change.verb}" if dry_run else f"{change.verb.capitalize()}d"
        say(f"{verb} {change.path}" + (f" ({change.purpose})" if change.purpose else ""))
        if dry_run and isinstance(change, FileChange):
            say(_diff(change))


def _diff(change: FileChange) -> str:
    """Render the change, masked and without context lines, because settings hold keys."""
    _, _, *lines = unified_diff(_lines(change.before), _lines(change.after), n=0, lineterm="")
    shown = [line[0] + secrets.redact(line[1:]) for line in lines[:_DIFF_LINES]]
    shown = [f"{line[:_DIFF_WIDTH]}…" if len(line) > _DIFF_WIDTH else line for line in shown]
    if rest := len(lines) - len(shown):
        shown.append(f"… and {quoting.counted(rest, 'more line')}")
    return "\n".join(f"    {line}" for line in shown)


def _lines(content: bytes | None) -> list[str]:
    """Split a file into lines, or into members if it is JSON that is all on one line."""
    from memex_v1.util.text import to_text

    lines = to_text(content or b"").splitlines()
    return _MEMBER.split(lines[0]) if len(lines) == 1 else lines
