"""Plan an install or an uninstall. Planning only reads, so a refusal leaves everything as is."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

from memex_v1.errors import MemexError
from memex_v1.hosts import entry
from memex_v1.hosts.setup import exclude, files
from memex_v1.hosts.setup.backups import Backup
from memex_v1.hosts.setup.changes import Change, FileChange, MakeFolder, RemoveFolder
from memex_v1.hosts.setup.host import Host
from memex_v1.hosts.setup.parts import Approval, Hooks, Part, Revision
from memex_v1.hosts.setup.registration import Registration
from memex_v1.repo.location import Location

Wish = tuple[Path, Part[Any], bool]  # a file, a part, and whether the file is to have it


def settings_file(host: Host, location: Location, shared: bool) -> Path:
    return host.shared_file(location) if shared else location.main.root / host.personal_file


def plan_install(
    host: Host, location: Location, home: Path, shared: bool, mcp: bool = True
) -> list[Change]:
    path = settings_file(host, location, shared)
    if _is_global(host, path):
        raise MemexError(
            f"{path} is {host.title}'s settings for all your projects, and memex installs only "
            "into one. Run the command in the project's own repository, or pass --repo."
        )
    wishes: list[Wish] = [(path, _hooks(host), True)]
    if mcp:
        wishes += _register(host.mcp, location, path, shared)
    else:
        wishes += _unregister(host.mcp, location, [path], shared)
    folders = list(_make_folders(host, location, wishes))
    edits = list(_revise(wishes, home))
    hidden: dict[str, bool] = {}
    if shared or not mcp:
        hidden[host.mcp.file] = False
    elif any(edit.before is None and edit.path != path for edit in edits):
        hidden[host.mcp.file] = True  # a file that was there is its owner's to hide or commit
    is_personal = path == location.main.root / host.personal_file
    if is_personal and (shared or not exclude.is_tracked(location.main, host.personal_file)):
        hidden[host.personal_file] = not shared
    return [*folders, *_hide(hidden, location, home), *edits]


def plan_uninstall(host: Host, location: Location, home: Path) -> list[Change]:
    paths = [path for path in host.project_files(location) if not _is_global(host, path)]
    wishes: list[Wish] = [(path, _hooks(host), False) for path in paths]
    wishes += _unregister(host.mcp, location, paths, shared=True)
    shown = dict.fromkeys([host.personal_file, host.mcp.file], False)
    edits = [*_revise(wishes, home), *_hide(shown, location, home)]
    gone = {edit.path for edit in edits if edit.verb == "remove" and not edit.path.is_symlink()}
    parents = [path.parent for path in (*(w[0] for w in wishes), exclude.exclude_file(location))]
    return [
        *edits,
        *(
            RemoveFolder(folder)
            for folder in dict.fromkeys(parents + host.worktree_folders(location))
            if folder.is_dir() and set(folder.iterdir()) <= gone and Backup(home, folder).made
        ),
    ]


def _hooks(host: Host) -> Hooks:
    return Hooks(entry.groups(host.events, host.command))


def _register(
    mcp: Registration, location: Location, settings: Path, shared: bool
) -> Iterator[Wish]:
    worktrees = [location] if shared else location.worktrees()
    free = [worktree for worktree in worktrees if not mcp.obstacle(worktree, shared)]
    yield from _server_wishes(mcp, free, True)
    if shared and free:  # personal copies are no longer hidden, and would block a merge of the file
        copies = (w for w in location.worktrees() if not mcp.is_tracked(w))
        yield from _server_wishes(mcp, copies, False)
    if mcp.approval and not any(map(mcp.namesake, worktrees)):  # approval goes by name alone
        is_there = bool(free) or any(mcp.part.is_as_wanted(mcp.found(w)) for w in worktrees)
        yield settings, Approval(mcp.approval), is_there


def _unregister(
    mcp: Registration, location: Location, settings: Iterable[Path], shared: bool
) -> Iterator[Wish]:
    worktrees = location.worktrees()
    ours = (w for w in worktrees if (shared and w == location) or not mcp.is_tracked(w))
    yield from _server_wishes(mcp, ours, False)
    with suppress(MemexError):  # a malformed file holds no server, and blocks nothing
        if mcp.namesake(location):
            return  # the approval is that one's
    if mcp.approval:
        yield from ((path, Approval(mcp.approval), False) for path in settings)


def _server_wishes(mcp: Registration, worktrees: Iterable[Location], wanted: bool) -> list[Wish]:
    paths = [mcp.path(worktree) for worktree in worktrees if not mcp.is_global(worktree)]
    return [(path, part, wanted) for path in paths for part in (mcp.part, *mcp.beside)]


def _revise(wishes: Iterable[Wish], home: Path) -> Iterator[FileChange]:
    """One change for each file, however many names it has. The first wish about a part holds."""
    revisions: dict[Path, Revision] = {}
    for path, part, wanted in wishes:
        revision = revisions.setdefault(files.real(path), Revision(path))
        if part not in (*revision.wanted, *revision.unwanted):
            (revision.wanted if wanted else revision.unwanted).append(part)
    for revision in revisions.values():
        yield from revision.changes(home)


def _is_global(host: Host, path: Path) -> bool:
    return files.real(path) == files.real(host.user_file())


def _make_folders(host: Host, location: Location, wishes: Iterable[Wish]) -> Iterator[MakeFolder]:
    purposes = {path.parent: "" for path, _, wanted in wishes if wanted}
    for folder in host.worktree_folders(location):
        purposes[folder] = f"{host.title} needs it in a linked worktree"
    for folder, purpose in purposes.items():
        yield from _make(folder, purpose)


def _make(folder: Path, purpose: str = "") -> Iterator[MakeFolder]:
    if not os.path.lexists(folder):
        yield MakeFolder(folder, purpose)
    elif not folder.is_dir():
        raise MemexError(f"{folder} should be a folder. Move it away and run the command again.")


def _hide(hidden: Mapping[str, bool], location: Location, home: Path) -> Iterator[Change]:
    """Keep each name out of git, or no longer."""
    path = exclude.exclude_file(location)
    before = files.read(path)
    after, purposes = before or b"", []
    for name, hide in hidden.items():
        last, after = after, (exclude.excluding if hide else exclude.not_excluding)(after, name)
        if after != last:
            purposes.append(f"keeps {name} out of git" if hide else f"no longer hides {name}")
    if purposes:
        yield from _make(path.parent)
        was_missing = before is None or Backup(home, path).made
        original = None if was_missing else reduce(exclude.not_excluding, hidden, after)
        yield FileChange(path, before, after or original, original, ", ".join(purposes))
