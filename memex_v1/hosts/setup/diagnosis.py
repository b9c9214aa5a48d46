"""Tell whether one host's edits are guarded in a worktree, and if not, what mends it."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from memex_v1.errors import MemexError
from memex_v1.hosts import entry
from memex_v1.hosts.setup import files, plugin
from memex_v1.hosts.setup.document import mentions_memex
from memex_v1.hosts.setup.finding import Finding
from memex_v1.hosts.setup.host import Host
from memex_v1.hosts.setup.rehearsal import STALE_LINE, rehearse
from memex_v1.hosts.setup.server_diagnosis import diagnose_server
from memex_v1.hosts.setup.settings import Settings
from memex_v1.repo.location import Location


def diagnose(host: Host, location: Location, home: Path) -> list[Finding]:
    """Nothing if memex is not installed in this host."""
    findings: list[Finding] = []
    try:
        findings += _examine(host, location, home)  # those before a refusal are kept
    except MemexError as error:
        findings.append(Finding("settings", "fail", str(error)))
    return [replace(finding, host=host.name) for finding in findings]


def _examine(host: Host, location: Location, home: Path) -> Iterator[Finding]:
    installs: list[Settings] = []
    paths = [*host.project_files(location), host.user_file()]
    for path in {files.real(path): path for path in paths}.values():
        try:
            if (settings := Settings.load(path)).entries():
                installs.append(settings)
        except MemexError as error:
            yield Finding("settings", "fail" if mentions_memex(path) else "warn", str(error))
    has_plugin = host.has_plugin(location)
    if installs:
        yield from _entries(host, location, installs)
        yield from _doubles(host, location, installs)
        yield from _worktrees(host, location)
    if has_plugin:
        role = "stands aside for the hooks above" if installs else "supplies the hooks"
        yield Finding("plugin", "ok", f"The plugin is enabled and {role}.")
    if not (installs or has_plugin):
        return
    yield from host.diagnose(location, installs)
    # Only memex's own commands are run. One that was altered may have come with a clone.
    commands = {found.handler["command"] for settings in installs for found in settings.entries()}
    if shutil.which("git") and (host.command in commands or not installs):
        yield _proof(host, host.command if installs else plugin.COMMAND, home)
    yield from diagnose_server(host, location)


def _entries(host: Host, location: Location, installs: Sequence[Settings]) -> Iterator[Finding]:
    for settings in installs:
        if problem := host.unreadable(settings):
            yield Finding("settings", "fail", problem, "Save it as UTF-8 with no byte-order mark.")
    entries = [found for settings in installs for found in settings.entries()]
    lacking = [
        event
        for event, group in entry.groups(host.events, host.command).items()
        if not any(found.event == event and found.is_as(group) for found in entries)
    ]
    places = _places(installs)
    if lacking:
        message = f"Hooks are missing or altered in {places}: {', '.join(lacking)}."
        yield Finding("hooks", "fail", message, _reinstall(host, location, installs))
    else:
        yield Finding("hooks", "ok", f"Hooks are installed in {places}.")


def _doubles(host: Host, location: Location, installs: Sequence[Settings]) -> Iterator[Finding]:
    runs = [(e.event, e.handler["command"]) for settings in installs for e in settings.entries()]
    events = [event for event, _ in (dict.fromkeys(runs) if host.merges_doubles else runs)]
    if doubled := [event for event in dict.fromkeys(events) if events.count(event) > 1]:
        fix = _reinstall(host, location, installs)
        if len(installs) > 1:
            fix = f"Keep memex's entries in only one of {_places(installs)}."
        yield Finding("doubled", "warn", f"Hooks run twice on {', '.join(doubled)}.", fix)


def _worktrees(host: Host, location: Location) -> Iterator[Finding]:
    for folder in host.worktree_folders(location):
        if not folder.is_dir():
            message = f"No hook fires in {folder.parent}, as it has no {folder.name} folder."
            here, fix = folder.parent == location.root, f"memex v1 install {host.name}"
            yield Finding("worktree", "fail" if here else "warn", message, fix)


def _proof(host: Host, command: str, home: Path) -> Finding:
    with rehearse(host, command, home) as agent:
        greeting = agent.start()
        agent.read()
        agent.teammate_commits("item, currency, limit=5")
        answer = agent.propose(STALE_LINE)
    if answer.held:
        return Finding("proof", "ok", "A stale edit, sent through the hook command, was held.")
    message = "A stale edit, sent through the hook command, was not held."
    trouble = answer.trouble or greeting.trouble
    fix = f"memex v1 stop && memex v1 install {host.name}"
    return Finding("proof", "fail", f"{message} {trouble}".strip(), fix)


def _reinstall(host: Host, location: Location, installs: Sequence[Settings]) -> str:
    shared = installs[0].path in host.project_files(location)[1:]
    return f"memex v1 install {host.name}" + (" --shared" if shared else "")


def _places(installs: Sequence[Settings]) -> str:
    return " and ".join(str(settings.path) for settings in installs)
