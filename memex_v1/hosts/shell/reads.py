"""Work out from the commands which files their output may show, and in what form."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from memex_v1.hosts.shell.commands import UNKNOWN, Command, Pipe, repository_root, resolve
from memex_v1.hosts.shell.git import shown_blobs
from memex_v1.hosts.shell.inline_code import InlineCode
from memex_v1.hosts.shell.limits import MAX_NAMES, Unpredictable
from memex_v1.hosts.shell.options import parse_options
from memex_v1.hosts.shell.programs import AWKS, SEDS, awk_options
from memex_v1.hosts.shell.searches import CONTEXT, SEARCHERS, search_options, searched
from memex_v1.hosts.shell.sed_syntax import parse_invocation, parse_script
from memex_v1.hosts.shell.words import Expander

_PAGERS = ("cat", "bat", "batcat", "less", "more")
_SHOW_NO_FILE = re.compile(
    r"\[|cd|chmod|cp|du|echo|file|find|ls|mkdir|mv|printf|rm|stat|tee|test|wc"
)
_NO_LINES = "-c -l -q --count --files --files-with-matches --files-without-match --json --quiet"
_AWK_PRINT = re.compile(r'\bprint\s+F?NR\s*(?:,|"([^"]*)"\s*(,?))\s*\$0')
_AWK_PRINTF = re.compile(r'\bprintf[\s(]*"%[0-9]*d([^"%]*)%s\\n"\s*,\s*F?NR\s*,\s*\$0')

# Of nl and cat -n. A terminal turns their tab into two spaces.
PADDED = r"(?=[ 0-9]{5}[0-9](?:\t|  |$)) *([0-9]+)(?:\t|  |$)"


class SearchFormat(NamedTuple):
    """The format of a search that prints each line after its file's name, relative to `cwd`."""

    cwd: Path
    numbered: bool
    context: bool  # some lines have "-" for ":"
    column: bool = False


@dataclass
class ExpectedOutput:
    paths: list[Path] = field(default_factory=list)  # files whose lines come without a name
    starts: set[int] = field(default_factory=set)
    # Patterns for a line's number, each with whether that is the line's number in its file.
    numberings: dict[str, bool] = field(default_factory=dict)
    searches: list[SearchFormat] = field(default_factory=list)
    headings: list[Path] = field(default_factory=list)  # folders for a name on a line of its own
    banners: list[Path] = field(default_factory=list)  # folders for `==> name <==`
    diffs: list[Path] = field(default_factory=list)  # folders for the names in a diff
    revisions: list[tuple[Path, str]] = field(default_factory=list)
    may_number: bool = False  # an unknown program may number the lines, in a form of its own

    def number(self, pattern: str, is_real: bool) -> None:
        self.numberings[pattern] = self.numberings.get(pattern, True) and is_real


def expected_output(
    commands: Sequence[Command], codes: Mapping[Command, InlineCode]
) -> ExpectedOutput:
    expected = ExpectedOutput()
    names: list[tuple[Path | None, str]] = []  # that other programs are given, and where
    for command in _visible(commands):
        program = command.program
        if program in SEARCHERS:
            _search(command, expected)
        elif program in ("head", "tail"):
            _head_or_tail(command, expected)
        elif program in _PAGERS:
            _pager(command, expected)
        elif program in SEDS:
            _sed(command, expected)
        elif program in AWKS:
            _awk(command, expected)
        elif program == "nl":
            _nl(command, expected)
        elif program == "git" and command.cwd and command.arguments:
            _git(command, command.cwd, expected)
        else:
            _files(command, [], expected)
            if not _SHOW_NO_FILE.fullmatch(program) and len(names) < MAX_NAMES:
                names += [(command.cwd, name) for name in _names(command, codes.get(command))]
    files = _existing_files(names[:MAX_NAMES])
    expected.paths += files
    expected.may_number = bool(files)
    return expected


def _names(command: Command, code: InlineCode | None) -> list[str]:
    """List the words and string literals that may name the files that a program prints."""
    if code is None:
        return [word for word in command.arguments if not word.startswith("-")]
    return [*code.arguments, *code.names, *code.joined_names()]


def _existing_files(names: Sequence[tuple[Path | None, str]]) -> list[Path]:
    expander = Expander()
    paths = []
    for cwd, name in dict.fromkeys(names):
        matches = expander.matches(name, cwd) if "*" in name else [name]
        paths += [resolve(cwd, match) for match in matches]
    return [path for path in paths[: 2 * MAX_NAMES] if path and os.path.isfile(path)]


def _visible(commands: Sequence[Command]) -> list[Command]:
    """List the commands whose output reaches the model, directly or through pipes."""
    pipes: set[Pipe] = set()
    visible = []
    for command in reversed(commands):
        if command.stdout == "output" or command.stdout in pipes:
            visible.append(command)
            if isinstance(command.stdin, Pipe):
                pipes.add(command.stdin)
    return visible[::-1]


def _files(command: Command, names: Sequence[str], expected: ExpectedOutput) -> None:
    sources = [command.stdin if name == "-" else command.path(name) for name in names or "-"]
    expected.paths += [source for source in sources if isinstance(source, Path)]


