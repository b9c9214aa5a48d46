"""A shell tool call, parsed into what the guard needs to know of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from memex_v1.guard.edits import Edit
from memex_v1.guard.events import Call, Excerpt
from memex_v1.hosts.shell.build_commands import last_run
from memex_v1.hosts.shell.commands import Command
from memex_v1.hosts.shell.git import git_commands, unstashes
from memex_v1.hosts.shell.limits import MAX_COMMAND, Unpredictable
from memex_v1.hosts.shell.output import excerpts
from memex_v1.hosts.shell.programs import is_read_only, moves_tree
from memex_v1.hosts.shell.reads import expected_output
from memex_v1.hosts.shell.syntax import is_lone_patch, simple_commands
from memex_v1.hosts.shell.writes import PATCHERS, predict


@dataclass(frozen=True)
class Script:
    cwd: Path  # where it starts
    commands: Sequence[Command] = ()
    edit: Edit | None = None  # the parsed writes, in order
    opaque: bool = True  # it may write more than `edit` says
    moves_tree: bool = False
    only_patches: bool = False  # `[cd DIR &&] apply_patch <<EOF`, for which Codex fires again

    def call(self, id: str) -> Call:
        commands = self.commands
        folders = {each.cwd for each in commands if each.cwd and not is_read_only(each)}
        return Call(
            id,
            self.edit,
            self.opaque,
            self.moves_tree,
            list(git_commands(commands, self.cwd)),
            unstashes(commands),
            list(folders),
            last_run(commands, self.cwd),
        )

    def shown(self, output: str) -> list[Excerpt]:
        """Find what `output` may show of files. No file is read, so these are only claims."""
        return excerpts(output, expected_output(self.commands))


def parse_command(command: str, cwd: Path) -> Script:
    """Parse a command. Globs and folders are looked up now, so call this before it runs, once."""
    if len(command) > MAX_COMMAND or "\0" in command:
        return Script(cwd)
    try:
        command.encode()
        commands, well_formed = simple_commands(command, cwd)
    except (Unpredictable, UnicodeError):
        return Script(cwd)
    # The tree of a text with errors is a guess: good enough for claims, but not for an edit.
    edit, opaque = predict(commands, cwd) if well_formed else (None, True)
    patches = bool(commands) and commands[-1].program in PATCHERS
    only_patches = well_formed and patches and is_lone_patch(command)
    return Script(cwd, commands, edit, opaque, any(map(moves_tree, commands)), only_patches)
