"""The HOST argument, and what `install` and `uninstall` have in common."""

import os
import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import unified_diff
from pathlib import Path
from typing import Annotated

import typer

from memex_v1.cli._support.terminal import say
from memex_v1.daemon.launcher import windows_command, windows_server
from memex_v1.hosts.common.settings import encoding_of
from memex_v1.hosts.install.changes import ConcurrentWrite, FileChange, PlannedChange
from memex_v1.hosts.install.hook_spec import HookSpec
from memex_v1.hosts.install.host import Host
from memex_v1.hosts.install.planner import InstallPlan
from memex_v1.hosts.install.settings_host import SettingsHost
from memex_v1.hosts.registry import HOSTS

_RETRIES = 5
_DIFF_LINES, _DIFF_WIDTH = 120, 400
_MEMBER = re.compile(r'(?<=[,{])(?= ?")')
_NAMES = " or ".join(", ".join(HOSTS).rsplit(", ", 1))


def _known(name: str | None) -> str | None:
    if name is not None and name not in HOSTS:
        raise typer.BadParameter(f"{name!a} is no host that memex knows. Use {_NAMES}.")
    return name


OneHost = Annotated[str, typer.Argument(metavar="HOST", callback=_known, help=f"{_NAMES}.")]
AnyHost = Annotated[
    str | None, typer.Argument(metavar="HOST", callback=_known, help=f"{_NAMES}; by default all.")
]
Global = Annotated[
    bool, typer.Option("--global", help="Your settings for all projects, not this repository's.")
]


def selected_hosts(name: str | None) -> list[Host]:
    return [on_this_machine(host) for host in HOSTS.values() if name in (None, host.name)]


def on_this_machine(host: Host) -> Host:
    if _has_shell() or not isinstance(host, SettingsHost):
        return host
    mcp = replace(host.mcp, entry=host.mcp.entry | windows_server())
    return replace(host, mcp=mcp, hooks=host.hooks and hooks_on_this_machine(host.name, host.hooks))


def hooks_on_this_machine(name: str, hooks: HookSpec) -> HookSpec:
    if _has_shell():
        return hooks
    global_command = hooks.global_command and windows_command("global")
    return replace(hooks, command=windows_command(name), global_command=global_command)


def _has_shell() -> bool:
    return os.name != "nt" or bool(shutil.which("sh"))


def apply_plan(
    plan: InstallPlan, again: Callable[[], InstallPlan], home: Path, dry_run: bool
) -> None:
    """A running host may write its settings in between. What is left is then planned again."""
    for _ in range(_RETRIES):
        with suppress(ConcurrentWrite):
            return _apply(plan.changes, home, dry_run)
        plan = again()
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
    """Settings hold keys, so it has no lines of context, and what it shows is masked."""
    from memex_v1.code import quoting, secrets

    _, _, *lines = unified_diff(_lines(change.before), _lines(change.after), n=0, lineterm="")
    shown = [line[0] + secrets.redact(line[1:]) for line in lines[:_DIFF_LINES]]
    shown = [line[:_DIFF_WIDTH] + "…" * (len(line) > _DIFF_WIDTH) for line in shown]
    if rest := len(lines) - len(shown):
        shown.append(f"… and {quoting.counted(rest, 'more line')}")
    return "\n".join(f"    {line}" for line in shown)


def _lines(content: bytes | None) -> list[str]:
    """JSON that is all on one line is taken member by member."""
    text = (content or b"").decode(encoding_of(content or b"").codec, "replace").lstrip("\ufeff")
    return _MEMBER.split(lines[0]) if len(lines := text.splitlines()) == 1 else lines
