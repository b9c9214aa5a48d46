"""Tell from a command line that a program changes nothing, or that it moves the worktree."""

import re
from collections.abc import Sequence

from memex_v1.hosts.shell.commands import UNKNOWN, Command, OutputFile
from memex_v1.hosts.shell.limits import Unpredictable
from memex_v1.hosts.shell.options import Options, parse_options
from memex_v1.hosts.shell.sed_syntax import SedInvocation, parse_invocation, parse_script


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


AWKS = _names("awk gawk mawk nawk")
SEDS = _names("sed gsed")

# These change no file's content, whatever their arguments.
_HARMLESS = _names("""
    : [ basename bat batcat cat cd chmod cksum cmp column comm cut date df diff dirname du echo
    egrep exit expand expr false fgrep file fold grep head hexdump hostname id jq less ls md5sum
    mkdir more nl nproc od paste popd printenv printf ps pushd pwd read readlink realpath rev rmdir
    seq set sha1sum sha256sum shasum sleep stat strings tac tail test tr true type uname unset wait
    wc which whoami
""")
# These do so unless they are given one of the options.
_HARMLESS_WITHOUT = {
    "base64": "-o --output",
    "fd": "-x -X --exec --exec-batch",
    "rg": "--pre",
    "sort": "-o --output",
    "tree": "-o",
}
_FIND_WRITES = _names("-delete -fls -fprint -fprint0 -fprintf")
_AWK_WRITES = re.compile(r"system|getline|\bprint(?>(?:[^;{}\n>|p]|p(?!rint))*)[>|]")
_AWK_STRING = re.compile(r'"(?>(?:[^"\\]|\\.)*)"?')

_GIT_HARMLESS = _names("""
    blame cat-file check-ignore config describe diff diff-tree fetch for-each-ref grep log ls-files
    ls-remote ls-tree merge-base name-rev rev-list rev-parse shortlog show show-ref status version
""")
# With one of these, the operands of `git branch` and `git tag` are not names to create.
_GIT_FILTERS = "-l --list --contains --no-contains --merged --no-merged --points-at"
_GIT_REF_CHANGES = "-d -D -f -m -M -c -C --delete --force --move --copy"
_GIT_LISTS = (("stash", "list"), ("stash", "show"), ("worktree", "list"), ("submodule", "status"))
_GIT_MOVES = _names("""
    am bisect checkout checkout-index cherry-pick merge pull read-tree rebase reset restore
    revert sparse-checkout stash submodule switch
""")
_GH_HARMLESS = _names("checks diff list status view")
_GH_MOVES = (("pr", "checkout"), ("pr", "merge"), ("repo", "sync"), ("co",))


def changes_nothing(command: Command) -> bool:
    """Whether a command is read-only, and is redirected to no file."""
    is_redirected = command.other_files or isinstance(command.stdout, OutputFile)
    return not is_redirected and is_read_only(command)


def is_read_only(command: Command) -> bool:
    """Whether a program changes no file's content, and not git's index, refs or stash."""
    program, arguments = command.program, command.arguments
    if program in _HARMLESS or not command.words:
        return True
    if program in _HARMLESS_WITHOUT:
        return not parse_options(arguments).has(_HARMLESS_WITHOUT[program])
    if program in SEDS:
        return _sed_is_read_only(parse_invocation(arguments))
    if program in AWKS:
        return _awk_is_read_only(awk_options(arguments))
    if program == "git":
        return _git_is_read_only(arguments)
    if program.rpartition("/")[2] == "memex" and arguments[:2] == ("v1", "recover"):
        return True  # What it restores is not the agent's, and it keeps what it replaces.
    if program == "gh":
        return not _GH_HARMLESS.isdisjoint(arguments[1:2])
    if program == "find":  # What it runs is listed as a command of its own.
        return _FIND_WRITES.isdisjoint(arguments)
    if program == "uniq":  # A second operand is the output.
        return len(parse_options(arguments, "-f -s -w").operands) < 2
    if program == "patch":
        return "--dry-run" in arguments
    if program == "command":
        return arguments[:1] in (("-v",), ("-V",))
    return program == "env" and not arguments


def moves_tree(command: Command) -> bool:
    arguments = command.arguments
    if command.program == "git":
        return not _GIT_MOVES.isdisjoint(arguments[:1]) and arguments[:2] not in _GIT_LISTS
    return command.program == "gh" and any(arguments[: len(move)] == move for move in _GH_MOVES)


def awk_options(arguments: Sequence[str]) -> Options:
    return parse_options(arguments, "-F -v -f -i", in_order=True)


def _sed_is_read_only(invocation: SedInvocation) -> bool:
    try:
        parse_script(invocation.script)
    except Unpredictable:
        return False
    return invocation.backup is None


def _awk_is_read_only(options: Options) -> bool:
    script = options.operands[0] if options.operands else UNKNOWN
    if UNKNOWN in script or not options.only("-F -v"):
        return False
    return not _AWK_WRITES.search(_AWK_STRING.sub("", script))


def _git_is_read_only(arguments: tuple[str, ...]) -> bool:
    if any(word.startswith("--output") for word in arguments):
        return False
    if not arguments or arguments[0] in _GIT_HARMLESS or arguments[:2] in _GIT_LISTS:
        return True
    options = parse_options(arguments[1:], "--sort --format")
    operands = options.operands
    match arguments[0]:
        case "branch" | "tag":
            return not options.has(_GIT_REF_CHANGES) and (not operands or options.has(_GIT_FILTERS))
        case "remote":
            return operands[:1] in ([], ["show"], ["get-url"], ["update"])
        case "reflog":
            return operands[:1] not in (["expire"], ["delete"], ["drop"])
        case "symbolic-ref":
            return len(operands) < 2 and not options.has("-d --delete")
        case "apply":
            return options.has("--check --stat --numstat --summary") and not options.has("--apply")
    return False
