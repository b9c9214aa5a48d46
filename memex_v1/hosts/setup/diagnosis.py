"""Tell whether one host's edits are guarded in a worktree, and if not, what mends it."""

from __future__ import annotations

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from memex_v1.errors import MemexError
from memex_v1.hosts.setup import files, plugin
from memex_v1.hosts.setup.document import mentions_memex
from memex_v1.hosts.setup.finding import Finding
from memex_v1.hosts.setup.guarding import Guarding
from memex_v1.hosts.setup.registration import Registration
from memex_v1.hosts.setup.rehearsal import STALE_LINE, rehearse
from memex_v1.hosts.setup.server_diagnosis import diagnose_server
from memex_v1.hosts.setup.settings import Settings
from memex_v1.repo.location import Location

if TYPE_CHECKING:
    from memex_v1.hosts.setup.settings_host import SettingsHost


def diagnose(host: SettingsHost, location: Location, home: Path) -> Iterator[Finding]:
    if host.hooks:
        yield from _examine(host, host.hooks, location, home)
    elif _has_server(host.mcp, location):
        yield Finding("unguarded", "warn", host.limits)
        yield from diagnose_server(host, location)


def _has_server(mcp: Registration, location: Location) -> bool:
    places = {mcp.path(location): location, mcp.user_file(): None}
    return any(mentions_memex(path) and not mcp.borrowed(at) for path, at in places.items())


def _examine(
    host: SettingsHost, hooks: Guarding, location: Location, home: Path
) -> Iterator[Finding]:
    installs: list[Settings] = []
    paths = [*hooks.project_files(location), hooks.user_file()]
    for path in {files.real(path): path for path in paths}.values():
        try:
            if (settings := hooks.load(path)).entries():
                installs.append(settings)
        except MemexError as error:
            yield Finding("settings", "fail" if mentions_memex(path) else "warn", str(error))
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
        yield Finding("plugin", "ok", f"The plugin is enabled and {role}.")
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


def _encodings(title: str, hooks: Guarding, installs: Sequence[Settings]) -> Iterator[Finding]:
    for settings in installs:
        if problem := settings.unreadable(title, hooks.encodings):
            yield Finding("settings", "fail", problem, "Save it as UTF-8 with no byte-order mark.")


def _entries(hooks: Guarding, installs: Sequence[Settings], reinstall: str) -> Finding:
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
        return Finding("hooks", "fail", message, reinstall)
    reach = ", for all your projects" if hooks.is_global(installs[-1].path) else ""
    return Finding("hooks", "ok", f"Hooks are installed in {places}{reach}.")


def _doubles(hooks: Guarding, installs: Sequence[Settings], reinstall: str) -> Iterator[Finding]:
    runs = [(e.event, e.handler["command"]) for settings in installs for e in settings.entries()]
    counts = Counter(
        (event, command == hooks.global_command)  # the daemon pairs these with the project's
        for event, command in (dict.fromkeys(runs) if hooks.merges_doubles else runs)
    )
    if doubled := dict.fromkeys(event for (event, _), count in counts.items() if count > 1):
        only_one = f"Keep memex's entries in only one of {_places(installs)}."
        fix = only_one if len(installs) > 1 else reinstall
        yield Finding("doubled", "warn", f"Hooks run twice on {', '.join(doubled)}.", fix)


def _worktrees(hooks: Guarding, location: Location, fix: str) -> Iterator[Finding]:
    for folder in hooks.worktree_folders(location):
        if not folder.is_dir():
            message = f"No hook fires in {folder.parent}, as it has no {folder.name} folder."
            here = folder.parent == location.root
            yield Finding("worktree", "fail" if here else "warn", message, fix)


def _proof(hooks: Guarding, command: str, home: Path, reinstall: str) -> Finding:
    with rehearse(hooks, command, home) as agent:
        greeting = agent.start()
        agent.read()
        agent.teammate_commits("item, currency, limit=5")
        answer = agent.propose(STALE_LINE)
    if answer.held:
        return Finding("proof", "ok", "A stale edit, sent through the hook command, was held.")
    message = "A stale edit, sent through the hook command, was not held."
    trouble = answer.trouble or greeting.trouble
    fix = f"memex v1 stop && {reinstall}"
    return Finding("proof", "fail", f"{message} {trouble}".strip(), fix)


def _flag(hooks: Guarding, location: Location, path: Path) -> str:
    """With which `install` writes this file."""
    if hooks.is_global(path):
        return " --global"
    return "" if path == hooks.personal_path(location) else " --shared"


def _places(installs: Sequence[Settings]) -> str:
    return " and ".join(str(settings.path) for settings in installs)
