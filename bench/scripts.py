"""Write the scripts and patches by which an agent makes edits without its editing tools.

A function that takes several edits takes those of one file, in the order in which they apply.
"""

import re
import shlex
from collections.abc import Sequence
from difflib import unified_diff

from bench.agent import Edit


def heredoc(command: str, text: str, marker: str = "EOF") -> str:
    """Feed the command a text, which must end with a newline."""
    while marker in text.split("\n"):
        marker += "_"
    return f"{command} <<'{marker}'\n{text}{marker}"


def inline_python(program: str) -> str:
    return heredoc("python3 -", program, "PY")


def python_program(edits: Sequence[Edit]) -> str:
    lines = ["from pathlib import Path", f"p = Path({edits[0].path!r})", "s = p.read_text()"]
    for edit in edits:
        lines += [
            f"old = {_python_literal(edit.old)}",
            f"new = {_python_literal(edit.new)}",
            "assert old in s",
            "s = s.replace(old, new, 1)",
        ]
    return "\n".join([*lines, "p.write_text(s)", ""])


def _python_literal(text: str) -> str:
    if "\\" in text or "'''" in text or text.endswith("'"):
        return repr(text)
    return f"'''{text}'''"


def perl(edits: Sequence[Edit]) -> str:
    return f"{perl_filter(edits)} {shlex.quote(edits[0].path)}"


def perl_filter(edits: Sequence[Edit]) -> str:
    """Return a `perl` command that makes the edits in whichever files are named after it."""
    steps = []
    for edit in edits:
        old, new = _escaped(edit.old, r"\/$@^.|?*+()[]{}"), _escaped(edit.new, r"\/$@")
        steps.append(f"s/{old}/{new}/")
    return f"perl -0pi -e {shlex.quote('; '.join(steps))}"


def sed_filter(old_line: str, new_line: str) -> str:
    """Return a `sed` command that replaces a whole line in whichever files are named after it."""
    old, new = _escaped(old_line, r"\/$^.*["), _escaped(new_line, r"\/&")
    return f"sed -i {shlex.quote(f's/^{old}$/{new}/')}"


def _escaped(text: str, special: str) -> str:
    return re.sub(f"[{re.escape(special)}]", r"\\\g<0>", text).replace("\n", r"\n")


def patch(path: str, before: str | None, after: str) -> str:
    """Return a unified diff. `before` is None for a new file."""
    source = "/dev/null" if before is None else f"a/{path}"
    lines = []
    for line in unified_diff(_lines(before or ""), _lines(after), source, f"b/{path}"):
        lines.append(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
    return "".join(lines)


def _lines(text: str) -> list[str]:
    """Split at newlines only, as git does, and keep them."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)
