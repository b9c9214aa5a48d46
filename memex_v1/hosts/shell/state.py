"""The state of one shell process, and the builtins that change it."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from memex_v1.hosts.shell.commands import UNKNOWN, Command, Pipe
from memex_v1.hosts.shell.options import parse_options


@dataclass
class ShellState:
    cwd: Path | None = None
    variables: dict[str, str] = field(default_factory=dict)  # one that is missing is unknown
    pushed: tuple[Path | None, ...] = ()
    feeds: dict[str, Pipe | None] = field(default_factory=dict)  # what printed a variable's value

    @classmethod
    def start(cls, cwd: Path | None) -> ShellState:
        shell = cls(variables={"HOME": str(Path.home())})
        shell._enter(cwd)
        return shell

    def fork(self) -> ShellState:
        return ShellState(self.cwd, dict(self.variables), self.pushed, dict(self.feeds))

    def assign(self, name: str, value: str, feed: Pipe | None = None) -> None:
        self.variables[name], self.feeds[name] = value, feed

    def join(self, branch: ShellState) -> None:
        """Forget what `branch` changed, since it may or may not have run."""
        if (branch.cwd, branch.pushed) != (self.cwd, self.pushed):
            self.cwd, self.pushed = None, ()
        for name, value in branch.variables.items():
            if self.variables.get(name) != value or self.feeds.get(name) != branch.feeds.get(name):
                self.assign(name, UNKNOWN)

    def run(self, command: Command) -> None:
        if command.program in ("read", "mapfile", "readarray", "unset"):
            for name in command.arguments:
                self.assign(
                    name, UNKNOWN, command.stdin if isinstance(command.stdin, Pipe) else None
                )
        elif command.program == "cd":
            self._enter(self._destination(command, default=self.variables["HOME"]))
        elif command.program == "pushd":
            self.pushed += (self.cwd,)
            self._enter(self._destination(command, default=UNKNOWN))
        elif command.program == "popd":
            self._enter(self.pushed[-1] if self.pushed and not command.arguments else None)
            self.pushed = self.pushed[:-1]

    def _destination(self, command: Command, default: str) -> Path | None:
        options = parse_options(command.arguments)
        folder = options.operands[0] if options.operands else default
        if not options.only("-L -P") or folder.startswith("+"):
            return None
        return command.path(self.variables["OLDPWD"] if folder == "-" else folder)

    def _enter(self, folder: Path | None) -> None:
        self.variables["OLDPWD"] = self.variables.get("PWD", UNKNOWN)
        self.variables["PWD"] = str(folder) if folder else UNKNOWN
        self.cwd = folder
