"""Plan an install in one repository, or an uninstall from it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING

from memex_v1.hosts.install import files, git_exclude, user_scope
from memex_v1.hosts.install.backups import InstallBackup
from memex_v1.hosts.install.changes import FileChange
from memex_v1.hosts.install.folders import with_folders
from memex_v1.hosts.install.hook_spec import HookSpec
from memex_v1.hosts.install.mcp_spec import McpObstacle, McpSpec
from memex_v1.hosts.install.parts import ApprovalPart, DesiredEntry, revise
from memex_v1.hosts.install.planner import InstallPlan, InstallRequest
from memex_v1.repo.location import Location
from memex_v1.util.errors import MemexError

if TYPE_CHECKING:
    from memex_v1.hosts.install.settings_host import SettingsHost


def plan_install(host: SettingsHost, location: Location, request: InstallRequest) -> InstallPlan:
    hooks, mcp, shared = host.hooks, host.mcp, request.shared
    path, wishes, needed = mcp.path(location), list[DesiredEntry](), dict[Path, str]()
    if hooks:
        path = hooks.shared_file(location) if shared else hooks.personal_path(location)
        if hooks.is_global(path):
            raise MemexError(
                f"{path} is {host.title}'s settings for all your projects. Pass --global if that "
                "is what you want. Otherwise run the command in the project's own repository."
            )
        wishes.append(DesiredEntry(path, hooks.part(path), True, hooks.comments))
        # With --shared they are no longer hidden, and would block a merge of the file.
        copies = _personal_copies(hooks, location)
        wishes += [
            DesiredEntry(each, hooks.part(each), not shared, hooks.comments) for each in copies
        ]
        purpose = f"{host.title} needs it in a linked worktree"
        needed = dict.fromkeys(hooks.worktree_folders(location), purpose)
    obstacle = _obstacle(mcp, location, shared) if request.mcp else None
    if obstacle and not hooks:
        raise MemexError(obstacle.refusal)
    if request.mcp:
        wishes += _register(mcp, location, path, shared)
    else:
        wishes += _unregister(mcp, location, [path], shared)
    edits = [*revise(wishes, request.home), *_rules(host, location, shared, request.mcp)]
    hiding = _hide(_hidden(host, location, request, edits), location, request.home)
    return InstallPlan(
        with_folders([*hiding, *edits], request.home, needed),
        path,
        warnings=list(host.warnings(obstacle, path, mcp.path(location) if request.mcp else None)),
        remarks=list(_remarks(host, location, request, path)),
        next_step=host.next_step,
    )


def plan_uninstall(host: SettingsHost, location: Location, home: Path) -> InstallPlan:
    names, paths, wishes, spare = _tool_files(host, location), [], [], []
    if hooks := host.hooks:
        names.insert(0, hooks.personal_file)
        paths = [*hooks.project_files(location), *_personal_copies(hooks, location)]
        paths = [path for path in paths if not hooks.is_global(path)]
        wishes = [DesiredEntry(path, hooks.part(path), False, hooks.comments) for path in paths]
        spare = hooks.worktree_folders(location)
    wishes += _unregister(host.mcp, location, paths, shared=True)
    edits = [
        *revise(wishes, home),
        *_rules(host, location, shared=True, wanted=False),
        *_hide(dict.fromkeys(names, False), location, home),
    ]
    spare += [wish.path.parent for wish in wishes]
    remarks = list(_what_stays(host, location))
    return InstallPlan(with_folders(edits, home, spare=spare), location.root, remarks=remarks)


def _personal_copies(hooks: HookSpec, location: Location) -> list[Path]:
    worktrees = location.worktrees() if hooks.in_each_worktree else []
    free = (w for w in worktrees if not git_exclude.is_tracked(w, hooks.personal_file))
    return [path for path in map(hooks.personal_path, free) if not hooks.is_global(path)]


def _obstacle(mcp: McpSpec, worktree: Location, shared: bool) -> McpObstacle | None:
    """Why a session in this worktree will lack the server even after the install."""
    if borrowed := mcp.borrowed(worktree):
        return borrowed
    return None if mcp.source(worktree) else mcp.obstacle(worktree, shared)


def _register(
    mcp: McpSpec, location: Location, settings: Path, shared: bool
) -> Iterator[DesiredEntry]:
    worktrees = [location] if shared else location.worktrees()
    free = [worktree for worktree in worktrees if not mcp.obstacle(worktree, shared)]
    yield from _server_wishes(mcp, free, True)
    if shared and (free or settings == mcp.path(location)):  # or copies would block its merge
        copies = (w for w in location.worktrees() if not mcp.is_tracked(w))
        yield from _server_wishes(mcp, copies, False)
    if mcp.approval and not any(map(mcp.namesake, worktrees)):  # approval goes by name alone
        is_there = bool(free) or any(mcp.part.is_as_wanted(mcp.found(w)) for w in worktrees)
        yield DesiredEntry(settings, ApprovalPart(mcp.approval), is_there)


def _unregister(
    mcp: McpSpec, location: Location, settings: Iterable[Path], shared: bool
) -> Iterator[DesiredEntry]:
    worktrees = location.worktrees()
    ours = (w for w in worktrees if (shared and w == location) or not mcp.is_tracked(w))
    yield from _server_wishes(mcp, ours, False)
    with suppress(MemexError):  # a malformed file holds no server, and blocks nothing
        if mcp.namesake(location):
            return  # the approval is that one's
    if mcp.approval:
        yield from (DesiredEntry(path, ApprovalPart(mcp.approval), False) for path in settings)


def _server_wishes(mcp: McpSpec, worktrees: Iterable[Location], wanted: bool) -> list[DesiredEntry]:
    paths = [mcp.path(w) for w in worktrees if not (mcp.is_global(w) or mcp.borrowed(w))]
    return [wish for path in paths for wish in mcp.wishes(path, wanted)]


def _rules(
    host: SettingsHost, location: Location, shared: bool, wanted: bool
) -> Iterator[FileChange]:
    """The text goes where the server does: a copy in each worktree, or the team's in this one."""
    rules, seen = host.rules, {files.real(host.rules.user_file())}
    for worktree in dict.fromkeys([location, *location.worktrees()]):
        path, is_the_teams = worktree.root / rules.file, shared and worktree == location
        if files.real(path) in seen or (
            not is_the_teams and git_exclude.tracks(worktree, rules.file)
        ):
            continue
        seen.add(files.real(path))  # worktrees may share a folder through a link
        belongs = wanted and (is_the_teams or not shared)
        yield from rules.changes(path, belongs and not _obstacle(host.mcp, worktree, shared))


