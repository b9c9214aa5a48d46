"""Split sed's command line and scripts into their parts."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memex_v1.hosts.shell.commands import UNKNOWN
from memex_v1.hosts.shell.limits import MAX_STATEMENTS, Unpredictable
from memex_v1.hosts.shell.options import Options, parse_options

_ADDRESS = r"[0-9]{1,9}(?:~[0-9]+)?|[+~][0-9]{1,9}|\$|/(?>(?:[^/\\\n]|\\.)*)/I?"
_INSTRUCTION = re.compile(
    rf"""
    (?:(?P<first>{_ADDRESS})(?:[ ]*,[ ]*(?P<last>{_ADDRESS}))?)? [ \t]*+ (?P<negated>!?) [ \t]*
    (?: (?P<pair>[sy]) (?P<delimiter>[^\\\n])
        (?P<pattern>(?>(?:(?!(?P=delimiter))[^\\\n]|\\.)*)) (?P=delimiter)
        (?P<replacement>(?>(?:(?!(?P=delimiter))[^\\\n]|\\.)*)) (?P=delimiter)
        (?P<flags>[0-9gpiImM]*) [ \t]* (?=[;}}\n]|\Z)
      | (?P<textual>[aic]) (?P<text>(?>(?:[^\\\n]|\\.)*))
      | (?P<bare>[dDgGhHnNpPxz=l}}]|[qQ][0-9]*) [ \t]* (?=[;}}\n]|\Z)
      | (?P<jump>[:btT]) [^;\n]*
      | (?P<block>\{{)
    ) [\s;]*
    """,
    re.VERBOSE | re.DOTALL,
)


class SedInstruction(NamedTuple):
    letter: str
    first: str  # the addresses as written, empty if absent
    last: str
    negated: bool
    delimiter: str
    pattern: str
    text: str  # the replacement, or the text to add
    flags: str


class SedInvocation(NamedTuple):
    options: Options
    script: str
    files: list[str]
    backup: str | None  # the suffix, which may be empty, if it edits in place


def parse_invocation(arguments: Sequence[str]) -> SedInvocation:
    words = list(arguments)
    for index, word in enumerate(words[:-1]):
        # BSD sed takes the suffix as a word of its own. No script looks like one.
        if re.fullmatch(r"-[Enr]*[iI]", word) and re.fullmatch(r"|\.\w+", words[index + 1]):
            words[index : index + 2] = [word + words[index + 1]]
            break
    options = parse_options(words, "-e -f -l --expression --file", optional="-i -I")
    scripts, files = options.values("-e --expression"), options.operands
    if options.has("-f --file"):
        scripts = [UNKNOWN]
    elif not scripts:
        scripts, files = files[:1], files[1:]
    backup = options.value("-i -I --in-place") if options.has("-i -I --in-place") else None
    return SedInvocation(options, "\n".join(scripts), files, backup)


def parse_script(script: str) -> list[SedInstruction]:
    """Parse a script. Raise `Unpredictable` if it has an error, opens files or runs commands."""
    script = script.lstrip(" \t\n;")
    instructions: list[SedInstruction] = []
    position = 0
    while position < len(script):
        match = _INSTRUCTION.match(script, position)
        if not match or UNKNOWN in match[0] or len(instructions) > MAX_STATEMENTS:
            raise Unpredictable
        part, position = match.groupdict(""), match.end()
        letter = part["pair"] or part["textual"] or part["bare"] or part["jump"] or part["block"]
        text, negated = part["replacement"] or part["text"], bool(part["negated"])
        rest = {key: part[key] for key in ("first", "last", "delimiter", "pattern", "flags")}
        instructions.append(SedInstruction(letter, text=text, negated=negated, **rest))
    return instructions