def _counts_from_top(command: Command, names: Sequence[str]) -> bool:
    """Whether the command's input is one file from its first line on."""
    if names or not isinstance(command.stdin, Pipe):
        return len(names) <= 1
    if len(command.stdin.writers) != 1:
        return False
    writer = command.stdin.writers[0]
    if writer.words[:2] == ("git", "show"):
        return True
    operands = parse_options(writer.arguments, "-n").operands
    return writer.program in ("cat", "head") and _counts_from_top(writer, operands)


def _pager(command: Command, expected: ExpectedOutput) -> None:
    valued = "-r -l -H --line-range --language --style --paging" if "bat" in command.program else ""
    options = parse_options(command.arguments, valued)
    _files(command, options.operands, expected)
    ranges = options.values("-r --line-range")
    expected.starts |= {_integer(each.partition(":")[0]) for each in ranges}
    if options.operands and not ranges:
        expected.starts.add(1)
    if command.program == "cat" and options.has("-n -b --number --number-nonblank"):
        skips = options.has("-b -s --number-nonblank --squeeze-blank")
        expected.number(PADDED, not skips and _counts_from_top(command, options.operands))


def _nl(command: Command, expected: ExpectedOutput) -> None:
    options = parse_options(command.arguments, "-b -i -n -s -v -w --body-numbering")
    _files(command, options.operands, expected)
    is_real = options.value("-b --body-numbering") == "a" and not options.has("-i -v")
    separator = re.escape(options.value("-s", "\t"))
    padding = " *" if options.value("-n") == "ln" else ""
    pattern = rf" *([0-9]{{1,9}}){padding}{separator}" if options.has("-n -s -w") else PADDED
    expected.number(pattern, is_real and _counts_from_top(command, options.operands))


def _head_or_tail(command: Command, expected: ExpectedOutput) -> None:
    options = parse_options(command.arguments, "-n -c --lines --bytes")
    names = options.operands
    several = len(names) > 1 or any(UNKNOWN in name for name in names)
    if command.cwd and (several or options.has("-v")) and not options.has("-q --quiet"):
        expected.banners.append(command.cwd)
    if command.cwd is None or not several or options.has("-q --quiet"):
        _files(command, names, expected)
    count = options.value("-n --lines")
    if command.program == "tail" and count.startswith("+"):
        expected.starts.add(_integer(count[1:]))
    elif command.program == "head" and names:
        expected.starts.add(1)


def _sed(command: Command, expected: ExpectedOutput) -> None:
    invocation = parse_invocation(command.arguments)
    if invocation.backup is None:
        _files(command, invocation.files, expected)
        with suppress(Unpredictable):
            firsts = [each.first for each in parse_script(invocation.script) if each.letter in "p{"]
            expected.starts |= {int(first) for first in firsts if first.isdigit()}


def _awk(command: Command, expected: ExpectedOutput) -> None:
    options = awk_options(command.arguments)
    script, *names = ["", *options.operands] if options.has("-f") else options.operands or [""]
    _files(command, names, expected)
    if match := _AWK_PRINT.search(script):
        separator = " " if match[1] is None else match[1] + " " * len(match[2])
    elif match := _AWK_PRINTF.search(script):
        separator = match[1]
    else:
        return
    pattern = " *([0-9]{1,9})" + re.escape(separator.replace("\\t", "\t"))
    expected.number(pattern, "FNR" in match[0] or _counts_from_top(command, names))


def _search(command: Command, expected: ExpectedOutput) -> None:
    options = search_options(command)
    rg, git = command.program == "rg", command.program == "git"
    if options.has(_NO_LINES) or (options.has("-L") and not rg):
        return
    names = searched(options)
    pretty = rg and options.has("-p --pretty")
    column = options.has("--column --vimgrep")
    numbered = (options.has("-n --line-number") or pretty or column) and not options.has("-N")
    context = options.has(f"{CONTEXT} -W -p -1 -2 -3 -4 -5 -6 -7 -8 -9")
    recursive = rg or options.has("-r -R --recursive --dereference-recursive")
    # Without a name it searches its input, or else the current folder.
    default = ["."] if recursive and command.stdin is None else []
    paths = [command.path(name) for name in names or default]
    several = len(paths) > 1 or any(path is None or os.path.isdir(path) for path in paths)
    unnamed = options.has("--no-filename -I" if rg else "--no-filename -h")
    named = (several or git or options.has("-H --with-filename --vimgrep")) and not unnamed
    heading = named and (pretty or options.has("--heading")) and not options.has("--no-heading")
    if not named:
        _files(command, names, expected)
    elif command.cwd and heading:
        expected.headings.append(command.cwd)
    elif command.cwd:
        folder = repository_root(command.cwd) if options.has("--full-name") else command.cwd
        expected.searches.append(SearchFormat(folder, numbered, context, column))
    if numbered and (heading or not named):
        is_real = bool(names) or heading or _counts_from_top(command, names)
        expected.number(search_numbering(column), is_real)


def search_numbering(column: bool = False) -> str:
    return "([0-9]{1,9})(?:-|:[0-9]+:)" if column else "([0-9]{1,9})[:-]"


def _git(command: Command, cwd: Path, expected: ExpectedOutput) -> None:
    action, *arguments = command.arguments
    if action == "grep":
        _search(command, expected)
        return
    if action in ("diff", "show", "log", "stash"):
        expected.diffs.append(cwd if "--relative" in arguments else repository_root(cwd))
    expected.revisions += shown_blobs(command)


def _integer(text: str) -> int:
    return int(text) if re.fullmatch("[0-9]{1,9}", text) else 1