def _tool_files(host: SettingsHost, location: Location) -> list[str]:
    return [host.mcp.file, git_exclude.name_in_git(location, host.rules.file)]


def _hidden(
    host: SettingsHost, location: Location, request: InstallRequest, edits: Iterable[FileChange]
) -> dict[str, bool]:
    """The names that are to be kept out of git from now on, and those that are no longer."""
    created, hidden = {files.real(e.path) for e in edits if e.before is None}, {}
    for name in _tool_files(host, location):
        if request.shared or not request.mcp:
            hidden[name] = False
        elif any(files.real(w.root / name) in created for w in location.worktrees()):
            hidden[name] = True  # a file that was there is its owner's to hide or commit
    if hooks := host.hooks:
        if not request.shared:
            holder = location if hooks.in_each_worktree else location.main
            if not git_exclude.is_tracked(holder, hooks.personal_file):
                hidden[hooks.personal_file] = True
        elif hooks.shared_file(location) == hooks.personal_path(location):
            hidden[hooks.personal_file] = False
    return hidden


def _hide(hidden: Mapping[str, bool], location: Location, home: Path) -> Iterator[FileChange]:
    path = git_exclude.exclude_file(location)
    before = files.read(path)
    after, verbs = before or b"", dict[str, list[str]]()
    for name, hide in hidden.items():
        last, after = (
            after,
            (git_exclude.with_pattern if hide else git_exclude.without_pattern)(after, name),
        )
        if after != last:
            verbs.setdefault("keeps {} out of git" if hide else "no longer hides {}", []).append(
                name
            )
    if verbs:
        was_missing = before is None or InstallBackup(home, path).made
        original = None if was_missing else reduce(git_exclude.without_pattern, hidden, after)
        purpose = "; ".join(verb.format(", ".join(names)) for verb, names in verbs.items())
        yield FileChange(path, before, after or original, original, purpose)


def _remarks(
    host: SettingsHost, location: Location, request: InstallRequest, settings: Path
) -> Iterator[str]:
    if request.shared and host.hooks:
        yield f"Commit {settings.name} to share the hooks. They do nothing for those without memex."
        if any(copy != settings for copy in _personal_copies(host.hooks, location)):
            yield "The other worktrees have no hooks until they merge that commit."
    if request.shared and request.mcp and not host.mcp.obstacle(location, shared=True):
        yield f"Commit {host.mcp.file} and {host.rules.file} to share the MCP server and its rules."
    if request.mcp:
        yield from host.rules.left_alone(location.root / host.rules.file)
    if host.limits:
        yield host.limits


def _what_stays(host: SettingsHost, location: Location) -> Iterator[str]:
    yield from host.rules.left_alone(location.root / host.rules.file)
    if host.has_plugin(location):
        yield f"memex's plugin is still enabled in {host.title}. Remove it there."
    if user_scope.is_installed(host):
        yield (
            f"memex stays installed in {host.title} for all your projects, this one included. "
            f"`memex v1 uninstall {host.name} --global` removes that."
        )
