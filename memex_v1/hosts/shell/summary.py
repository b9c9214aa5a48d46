"""Sum a script up in one short line, which is stored and so must hold no secret."""

import os
import re
from collections.abc import Iterator, Sequence

from memex_v1.hosts.shell.build_commands import without_secrets
from memex_v1.hosts.shell.commands import UNKNOWN, Command, OutputFile
from memex_v1.hosts.shell.editors import in_place_edit
from memex_v1.hosts.shell.programs import is_read_only
from memex_v1.hosts.shell.wrappers import launched

UNPARSED = "a shell command"

_WIDTH = 200
_WORDS = 40
_HIDDEN = "…"
_TAKE_NAMES = ("rm", "mv", "cp", "find", "git", "tee")  # Other programs may take any text.
_OPTION = re.compile(r"-[0-9A-Za-z]{1,4}|--[a-z][a-z-]*(?:=.*)?", re.DOTALL)
_SUBCOMMAND = re.compile(r"[a-z][a-z:-]*")
_BEFORE_SUBCOMMAND = ("run", "exec", "-m")
_MESSAGE = re.compile(r"-[a-z]*m|--message")
_REVISION = re.compile(r"(?:HEAD|@)[~^][~^0-9]{0,9}|stash@\{[0-9]{1,9}\}")


def summary(commands: Sequence[Command]) -> str:
    """Name each command once, with its redirections."""
    parts: dict[str, None] = {}
    for command in commands:
        part = " ".join([*_words(command), *_redirections(command)])
        parts[re.sub(f"(?: {_HIDDEN})+", f" {_HIDDEN}", part)] = None
        if sum(map(len, parts)) > _WIDTH:
            break
    line = "; ".join(part for part in parts if part != _HIDDEN) or UNPARSED
    return line if len(line) <= _WIDTH else line[: _WIDTH - 1] + _HIDDEN


def _words(command: Command) -> Iterator[str]:
    words = [word[:_WIDTH].replace(UNKNOWN, _HIDDEN) for word in command.words[:_WORDS]]
    # The first operand of echo or sd is text, where that of most programs is a subcommand.
    takes_text = is_read_only(command) or in_place_edit(launched(command)) is not None
    for index, (word, safe) in enumerate(zip(words, without_secrets(words), strict=True)):
        previous = words[index - 1] if index else ""
        may_be_subcommand = not takes_text and (index == 1 or previous in _BEFORE_SUBCOMMAND)
        is_subcommand = may_be_subcommand and _SUBCOMMAND.fullmatch(word)
        is_name = index == 0 or command.program in _TAKE_NAMES or is_subcommand
        if command.program == "git" and _REVISION.fullmatch(word):
            yield word
        elif command.program == "git" and (_MESSAGE.fullmatch(previous) or _is_glued(word)):
            yield _HIDDEN
        elif is_name or _OPTION.fullmatch(word) or os.path.exists(command.path(word) or ""):
            yield safe
        else:
            yield _HIDDEN


def _is_glued(word: str) -> bool:
    """Whether a word may be an option with its value, such as `-mtext`."""
    return word.startswith("-") and word != "--" and not _OPTION.fullmatch(word)


def _redirections(command: Command) -> Iterator[str]:
    files = [command.stdout] if isinstance(command.stdout, OutputFile) else []
    for path, append in [*files, *command.other_files]:
        if path and command.cwd and path.is_relative_to(command.cwd):
            path = path.relative_to(command.cwd)
        yield ">>" if append else ">"
        yield from without_secrets([str(path)[:_WIDTH] if path else _HIDDEN])
