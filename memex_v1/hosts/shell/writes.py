"""Predict the writes of a script.

The plan is made once, from the commands and from what is a folder or a link on the disk. It can
then be played on any number of drafts, which is where all content comes from.
"""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from memex_v1.guard.edits import Draft, Edit
from memex_v1.hosts.shell.apply_patch import parse_patch
from memex_v1.hosts.shell.commands import UNKNOWN, Command, OutputFile
from memex_v1.hosts.shell.draft_disk import DraftDisk
from memex_v1.hosts.shell.limits import MAX_ENTRIES, Unpredictable, WorkLimit
from memex_v1.hosts.shell.options import parse_options
from memex_v1.hosts.shell.printing import LazyText, Printer
from memex_v1.hosts.shell.programs import SEDS, is_read_only
from memex_v1.hosts.shell.sed import Sed
from memex_v1.hosts.shell.sed_syntax import parse_invocation

PATCHERS = ("apply_patch", "applypatch")

_RECURSIVE = "-r -R --recursive -a --archive"
_REMOVE_OPTIONS = "-r -R --recursive -f --force -v --verbose -q --quiet -d --ignore-unmatch"
_INTO, _ONTO = "-t --target-directory", "-T --no-target-directory"
_TRANSFER_OPTIONS = f"{_RECURSIVE} {_INTO} {_ONTO} -f --force -v --verbose -p --preserve"

_Step = Callable[[DraftDisk], None]


def predict(commands: Sequence[Command], cwd: Path) -> tuple[Edit | None, bool]:
    """Return the edit that the commands make, and whether they may write more."""
    plan = _Plan(cwd)
    for command in commands:
        plan.add(command)
    return partial(_play, plan.steps) if plan.steps else None, plan.opaque


def _play(steps: Sequence[_Step], draft: Draft) -> None:
    disk = DraftDisk(draft)
    for step in steps:
        step(disk)


