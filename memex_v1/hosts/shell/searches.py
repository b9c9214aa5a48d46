"""Split the command line of grep, rg and git grep."""

from memex_v1.hosts.shell.commands import Command
from memex_v1.hosts.shell.options import Options, parse_options

SEARCHERS = ("grep", "egrep", "fgrep", "rg")
CONTEXT = "-A -B -C --after-context --before-context --context"

_VALUED = f"{CONTEXT} -e -f -m --regexp --file --max-count --max-depth"
_GREP_VALUED = f"{_VALUED} -d -D --include --exclude --exclude-dir --exclude-from"
_RG_VALUED = f"""{_VALUED} -d -E -g -j -M -r -t -T --color --colors --encoding --glob --iglob
    --ignore-file --max-columns --max-filesize --replace --sort --sortr --threads --type --type-add
    --type-not"""


def search_options(command: Command) -> Options:
    if command.program == "git":
        return parse_options(command.arguments[1:], _VALUED)
    return parse_options(command.arguments, _RG_VALUED if command.program == "rg" else _GREP_VALUED)


def searched(options: Options) -> list[str]:
    """List the operands that name files or folders."""
    if options.has("-e -f --regexp --file --files"):
        return options.operands
    return options.operands[1:]
