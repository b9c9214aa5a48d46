"""Plan an install for every project of the user, or its removal. No repository is touched."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from memex_v1.hosts.install import entry
from memex_v1.hosts.install.changes import FileChange, LockedFileChange
from memex_v1.hosts.install.folders import with_folders
from memex_v1.hosts.install.formats.document import mentions_memex
from memex_v1.hosts.install.parts import DesiredEntry, revise
from memex_v1.hosts.install.planner import InstallPlan, InstallRequest
from memex_v1.util.errors import MemexError

if TYPE_CHECKING:
    from memex_v1.hosts.install.settings_host import SettingsHost


def plan_install(host: SettingsHost, request: InstallRequest) -> InstallPlan:
    obstacle = host.mcp.global_obstacle() if request.mcp else None
    if obstacle and not host.hooks:
        raise MemexError(obstacle.refusal)
    edits = list(_edits(host, request.home, hooks=True, tools=request.mcp and not obstacle))
    settings, servers = _files(host)[0], host.mcp.user_file() if request.mcp else None
    remarks = [*host.rules.left_alone(host.rules.user_file())] if request.mcp else []
    return InstallPlan(
        with_folders(edits, request.home),
        settings,
        warnings=list(host.warnings(obstacle, settings, servers)),
        remarks=[*remarks, host.limits] if host.limits else remarks,
        next_step=host.global_next_step,
    )


def plan_uninstall(host: SettingsHost, home: Path) -> InstallPlan:
    edits = list(_edits(host, home, hooks=False, tools=False))
    changes = with_folders(edits, home, spare=[path.parent for path in _files(host)])
    remarks = list(host.rules.left_alone(host.rules.user_file()))
    return InstallPlan(changes, _files(host)[0], remarks=remarks)


def is_installed(host: SettingsHost) -> bool:
    has_hooks = host.hooks is not None and mentions_memex(host.hooks.user_file())
    has_server = entry.is_our_server(host.mcp.user_server()) and not host.mcp.borrowed(None)
    return has_hooks or has_server


def _files(host: SettingsHost) -> list[Path]:
    return [part.user_file() for part in (host.hooks, host.mcp) if part]


def _edits(host: SettingsHost, home: Path, hooks: bool, tools: bool) -> Iterator[FileChange]:
    wishes = [] if host.mcp.borrowed(None) else host.mcp.wishes(host.mcp.user_file(), tools)
    if host.hooks:
        path = host.hooks.user_file()
        wishes.insert(0, DesiredEntry(path, host.hooks.part(path), hooks, host.hooks.comments))
    for change in revise(wishes, home):
        is_locked = host.mcp.is_locked and change.path == host.mcp.user_file()
        yield LockedFileChange(**vars(change)) if is_locked else change
    yield from host.rules.changes(host.rules.user_file(), tools)
