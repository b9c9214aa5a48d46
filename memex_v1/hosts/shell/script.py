"""A shell tool call, parsed into what the guard needs to know of it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from memex_v1.guard.events import Call, Excerpt, Target
from memex_v1.hosts.shell.build_commands import last_run
from memex_v1.hosts.shell.commands import Command
from memex_v1.hosts.shell.git import brings_stashed_work, git_actions, in_submodules
from memex_v1.hosts.shell.inline_code import InlineCode, inline_code
from memex_v1.hosts.shell.inputs import Inputs
from memex_v1.hosts.shell.limits import MAX_COMMAND, MAX_TARGETS, Unpredictable
from memex_v1.hosts.shell.output import excerpts
from memex_v1.hosts.shell.programs import changes_nothing, moves_tree
from memex_v1.hosts.shell.reads import expected_output
from memex_v1.hosts.shell.summary import UNPARSED, summary
from memex_v1.hosts.shell.syntax import is_lone_patch, simple_commands
from memex_v1.hosts.shell.targets import runs_code, targets_of
from memex_v1.hosts.shell.writes import PATCHERS, predict

_BACKGROUND = re.compile(r"(?<![&>|<])&(?![&>])|\bsetsid\b")  # a false match only costs a copy


@dataclass(frozen=True)
class Script:
    cwd: Path  # where it starts
    described: Call  # but for its id
    commands: Sequence[Command] = ()
    codes: Mapping[Command, InlineCode] = field(default_factory=dict)
    only_patches: bool = False  # `[cd DIR &&] apply_patch <<EOF`, for which Codex fires again

    def call(self, id: str, in_background: bool = False) -> Call:
        in_background |= self.described.in_background
        return replace(self.described, id=id, in_background=in_background)

    def shown(self, output: str) -> list[Excerpt]:
        """Find what `output` may show of files. No file is read, so these are only claims."""
        return excerpts(output, expected_output(self.commands, self.codes))


def parse_command(command: str, cwd: Path) -> Script:
    """Parse a command. Globs and folders are looked up now, so call this before it runs, once."""
    unparsed = Script(cwd, Call("", opaque=True, command=UNPARSED, text=command))
    if len(command) > MAX_COMMAND or "\0" in command:
        return unparsed
    try:
        command.encode()
        commands, well_formed = simple_commands(command, cwd)
    except (Unpredictable, UnicodeError):
        return unparsed
    changing = [each for each in commands if not changes_nothing(each)]
    if well_formed and not changing:
        return Script(cwd, Call("", text=command), commands)
    inputs = Inputs(cwd)
    codes, targets = _codes_and_targets(changing, inputs, cwd)
    call = Call(
        "",
        # The tree of a text with errors is a guess: good enough for claims, but not for an edit.
        edit=predict(commands) if well_formed else None,
        opaque=True,
        command=summary(changing if well_formed else []),
        text="\n".join([command, *inputs.from_disk.values()]),
        targets=targets,
        only_targets=well_formed and not any(map(runs_code, changing)),
        runs_git=any(each.program in ("git", "gh") for each in changing),
        in_background=_BACKGROUND.search(command) is not None,
        in_submodules=any(map(in_submodules, changing)),
        git_actions=list(git_actions(commands)),
        moves_tree=any(map(moves_tree, commands)),
        unstashes=brings_stashed_work(commands),
        folders=list(dict.fromkeys(each.cwd for each in changing if each.cwd)),
        run=last_run(commands, cwd),
    )
    only_patches = well_formed and commands[-1].program in PATCHERS and is_lone_patch(command)
    return Script(cwd, call, commands, codes, only_patches)


def _codes_and_targets(
    commands: Sequence[Command], inputs: Inputs, cwd: Path
) -> tuple[dict[Command, InlineCode], list[Target]]:
    codes: dict[Command, InlineCode] = {}
    targets: list[Target] = []
    for command in commands:
        if code := inline_code(command, inputs):
            codes[command] = code
        targets += islice(targets_of(command, code, inputs, cwd), MAX_TARGETS - len(targets))
        inputs.follow(command)
    return codes, list(dict.fromkeys(targets))
