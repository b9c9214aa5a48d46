"""List the files that a command says it writes, where the text cannot be predicted."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from memex_v1.guard.events import Target
from memex_v1.hosts.shell.code_targets import code_targets
from memex_v1.hosts.shell.commands import UNKNOWN, Command
from memex_v1.hosts.shell.editors import formatted, in_place_edit
from memex_v1.hosts.shell.inline_code import InlineCode
from memex_v1.hosts.shell.inputs import Inputs
from memex_v1.hosts.shell.operands import find_targets, matching, operand_targets, whole
from memex_v1.hosts.shell.options import parse_options
from memex_v1.hosts.shell.patch_targets import git_apply_targets, patch_targets
from memex_v1.hosts.shell.printing import redirected
from memex_v1.hosts.shell.programs import is_read_only
from memex_v1.hosts.shell.wrappers import launched
from memex_v1.hosts.shell.writes import INTO, PATCHERS, RECURSIVE

_FILE_TOOLS = ("cp", "find", "ln", "mv", "patch", "rm", "tee", "touch", *PATCHERS)
_GIT_FILE_TOOLS = (("git", "add"), ("git", "apply"), ("git", "mv"), ("git", "rm"))


def targets_of(
    command: Command, code: InlineCode | None, inputs: Inputs, start: Path
) -> Iterator[Target]:
    """Yield a command's targets. `start` stands in for a folder that is unknown."""
    for file, text in redirected(command):
        if file.path and UNKNOWN in text:
            yield Target(file.path, by_tool=True)
    if is_read_only(command):
        return
    tool = launched(command)
    if edit := in_place_edit(tool):
        for target in operand_targets(tool, edit.files, start):
            is_one_of_many = target.glob or len(edit.files) > 1
            needle = max(target.needle, edit.needle, key=len) if is_one_of_many else ""
            yield target._replace(needle=needle)
    elif code:
        yield from code_targets(tool, code, start)
    elif tool.words[:2] == ("git", "apply"):
        yield from git_apply_targets(tool, inputs, start)
    elif tool.program == "patch":
        yield from patch_targets(tool, inputs, start)
    else:
        for target in _by_tool(tool, start):
            yield target._replace(by_tool=True)


def runs_code(command: Command) -> bool:
    """Whether a command may take its time, and write files that it does not name."""
    is_plain = command.program in _FILE_TOOLS or command.words[:2] in _GIT_FILE_TOOLS
    return not (is_plain or is_read_only(command) or in_place_edit(command))


def _by_tool(tool: Command, start: Path) -> Iterable[Target]:
    if tool.program == "rm":
        options = parse_options(tool.arguments)
        found = operand_targets(tool, _unknown(tool, options.operands), start)
        return _with_contents(found) if options.has(RECURSIVE) else found
    if tool.program in ("cp", "mv"):
        return _transferred(tool, start)
    if tool.program == "find":
        return find_targets(tool, tool.cwd or start) if "-delete" in tool.arguments else []
    if tool.program != "git" and (names := formatted(tool)):
        return _formatted(tool, names, start)
    return []


def _unknown(command: Command, names: list[str]) -> list[str]:
    return [name for name in names if command.path(name) is None]


def _with_contents(targets: Iterable[Target]) -> Iterator[Target]:
    """Add what is in the folders that the targets may match."""
    for target in targets:
        yield whole(target)
        if target.glob and not target.glob.endswith("*"):
            yield target._replace(glob=f"{target.glob}/*")


def _transferred(tool: Command, start: Path) -> Iterator[Target]:
    """Yield the destinations of cp or mv, since only a draft can tell if it knows the sources."""
    options = parse_options(tool.arguments, INTO)
    *sources, last = options.operands + options.values(INTO) or [""]
    if tool.program == "mv":
        yield from _with_contents(operand_targets(tool, _unknown(tool, sources), start))
    destination = tool.path(last)
    if destination is None:
        yield from operand_targets(tool, [last], start)
        return
    into = os.path.isdir(destination) or last.endswith("/") or len(sources) > 1
    for name in sources:
        source, base = tool.path(name), os.path.basename(name.rstrip("/"))
        if into and UNKNOWN in base:
            yield Target(destination, "*")
        else:
            path = destination / base if into else destination
            yield Target(path, "*" if source and os.path.isdir(source) else "")


def _formatted(tool: Command, names: list[str], start: Path) -> Iterator[Target]:
    for name in names:
        if UNKNOWN not in name and ("*" in name or tool.cwd is None):
            yield matching(tool.cwd or start, name)
        else:
            yield from map(whole, operand_targets(tool, [name], start))
