"""Recognise the programs that rewrite files in place: editors, formatters and fixers."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from memex_v1.hosts.shell.code_targets import is_file_name
from memex_v1.hosts.shell.commands import UNKNOWN, Command
from memex_v1.hosts.shell.inline_code import interpreter_options
from memex_v1.hosts.shell.limits import Unpredictable
from memex_v1.hosts.shell.needles import needle_of
from memex_v1.hosts.shell.options import Options, parse_options
from memex_v1.hosts.shell.programs import AWKS, SEDS, awk_options
from memex_v1.hosts.shell.sed_syntax import SedInvocation, parse_invocation, parse_script

_PERL_SUBSTITUTION = re.compile(
    r"s([/|#!,])(?P<pattern>(?>(?:(?!\1)[^\\]|\\.)*))\1(?>(?:(?!\1)[^\\]|\\.)*)\1[gms]*;?"
)

_FORMATTERS = ("black", "isort", "rustfmt", "pyupgrade", "stylua", "pre-commit")
_FORMAT_VERBS = ("fmt", "format", "fix")
_FIX_OPTIONS = "--fix --write --in-place --autocorrect --autocorrect-all"
_SHORT_FIX_OPTIONS = {
    **dict.fromkeys(["gofmt", "gofumpt", "goimports", "shfmt", "prettier", "codespell"], "-w"),
    **dict.fromkeys(["clang-format", "yapf", "autopep8", "autoflake"], "-i"),
    "rubocop": "-a -A",
}
_ONLY_CHECKS = "--check --check-only --diff --dry-run -h --help --version"
_FORMATTER_VALUED = """--config --settings-path --ignore-path --manifest-path --exclude --ext
    --extend-exclude --ignore-pattern --skip"""


class InPlaceEdit(NamedTuple):
    files: list[str]
    needle: str = ""  # text that each file which changes has


def in_place_edit(tool: Command) -> InPlaceEdit | None:
    """Find the files that a command edits by instructions that the agent wrote."""
    program, arguments = tool.program, tool.arguments
    if program in SEDS and (invocation := parse_invocation(arguments)).backup is not None:
        return InPlaceEdit(invocation.files, _sed_needle(invocation))
    options = interpreter_options(tool) or Options([], [])
    if program in ("perl", "ruby") and options.has("-i"):
        files = options.operands if options.has("-e -E") else options.operands[1:]
        return InPlaceEdit(files, _perl_needle(options) if program == "perl" else "")
    if program in AWKS and (options := awk_options(arguments)).value("-i") == "inplace":
        files = options.operands if options.has("-f") else options.operands[1:]
        return InPlaceEdit([name for name in files if "=" not in name])
    if program == "sd":
        options = parse_options(arguments, "-f -n --flags --max-replacements")
        return InPlaceEdit([] if options.has("-p --preview") else options.operands[2:])
    if program in ("ed", "ex", "vi", "vim", "nvim"):
        operands = parse_options(arguments, "-c -p -u -S --cmd").operands
        return InPlaceEdit([name for name in operands if not name.startswith(("+", "-"))])
    if program == "yq" and (options := parse_options(arguments)).has("-i --inplace --in-place"):
        return InPlaceEdit([name for name in options.operands if name not in ("e", "eval")][1:])
    return None


def formatted(tool: Command) -> list[str] | None:
    """List the files, folders and globs that a formatter or fixer rewrites, if it is one."""
    options = parse_options(tool.arguments, _FORMATTER_VALUED)
    operands = options.operands[1:] if options.operands[:1] == ["run"] else options.operands
    has_verb = bool(operands) and operands[0].rpartition(":")[2] in _FORMAT_VERBS
    has_option = options.has(f"{_FIX_OPTIONS} {_SHORT_FIX_OPTIONS.get(tool.program, '')}")
    if options.has(_ONLY_CHECKS) or not (has_verb or has_option or tool.program in _FORMATTERS):
        return None
    names = [name.removesuffix("/...") for name in operands[has_verb:]]  # Go's "and all below"
    return [name for name in names if _is_path(tool, name)] or ["."]


def _is_path(tool: Command, name: str) -> bool:
    path = tool.path(name)
    return UNKNOWN in name or "*" in name or is_file_name(name) or os.path.exists(path or "")


def _sed_needle(invocation: SedInvocation) -> str:
    with suppress(Unpredictable):
        if not invocation.options.has("-n --quiet --silent"):
            match parse_script(invocation.script):
                case [only] if only.letter == "s" and "i" not in only.flags.lower():
                    return needle_of(only.pattern)
    return ""


def _perl_needle(options: Options) -> str:
    match = _PERL_SUBSTITUTION.fullmatch("\n".join(options.values("-e -E")).strip())
    if match and options.has("-p") and not options.has("-l"):
        return needle_of(match["pattern"])
    return ""
