"""Find the files that `git apply` and `patch` write."""

import re
from collections.abc import Iterator
from pathlib import Path

from memex_v1.guard.events import Target
from memex_v1.hosts.shell.commands import UNKNOWN, Command, repository_root, resolve
from memex_v1.hosts.shell.diffs import unquote
from memex_v1.hosts.shell.inputs import Inputs
from memex_v1.hosts.shell.options import parse_options

_GIT_VALUED = "-p -C --directory --exclude --include --whitespace"
_PATCH_VALUED = "-p -d -i -o -r -B -D -F -V -z --strip --directory --input --output --fuzz"
_HEADER = re.compile(r"^--- ([^\t\r\n]++)[^\n]*+\n\+\+\+ ([^\t\r\n]+)", re.MULTILINE)
_RENAME = re.compile(r"^(?:rename from|rename to|copy to) ([^\r\n]+)", re.MULTILINE)
_GIT_HEADER = re.compile(r"^diff --git \S++ (\S+)$", re.MULTILINE)  # all that a binary file has


def git_apply_targets(command: Command, inputs: Inputs, start: Path) -> list[Target]:
    options = parse_options(command.arguments[1:], _GIT_VALUED)
    if options.has("--cached"):
        return []
    targets = []
    for name in options.operands or "-":
        text = inputs.stdin(command) if name == "-" else inputs.file(command.path(name))
        folder = command.cwd
        if folder and "diff --git " in text:  # Such a patch names files from the top.
            folder = repository_root(folder)
        folder = resolve(folder, options.value("--directory", "."))
        found = _named(text, folder, options.value("-p", "1"))
        targets += found or [Target(command.cwd or start, "*", by_tool=True)]
    return targets


def patch_targets(command: Command, inputs: Inputs, start: Path) -> list[Target]:
    options = parse_options(command.arguments, _PATCH_VALUED)
    folder = command.path(options.value("-d --directory", "."))
    name = options.value("-i --input", "".join(options.operands[1:2]) or "-")
    text = inputs.stdin(command) if name == "-" else inputs.file(resolve(folder, name))
    if path := resolve(folder, options.value("-o --output", "".join(options.operands[:1]))):
        return [Target(path, by_tool=text == UNKNOWN)]
    found = _named(text, folder, options.value("-p --strip"))
    return found or [Target(folder or start, "*", by_tool=True)]


def _named(patch: str, folder: Path | None, strip: str) -> list[Target]:
    """Make the targets of a patch. Without a number to `strip`, only base names count."""
    count = int(strip) if re.fullmatch("[0-9]{1,3}", strip) else -1
    paths = (resolve(folder, name.split("/", count)[-1]) for name in _names(patch, count))
    return [Target(path) for path in dict.fromkeys(paths) if path]


def _names(patch: str, strip: int) -> Iterator[str]:
    headers = [name for pair in _HEADER.findall(patch) for name in pair]
    for name in headers + _GIT_HEADER.findall(patch):
        if name != "/dev/null":
            yield unquote(name)
    for name in _RENAME.findall(patch):  # These lack the `a/` and `b/`.
        yield f"a/{unquote(name)}" if strip else unquote(name)
