"""Guess the files that inline code writes, from its string literals."""

import os
import re
from collections.abc import Iterator
from glob import escape
from pathlib import Path

from memex_v1.guard.events import Target
from memex_v1.hosts.shell.commands import UNKNOWN, Command, resolve
from memex_v1.hosts.shell.inline_code import InlineCode, Literal
from memex_v1.hosts.shell.limits import MAX_NAMES
from memex_v1.hosts.shell.operands import matching, named_below, operand_targets

_WRITES = re.compile(
    r"""
      (?<!stdout\.)(?<!stderr\.)(?<!buffer\.)(?<![a-z])write
    | open(?:sync)?\b[ ]?\(?+ (?:[^()\n]|\([^()\n]{0,100}\)){0,100}? "w"
    | \b(?:unlink|rename|rmtree|truncate|appendfile|copyfile|spawn|popen)
    | \b(?:remove|copy|copy2|copytree|move|rm|rm_rf?|cp|mv|save|to_csv)(?:sync)?\b
    | \b(?:inplace|subprocess|child_process|system|file_put_contents|os\.replace)\b
    | (?<!ast\.)\bdump\( | (?<!\.)\bexec(?:sync)?\(
    """,
    re.VERBOSE | re.IGNORECASE,
)
_WALKS = re.compile(
    r"(?<!ast\.)\b(?:[ri]?glob|walk|iterdir|listdir|scandir|readdir)(?:sync)? ?[(\"]|\bDir\[",
    re.IGNORECASE,
)
_READER = re.compile(
    r"(?:\b(?:read\w*|require|file_get_contents)\(|\b(?:from|import|require) )[rf]?$"
)
_OPEN = re.compile(r"\bf?open\([rf]?$")
_THEN_READ = re.compile(r"\)\.(?:read|exists|is_file|open\(\))")
_THEN_MODE = re.compile(r' *, *(?:mode *= *)?(?:"w"|\w+ *[,)])')
_COMPARED = re.compile(r"(?:[=!]=|\b(?:includes|startswith)\() *$", re.IGNORECASE)
_GLOB_CALL = re.compile(r"glob\w*\($")
_EXTENSION = re.compile(r"\.[A-Za-z]\w{0,11}$")


def code_targets(command: Command, code: InlineCode, start: Path) -> Iterator[Target]:
    if not _WRITES.search(code.skeleton):
        return
    cwd = command.cwd or start
    unknown = [word for word in code.arguments if word == UNKNOWN and command.feed]
    yield from operand_targets(command, unknown, start)
    names = [each.text for each in code.literals if not _is_only_read(each)]
    walks = _WALKS.search(code.skeleton) or "ls-files" in " ".join(code.names)
    for name in [*code.arguments, *list(dict.fromkeys(names))[:MAX_NAMES]]:
        is_suffix = walks and _EXTENSION.match(name)
        if "*" not in name and not is_suffix:
            yield from _named(name, cwd)
    if walks:
        yield from _walked(code, cwd)


def is_file_name(name: str) -> bool:
    """Whether a word looks like the name of a file, which may not exist yet."""
    return " " not in name and _EXTENSION.search(name) is not None


def _is_only_read(literal: Literal) -> bool:
    if _OPEN.search(literal.before):
        return not _THEN_MODE.match(literal.after)
    return bool(_READER.search(literal.before) or _THEN_READ.match(literal.after))


def _named(name: str, cwd: Path) -> Iterator[Target]:
    if name.rfind("/") == 0:  # as in `root + "/lib.py"`
        name = name[1:]
    path = resolve(cwd, name)
    if path and os.path.isfile(path):
        yield Target(path)
    elif path and is_file_name(name) and not os.path.isdir(path):
        yield Target(path)
        if not name.startswith(("/", "./", "../")) and not (
            "/" in name and os.path.isdir(path.parent)
        ):
            yield Target(cwd, f"*/{escape(name)}")


def _walked(code: InlineCode, cwd: Path) -> Iterator[Target]:
    patterns, names = [], list(code.arguments)
    for text, before, after in code.literals[:MAX_NAMES]:
        if _GLOB_CALL.search(before) or ("*" in text and is_file_name(text)):
            patterns.append(text)
        elif _EXTENSION.match(text) and not os.path.lexists(cwd / text):
            patterns.append(f"*{text}")
        elif text != "/" and not _COMPARED.search(before) and not re.match(" (not )?in ", after):
            names.append(text)
    folders = [path for name in names if (path := resolve(cwd, name)) and os.path.isdir(path)]
    for folder in dict.fromkeys(folders or [cwd]):
        for pattern in dict.fromkeys(patterns or "*"):
            if "/" in pattern:
                yield matching(folder, pattern)
            else:
                yield from named_below(folder, pattern)
