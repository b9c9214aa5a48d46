"""Take heredocs out of a command before the grammar sees it.

tree-sitter-bash drops a body's leading whitespace, ends it at any line that merely begins with the
delimiter, and fails on `cat <<EOF; ls` and on two heredocs in a line. So `<<EOF` is rewritten as
`<` from a marked name, and so is `<<<`, which it rejects after another redirection. Line
continuations go too, because it splits words at them.
"""

import re
from typing import NamedTuple

from memex_v1.hosts.shell.limits import MAX_SYNTAX, Unpredictable

HEREDOC, HERE_STRING = "\ue000", "\ue001"

_IN_STRING = re.compile(r'\\.|"|\$\(', re.DOTALL)
_IN_CODE = re.compile(
    r"""
      \\. | \$'(?>(?:[^'\\]|\\.)*)'? | '[^']*'?
    | (?<![^\s;&|(])\#[^\n]* | \(\([^()]*\)\) | ["()\n]
    | <<<[ \t]*
    | <<(?P<dash>-?)[ \t]*(?P<delimiter>(?>(?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s;&|<>()'"\\])+))
    """,
    re.VERBOSE | re.DOTALL,
)
_QUOTING = re.compile(r"""['"\\]""")


class Heredoc(NamedTuple):
    body: str
    quoted: bool  # nothing in it is expanded


def lift_heredocs(command: str) -> tuple[str, dict[str, Heredoc]]:
    """Return the command without its heredocs, and each of them by the name that replaces it."""
    if HEREDOC in command or HERE_STRING in command:
        raise Unpredictable
    pieces: list[str] = []
    heredocs: dict[str, Heredoc] = {}
    waiting: dict[str, re.Match[str]] = {}  # their bodies begin after the next newline
    opened = [""]
    position = 0
    while match := (_IN_STRING if opened[-1] == '"' else _IN_CODE).search(command, position):
        pieces.append(command[position : match.start()])
        token, position = match[0], match.end()
        if token == "\\\n":
            token = ""
        elif (opened[-1], token) in (('"', '"'), ("(", ")")):
            opened.pop()
        elif token in ('"', "(", "$("):
            opened.append(token[-1])
        elif token.startswith("<<<"):
            token = f"<{HERE_STRING}"
        elif token.startswith("<<"):
            name = f"{HEREDOC}{len(heredocs) + len(waiting)}"
            waiting[name] = match
            token = f"<{name}"
        elif token == "\n":
            for name, operator in waiting.items():
                heredocs[name], position = _take_body(command, position, operator)
            waiting.clear()
            # The grammar takes a newline before a backslash for part of a word.
            token = "\n " if command.startswith("\\", position) else "\n"
        pieces.append(token)
        if len(pieces) > MAX_SYNTAX:
            raise Unpredictable
    heredocs |= dict.fromkeys(waiting, Heredoc("", quoted=True))
    return "".join(pieces) + command[position:], heredocs


def _take_body(command: str, position: int, operator: re.Match[str]) -> tuple[Heredoc, int]:
    delimiter = _QUOTING.sub("", operator["delimiter"])
    lines = []
    while position < len(command):
        end = command.find("\n", position)
        end = len(command) if end < 0 else end
        line, position = command[position:end], end + 1
        if operator["dash"]:
            line = line.lstrip("\t")
        if line == delimiter:
            break
        lines.append(line + "\n")
    return Heredoc("".join(lines), quoted=delimiter != operator["delimiter"]), position