class _Plan:
    def __init__(self, cwd: Path) -> None:
        self.steps: list[_Step] = []
        self.opaque = False
        self._cwd = cwd
        self._folders: dict[Path, bool] = {}  # made or removed by earlier commands
        self._written: set[Path] = set()
        self._inputs = WorkLimit(MAX_ENTRIES)

    def add(self, command: Command) -> None:
        earlier = len(self.steps)
        for file in command.other_files:
            self._write(file, None)
        if isinstance(command.stdout, OutputFile):
            self._write(command.stdout, lambda printer: printer.stdout(command))
        try:
            self._run(command)
        except Unpredictable:
            self.opaque = True
        if len(self.steps) > earlier:
            # Where `cd` failed, the command runs somewhere else.
            misplaced = command.cwd is not None and not self._is_folder(command.cwd)
            self.opaque |= command.conditional or misplaced or (command.globbed and earlier > 0)

    def _run(self, command: Command) -> None:
        program, arguments = command.program, command.arguments
        if program == "git" and arguments[:1] in (("mv",), ("rm",)):
            program, arguments = arguments[0], arguments[1:]
            if program == "rm" and "--cached" in arguments:
                return
            if any(set(word) & set("*?[:") for word in arguments):  # Git expands these itself.
                raise Unpredictable
        if program == "rm":
            self._remove(command, arguments)
        elif program in ("cp", "mv"):
            self._transfer(command, arguments, move=program == "mv")
        elif program == "tee":
            self._tee(command)
        elif program == "mkdir":
            for path in map(command.path, parse_options(arguments, "-m --mode").operands):
                if path:
                    self._folders |= dict.fromkeys([path, *path.parents], True)
        elif program in PATCHERS:
            self._patch(command)
        elif not is_read_only(command):
            if program not in SEDS:
                raise Unpredictable
            self._sed(command)

    def _write(self, file: OutputFile, find: Callable[[Printer], LazyText] | None) -> None:
        printer = Printer(self._inputs)
        try:
            content = find(printer) if find else None
        except Unpredictable:
            content = None
        path = file.path
        known = content is not None and printer.linear and all(map(self._covers, printer.files))
        self.opaque |= path is None or not known
        if path is not None:
            self._written.add(path)
            self.steps.append(lambda disk: disk.write(path, content, file.append))

    def _tee(self, command: Command) -> None:
        options = parse_options(command.arguments)
        if not options.only("-a --append -i"):
            raise Unpredictable
        for name in options.operands:
            if name not in ("/dev/null", "/dev/stdout", "/dev/stderr"):
                file = OutputFile(command.path(name), options.has("-a --append"))
                self._write(file, lambda printer: printer.stdin(command.stdin))

    def _sed(self, command: Command) -> None:
        invocation = parse_invocation(command.arguments)
        suffix = invocation.backup
        if suffix is None or set(suffix) & {"*", "/", UNKNOWN}:
            raise Unpredictable
        sed = Sed(invocation)
        self.opaque |= not sed.linear
        for path in self._paths(command, invocation.files):
            if suffix:
                backup = Path(f"{path}{suffix}")
                self._add_transfer(path, backup, move=False)
            self.steps.append(partial(DraftDisk.run_sed, path=path, sed=sed))

    def _remove(self, command: Command, arguments: Sequence[str]) -> None:
        options = parse_options(arguments)
        if not options.only(_REMOVE_OPTIONS):
            raise Unpredictable
        recursive = options.has(_RECURSIVE)
        for path in self._paths(command, options.operands):
            self.steps.append(partial(DraftDisk.remove, path=path, recursive=recursive))
            if recursive:
                self._folders[path] = False

    def _transfer(self, command: Command, arguments: Sequence[str], move: bool) -> None:
        options = parse_options(arguments, _INTO)
        names = options.operands + options.values(_INTO)
        destination = command.path(names[-1]) if len(names) > 1 else None
        if destination is None or not options.only(_TRANSFER_OPTIONS):
            raise Unpredictable
        into = self._is_folder(destination) and not options.has(_ONTO)
        if not into and (len(names) > 2 or options.has(_INTO)):
            raise Unpredictable
        for name in names[:-1]:
            for source in self._paths(command, [name]):
                # `cp -r a/. b` copies what is in a, so the name is taken as it was written.
                target = destination / os.path.basename(name.rstrip("/")) if into else destination
                folder = self._is_folder(source)
                if target.is_relative_to(source) or ".." in target.parts:
                    raise Unpredictable
                if folder and not (move or options.has(_RECURSIVE)):
                    continue
                if not folder and not into and names[-1].endswith("/"):
                    raise Unpredictable
                self.opaque |= not self._covers(source)
                exists = os.path.isfile(source) and source not in self._written
                self._add_transfer(source, target, move, exists)
                self._written |= {source, target} if move else {target}
                if folder:
                    self._folders |= {target: True, source: not move}

    def _add_transfer(self, source: Path, target: Path, move: bool, exists: bool = False) -> None:
        self.steps.append(lambda disk: disk.transfer(source, target, move=move, exists=exists))

    def _patch(self, command: Command) -> None:
        def no_files(path: Path) -> str:
            raise Unpredictable

        if command.arguments:
            text = command.arguments[0]
        else:
            text = Printer(self._inputs).stdin(command.stdin)(no_files)
        edit = parse_patch(text, command.cwd) if command.cwd and UNKNOWN not in text else None
        if edit is None:
            raise Unpredictable
        self.steps.append(lambda disk: edit(disk.draft))

    def _paths(self, command: Command, names: Sequence[str]) -> list[Path]:
        """Resolve names, less links: these commands act on a link, but a draft on its target."""
        paths = [path for path in map(command.path, names) if path and not os.path.islink(path)]
        self.opaque |= len(paths) < len(names)
        return paths

    def _is_folder(self, path: Path) -> bool:
        return self._folders[path] if path in self._folders else os.path.isdir(path)

    def _covers(self, path: Path) -> bool:
        """Whether a draft can be expected to know the file."""
        if path in self._written or path == Path("/dev/null"):
            return True
        return path.is_relative_to(self._cwd) and os.path.exists(path)
