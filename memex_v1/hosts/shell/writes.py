"""Predict the writes of a script.

The plan is made once, from the commands and from what is a folder or a link on the disk. It can
then be played on any number of drafts, which is where all content comes from.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from memex_v1.guard.edits import Draft, Edit
from memex_v1.hosts.shell.apply_patch import parse_patch
from memex_v1.hosts.shell.commands import UNKNOWN, Command
from memex_v1.hosts.shell.draft_disk import DraftDisk
from memex_v1.hosts.shell.git import restored_file
from memex_v1.hosts.shell.limits import MAX_ENTRIES, Unpredictable, WorkLimit
from memex_v1.hosts.shell.options import parse_options
from memex_v1.hosts.shell.printing import input_text, redirected
from memex_v1.hosts.shell.programs import SEDS, changes_nothing
from memex_v1.hosts.shell.sed import Sed
from memex_v1.hosts.shell.sed_syntax import parse_invocation

PATCHERS = ("apply_patch", "applypatch")
RECURSIVE = "-r -R --recursive -a --archive"
INTO = "-t --target-directory"

_ONTO = "-T --no-target-directory"
_REMOVE_OPTIONS = "-r -R --recursive -f --force -v --verbose -q --quiet -d --ignore-unmatch"
_TRANSFER_OPTIONS = f"{RECURSIVE} {INTO} {_ONTO} -f --force -v --verbose -p --preserve"

_Step = Callable[[DraftDisk], None]


def predict(commands: Sequence[Command]) -> Edit | None:
    """Return the part of the commands' writes that can be predicted."""
    plan = _Plan()
    for command in commands:
        plan.add(command)
    return partial(_play, plan.steps) if plan.steps else None


def _play(steps: Sequence[_Step], draft: Draft) -> None:
    disk = DraftDisk(draft)
    for step in steps:
        step(disk)


class _Plan:
    def __init__(self) -> None:
        self.steps: list[_Step] = []
        self._folders: dict[Path, bool] = {}  # made or removed by earlier commands
        self._has_written = False  # so any file may exist by now
        self._entries = WorkLimit(MAX_ENTRIES)

    def add(self, command: Command) -> None:
        restored = restored_file(command)  # which is judged as a git command
        for (path, append), text in redirected(command):
            if path is not None and path == restored:
                self.steps.append(partial(DraftDisk.forget, path=path))
            elif path is not None:
                write = DraftDisk.append if append else DraftDisk.write
                self.steps.append(partial(write, path=path, text=text))
        with suppress(Unpredictable):
            self._run(command)
        self._has_written = self._has_written or not changes_nothing(command)

    def _run(self, command: Command) -> None:
        program, arguments = command.program, command.arguments
        if program == "git" and arguments[:1] in (("mv",), ("rm",)):
            program, arguments = arguments[0], arguments[1:]
            if any(set(word) & set("*?[:") for word in arguments):  # Git expands these itself.
                return
        if program == "rm":
            self._remove(command, arguments)
        elif program in ("cp", "mv"):
            self._transfer(command, arguments, move=program == "mv")
        elif program == "mkdir":
            for path in _paths(command, parse_options(arguments, "-m --mode").operands):
                self._folders |= dict.fromkeys([path, *path.parents], True)
        elif program in PATCHERS:
            self._patch(command)
        elif program in SEDS and (invocation := parse_invocation(arguments)).backup is not None:
            sed = Sed(invocation)
            for path in _paths(command, invocation.files):
                self.steps.append(partial(DraftDisk.run_sed, path=path, sed=sed))

    def _remove(self, command: Command, arguments: Sequence[str]) -> None:
        options = parse_options(arguments)
        if not options.only(_REMOVE_OPTIONS):
            return
        recursive = options.has(RECURSIVE)
        for path in _paths(command, options.operands):
            if self._is_folder(path) and not recursive:
                continue
            self.steps.append(partial(DraftDisk.delete, path=path, recursive=recursive))
            if command.program == "rm":  # `git rm` leaves what git does not track.
                self.steps.append(partial(_discard, path))
            self._folders[path] = False

    def _transfer(self, command: Command, arguments: Sequence[str], move: bool) -> None:
        options = parse_options(arguments, INTO)
        names = options.operands + options.values(INTO)
        destination = command.path(names[-1]) if len(names) > 1 else None
        if destination is None or not options.only(_TRANSFER_OPTIONS):
            return
        into = self._is_folder(destination) and not options.has(_ONTO)
        if not into and (len(names) > 2 or options.has(INTO)):
            return
        for name in names[:-1]:
            # `cp -r a/. b` copies what is in a, so the name is taken as it was written.
            target = destination / os.path.basename(name.rstrip("/")) if into else destination
            source = command.path(name)
            if UNKNOWN in str(target) or ".." in target.parts:
                continue
            if source is None or os.path.islink(source):
                if not self._is_folder(target):
                    self.steps.append(partial(DraftDisk.discard, path=target))
            elif target.is_relative_to(source):
                continue
            elif not self._is_folder(source):
                exists = self._has_written or os.path.exists(source)
                if exists and not self._is_folder(target) and (into or names[-1][-1] != "/"):
                    self._add_transfer(source, target, [source], move)
            elif move or options.has(RECURSIVE):
                files = list(self._files_below(source)) if os.path.isdir(target) else []
                self._add_transfer(source, target, files, move)
                self._folders |= {target: True, source: not move}

    def _add_transfer(self, source: Path, target: Path, files: list[Path], move: bool) -> None:
        self.steps.append(lambda disk: disk.transfer(source, target, files, move))

    def _files_below(self, folder: Path) -> Iterator[Path]:
        with suppress(Unpredictable):
            for top, _, names in os.walk(folder):
                self._entries.spend(len(names) + 1)
                yield from (Path(top, name) for name in names)

    def _patch(self, command: Command) -> None:
        text = command.arguments[0] if command.arguments else input_text(command.stdin)
        if command.cwd and UNKNOWN not in text and (edit := parse_patch(text, command.cwd)):
            self.steps.append(lambda disk: edit(disk.draft))

    def _is_folder(self, path: Path) -> bool:
        return self._folders[path] if path in self._folders else os.path.isdir(path)


def _discard(path: Path, disk: DraftDisk) -> None:
    disk.draft.discard(path)


def _paths(command: Command, names: Sequence[str]) -> list[Path]:
    """Resolve names, less links: these commands act on a link, but a draft on its target."""
    return [path for path in map(command.path, names) if path and not os.path.islink(path)]
