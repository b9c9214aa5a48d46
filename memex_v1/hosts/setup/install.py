"""Plan an install or an uninstall. Planning only reads, so a refusal leaves everything as is."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from memex_v1.errors import MemexError
from memex_v1.hosts import entry
from memex_v1.hosts.setup import exclude, files
from memex_v1.hosts.setup.backups import Backup
from memex_v1.hosts.setup.changes import Change, FileChange, MakeFolder, RemoveFolder
from memex_v1.hosts.setup.host import Host
from memex_v1.hosts.setup.settings import Settings, mentions_memex
from memex_v1.repo.location import Location

Groups = Mapping[str, entry.Json]


def settings_file(host: Host, location: Location, shared: bool) -> Path:
    return host.shared_file(location) if shared else location.main.root / host.personal_file


def plan_install(host: Host, location: Location, home: Path, shared: bool) -> list[Change]:
    path = settings_file(host, location, shared)
    if _is_global(host, path):
        raise MemexError(
            f"{path} is {host.title}'s settings for all your projects, and memex installs only "
            "into one. Run the command in the project's own repository, or pass --repo."
        )
    changes: list[Change] = [*_make(path.parent)]
    if path == location.main.root / host.personal_file:
        if shared:
            changes += _stop_excluding(host.personal_file, location, home)
        elif not exclude.is_tracked(location.main, host.personal_file):
            changes += _exclude(host.personal_file, location, home)
    changes += _add_hooks(path, entry.groups(host.events, host.command), home)
    for folder in host.worktree_folders(location):
        changes += _make(folder, f"{host.title} needs it in a linked worktree")
    return changes


def plan_uninstall(host: Host, location: Location, home: Path) -> list[Change]:
    paths = [path for path in host.project_files(location) if not _is_global(host, path)]
    wanted = entry.groups(host.events, host.command)
    edits = [change for path in paths for change in _remove_hooks(path, wanted, home)]
    edits += _stop_excluding(host.personal_file, location, home)
    gone = {edit.path for edit in edits if edit.after is None and not edit.path.is_symlink()}
    parents = [path.parent for path in (*paths, exclude.exclude_file(location))]
    return [
        *edits,
        *(
            RemoveFolder(folder)
            for folder in dict.fromkeys(parents + host.worktree_folders(location))
            if folder.is_dir() and set(folder.iterdir()) <= gone and Backup(home, folder).made
        ),
    ]


def _is_global(host: Host, path: Path) -> bool:
    return files.real(path) == files.real(host.user_file())


def _make(folder: Path, purpose: str = "") -> Iterator[MakeFolder]:
    if not os.path.lexists(folder):
        yield MakeFolder(folder, purpose)
    elif not folder.is_dir():
        raise MemexError(f"{folder} should be a folder. Move it away and run the command again.")


def _add_hooks(path: Path, wanted: Groups, home: Path) -> Iterator[FileChange]:
    before = files.read(path)
    after = Settings.parse(path, before).with_hooks(wanted).content
    if after != before:
        original = _without_hooks(path, before, wanted, home)
        yield FileChange(path, before, after, original, "memex's hooks")


def _remove_hooks(path: Path, wanted: Groups, home: Path) -> Iterator[FileChange]:
    if not mentions_memex(path):  # then it may be malformed for all we care
        return
    before = files.read(path)
    if (after := _without_hooks(path, before, wanted, home)) != before:
        yield FileChange(path, before, after, after, "memex's hooks")


def _without_hooks(path: Path, content: bytes | None, wanted: Groups, home: Path) -> bytes | None:
    """The original bytes if only memex touched the file since, else the file less our entries."""
    settings = Settings.parse(path, content)
    if not settings.entries():
        return content
    backup = Backup(home, path)
    original = Settings.parse(path, backup.original)
    rest = settings.without_hooks(original)
    if backup.original is not None:
        untouched = original.with_hooks(wanted).without_hooks(original) == rest
        return backup.original if untouched else rest.content
    ours_to_remove = backup.made or not path.is_symlink()
    return None if ours_to_remove and not rest.data else rest.content


def _exclude(name: str, location: Location, home: Path) -> Iterator[Change]:
    path = exclude.exclude_file(location)
    before = files.read(path)
    if (after := exclude.excluding(before or b"", name)) != before:
        yield from _make(path.parent)
        original = None if Backup(home, path).made else before
        yield FileChange(path, before, after, original, f"keeps {name} out of git")


def _stop_excluding(name: str, location: Location, home: Path) -> Iterator[FileChange]:
    path = exclude.exclude_file(location)
    before = files.read(path) or b""
    if (rest := exclude.not_excluding(before, name)) != before:
        original = None if Backup(home, path).made else rest
        yield FileChange(path, before, rest or original, original, f"no longer hides {name}")
