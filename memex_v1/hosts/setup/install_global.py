"""Plan an install for every project of the user, or its removal. No repository is touched."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from memex_v1.hosts.setup.changes import FileChange
from memex_v1.hosts.setup.document import mentions_memex
from memex_v1.hosts.setup.folders import with_folders
from memex_v1.hosts.setup.host import Plan, Request
from memex_v1.hosts.setup.parts import Wish, revise

if TYPE_CHECKING:
    from memex_v1.hosts.setup.settings_host import SettingsHost


def plan_install(host: SettingsHost, request: Request) -> Plan:
    obstacle = host.mcp.global_obstacle() if request.mcp else None
    edits = list(_edits(host, request.home, hooks=True, tools=request.mcp and not obstacle))
    settings, servers = _files(host)[0], host.mcp.user_file() if request.mcp else None
    remarks = [*_rules_left(host)] if request.mcp else []
    if host.rules.user_file is None:
        remarks.append(f"{host.title} has no rules file for all projects, so none was written.")
    return Plan(
        with_folders(edits, request.home),
        settings,
        warnings=[obstacle.warning] if obstacle else list(host.unreadable(settings, servers)),
        remarks=[*remarks, host.limits] if host.limits else remarks,
        next_step=host.global_next_step,
    )


def plan_uninstall(host: SettingsHost, home: Path) -> Plan:
    edits = list(_edits(host, home, hooks=False, tools=False))
    return Plan(with_folders(edits, home), _files(host)[0], remarks=list(_rules_left(host)))


def is_installed(host: SettingsHost) -> bool:
    return any(map(mentions_memex, _files(host)))


def _files(host: SettingsHost) -> list[Path]:
    return [part.user_file() for part in (host.hooks, host.mcp) if part]


def _edits(host: SettingsHost, home: Path, hooks: bool, tools: bool) -> Iterator[FileChange]:
    wishes = host.mcp.wishes(host.mcp.user_file(), tools)
    if host.hooks:
        path = host.hooks.user_file()
        wishes.insert(0, Wish(path, host.hooks.part(path), hooks, host.hooks.comments))
    yield from map(host.mcp.with_care, revise(wishes, home))
    if host.rules.user_file:
        yield from host.rules.changes(host.rules.user_file(), tools)


def _rules_left(host: SettingsHost) -> Iterator[str]:
    if host.rules.user_file:
        yield from host.rules.left_alone(host.rules.user_file())
