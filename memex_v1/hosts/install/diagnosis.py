"""Tell whether one host's edits are guarded in a worktree, and if not, what mends it."""

from __future__ import annotations

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from memex_v1.hosts.install import files, plugin
from memex_v1.hosts.install.formats.document import mentions_memex
from memex_v1.hosts.install.formats.json_settings import JsonSettings
from memex_v1.hosts.install.hook_spec import HookSpec
from memex_v1.hosts.install.host import Diagnostic
from memex_v1.hosts.install.mcp_spec import McpSpec
from memex_v1.hosts.install.scripted_agent import STALE_LINE, scripted_session
from memex_v1.hosts.install.server_diagnosis import diagnose_server
from memex_v1.repo.location import Location
from memex_v1.util.errors import MemexError

if TYPE_CHECKING:
    from memex_v1.hosts.install.settings_host import SettingsHost


def diagnose(host: SettingsHost, location: Location, home: Path) -> Iterator[Diagnostic]:
    if host.hooks:
        yield from _examine(host, host.hooks, location, home)
    elif _has_server(host.mcp, location):
        yield Diagnostic("unguarded", "warn", host.limits)
        yield from diagnose_server(host, location)


def _has_server(mcp: McpSpec, location: Location) -> bool:
    places = {mcp.path(location): location, mcp.user_file(): None}
    return any(mentions_memex(path) and not mcp.borrowed(at) for path, at in places.items())


def _examine(
    host: SettingsHost, hooks: HookSpec, location: Location, home: Path
) -> Iterator[Diagnostic]:
    installs: list[JsonSettings] = []
    paths = [*hooks.project_files(location), hooks.user_file()]
    for path in {files.real(path): path for path in paths}.values():
        try:
            if (settings := hooks.load(path)).entries():
                installs.append(settings)
        except MemexError as error:
            yield Diagnostic("settings", "fail" if mentions_memex(path) else "warn", str(error))
    has_plugin = host.has_plugin(location)
    if installs:
        reinstall = f"memex v1 install {host.name}{_flag(hooks, location, installs[0].path)}"
        yield from _encodings(host.title, hooks, installs)
        yield _entries(hooks, installs, reinstall)
        yield from _doubles(hooks, installs, reinstall)
        if not hooks.is_global(installs[-1].path):  # global hooks fire in any worktree
            yield from _worktrees(hooks, location, f"memex v1 install {host.name}")
    if has_plugin:
        role = "stands aside for the hooks above" if installs else "supplies the hooks"
        yield Diagnostic("plugin", "ok", f"The plugin is enabled and {role}.")
    if not (installs or has_plugin):
        return
    yield from hooks.diagnose(location, installs)
    # Only memex's own commands are run. One that was altered may have come with a clone.
    commands = [found.handler["command"] for settings in installs for found in settings.entries()]
    own = [command for command in commands if command in (hooks.command, hooks.global_command)]
    if shutil.which("git") and (own or not installs):
        fix = reinstall if installs else f"memex v1 install {host.name}"
        yield _proof(hooks, own[0] if installs else plugin.COMMAND, home, fix)
    yield from diagnose_server(host, location)


def _encodings(
    title: str, hooks: HookSpec, installs: Sequence[JsonSettings]
) -> Iterator[Diagnostic]:
    for settings in installs:
        if problem := settings.unreadable(title, hooks.encodings):
            yield Diagnostic(
                "settings", "fail", problem, "Save it as UTF-8 with no byte-order mark."
            )


def _entries(hooks: HookSpec, installs: Sequence[JsonSettings], reinstall: str) -> Diagnostic:
    sound = {
        found.event
        for settings in installs
        for found in settings.entries()
        for command in (hooks.command, hooks.command_in(settings.path))
        if (group := hooks.groups(hooks.events, command).get(found.event)) and found.is_as(group)
    }
    places = _places(installs)
    if lacking := [event for event in hooks.events if event not in sound]:
        message = f"Hooks are missing or altered in {places}: {', '.join(lacking)}."
        return Diagnostic("hooks", "fail", message, reinstall)
    reach = ", for all your projects" if hooks.is_global(installs[-1].path) else ""
    return Diagnostic("hooks", "ok", f"Hooks are installed in {places}{reach}.")


def _doubles(
    hooks: HookSpec, installs: Sequence[JsonSettings], reinstall: str
) -> Iterator[Diagnostic]:
    runs = [(e.event, e.handler["command"]) for settings in installs for e in settings.entries()]
    counts = Counter(
        (event, command == hooks.global_command)  # the daemon pairs these with the project's
        for event, command in (dict.fromkeys(runs) if hooks.merges_doubles else runs)
    )
    if doubled := dict.fromkeys(event for (event, _), count in counts.items() if count > 1):
        only_one = f"Keep memex's entries in only one of {_places(installs)}."
        fix = only_one if len(installs) > 1 else reinstall
        yield Diagnostic("doubled", "warn", f"Hooks run twice on {', '.join(doubled)}.", fix)


def _worktrees(hooks: HookSpec, location: Location, fix: str) -> Iterator[Diagnostic]:
    for folder in hooks.worktree_folders(location):
        if not folder.is_dir():
            message = f"No hook fires in {folder.parent}, as it has no {folder.name} folder."
            here = folder.parent == location.root
            yield Diagnostic("worktree", "fail" if here else "warn", message, fix)


def _proof(hooks: HookSpec, command: str, home: Path, reinstall: str) -> Diagnostic:
    with scripted_session(hooks, command, home) as agent:
        greeting = agent.start()
        agent.read()
        agent.teammate_commits("item, currency, limit=5")
        answer = agent.propose(STALE_LINE)
    if answer.held:
        return Diagnostic("proof", "ok", "A stale edit, sent through the hook command, was held.")
    message = "A stale edit, sent through the hook command, was not held."
    trouble = answer.trouble or greeting.trouble
    fix = f"memex v1 stop && {reinstall}"
    return Diagnostic("proof", "fail", f"{message} {trouble}".strip(), fix)


def _flag(hooks: HookSpec, location: Location, path: Path) -> str:
    """With which `install` writes this file."""
    if hooks.is_global(path):
        return " --global"
    return "" if path == hooks.personal_path(location) else " --shared"


def _places(installs: Sequence[JsonSettings]) -> str:
    return " and ".join(str(settings.path) for settings in installs)
