"""Predict what echo, printf and heredocs print. `UNKNOWN` stands for any other text."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from memex_v1.hosts.shell.commands import UNKNOWN, Command, OutputFile, Pipe, Stdin
from memex_v1.hosts.shell.limits import MAX_TEXT, Unpredictable
from memex_v1.hosts.shell.options import parse_options
from memex_v1.hosts.shell.words import unescape

_SILENT = ("", ":", "true", "cd", "mkdir", "set")
_DEVICES = ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty")


def redirected(command: Command) -> Iterator[tuple[OutputFile, str]]:
    """Yield each file that a command writes by a redirection or as tee, with the text."""
    for file in command.other_files:
        yield file, UNKNOWN
    if isinstance(command.stdout, OutputFile):
        yield command.stdout, _stdout(command, set())
    if command.program == "tee":
        options, text = parse_options(command.arguments), input_text(command.stdin)
        for name in options.operands:
            if name not in _DEVICES:
                yield OutputFile(command.path(name), options.has("-a --append")), text


def input_text(source: Stdin) -> str:
    return _stdin(source, set())


def _stdout(command: Command, drained: set[Pipe]) -> str:
    program, arguments = command.program, command.arguments
    if program in _SILENT or command.words == ("cat", "/dev/null"):
        return ""
    if program == "tee" or (program == "cat" and arguments in ((), ("-",))):
        return _stdin(command.stdin, drained)
    with suppress(Unpredictable):
        if program == "echo":
            return _echo(arguments)
        if program == "printf":
            return _printf(arguments)
    return UNKNOWN


def _stdin(source: Stdin, drained: set[Pipe]) -> str:
    if isinstance(source, str):
        return source
    if not isinstance(source, Pipe) or source in drained:
        return "" if source == Path("/dev/null") else UNKNOWN
    drained.add(source)
    texts, size = [], 0
    for writer in source.writers:
        texts.append(_stdout(writer, drained))
        size += len(texts[-1])
        if size > MAX_TEXT:
            return UNKNOWN
    return "".join(texts)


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
    if not arguments or UNKNOWN in arguments[0] or len(arguments[0]) * len(arguments) > MAX_TEXT:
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
