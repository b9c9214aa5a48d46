"""Predict what a command prints, where that follows from its words and from files."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from memex_v1.hosts.shell.commands import UNKNOWN, Command, Pipe, Stdin
from memex_v1.hosts.shell.limits import MAX_TEXT, Unpredictable, WorkLimit
from memex_v1.hosts.shell.options import parse_options
from memex_v1.hosts.shell.programs import SEDS
from memex_v1.hosts.shell.sed import Sed
from memex_v1.hosts.shell.sed_syntax import parse_invocation
from memex_v1.hosts.shell.words import unescape

_SILENT = ("", ":", "true", "cd", "mkdir", "set")

# Text that is still to be worked out from files. The reader raises for one that it does not know.
LazyText = Callable[[Callable[[Path], str]], str]


class Printer:
    """Predicts the output of echo, printf, cat, tee and sed, and else raises `Unpredictable`."""

    def __init__(self, steps: WorkLimit) -> None:
        self.files: list[Path] = []  # what the contents that it gave will read
        self.linear = True
        self._pipes: set[Pipe] = set()
        self._steps = steps

    def stdout(self, command: Command) -> LazyText:
        program, arguments = command.program, command.arguments
        if program in _SILENT:
            return _constant("")
        if program == "tee":
            return self.stdin(command.stdin)
        if any(UNKNOWN in word for word in arguments):
            raise Unpredictable
        if program == "echo":
            return _constant(_echo(arguments))
        if program == "printf":
            return _constant(_printf(arguments))
        if program == "cat" and not (options := parse_options(arguments)).pairs:
            return self._inputs(command, options.operands)
        if program in SEDS and (invocation := parse_invocation(arguments)).backup is None:
            if len(invocation.files) > 1:
                raise Unpredictable
            sed, content = Sed(invocation), self._inputs(command, invocation.files)
            self.linear &= sed.linear
            return lambda read: sed.run(content(read))
        raise Unpredictable

    def stdin(self, source: Stdin) -> LazyText:
        self._steps.spend()
        if isinstance(source, Path):
            self.files.append(source)
            return _constant("") if source == Path("/dev/null") else lambda read: read(source)
        if isinstance(source, str) and UNKNOWN not in source:
            return _constant(source)
        if isinstance(source, Pipe) and source not in self._pipes:
            self._pipes.add(source)
            if not any(writer.conditional for writer in source.writers):
                return _joined([self.stdout(writer) for writer in source.writers])
        raise Unpredictable

    def _inputs(self, command: Command, names: Sequence[str]) -> LazyText:
        sources = [command.stdin if name == "-" else command.path(name) for name in names or "-"]
        return _joined([self.stdin(source) for source in sources])


def _constant(text: str) -> LazyText:
    return lambda read: text


def _joined(contents: Sequence[LazyText]) -> LazyText:
    def join(read: Callable[[Path], str]) -> str:
        size, texts = WorkLimit(MAX_TEXT), []
        for content in contents:
            texts.append(content(read))
            size.spend(len(texts[-1]))
        return "".join(texts)

    return join


def _echo(arguments: Sequence[str]) -> str:
    flags = ""
    while arguments and re.fullmatch("-[neE]+", arguments[0]):
        flags, arguments = flags + arguments[0], arguments[1:]
    text = " ".join(arguments)
    if flags.rfind("e") > flags.rfind("E"):
        text = unescape(text)
    return text if "n" in flags else text + "\n"


def _printf(arguments: Sequence[str]) -> str:
    if arguments and arguments[0] == "--":
        arguments = arguments[1:]
    elif arguments and arguments[0].startswith("-"):
        raise Unpredictable
    if not arguments or len(arguments[0]) * len(arguments) > MAX_TEXT:
        raise Unpredictable
    template = re.findall(r"%.?|[^%]+", arguments[0], re.DOTALL)
    values = list(reversed(arguments[1:]))
    pieces = []
    while True:  # The format is used again while values remain.
        count = len(values)
        for part in template:
            if part in ("%s", "%b", "%d"):
                pieces.append(_convert(part, values.pop() if values else ""))
            elif part.startswith("%") and part != "%%":
                raise Unpredictable
            else:
                pieces.append("%" if part == "%%" else unescape(part, quotes=True))
        if len(values) in (0, count):
            return "".join(pieces)


def _convert(conversion: str, value: str) -> str:
    if conversion == "%d" and not re.fullmatch("0|-?[1-9][0-9]{0,17}", value):
        raise Unpredictable
    return unescape(value) if conversion == "%b" else value
