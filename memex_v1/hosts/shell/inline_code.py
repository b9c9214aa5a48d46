"""Find the code that a command gives to an interpreter, and split off its string literals."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from memex_v1.hosts.shell.commands import UNKNOWN, Command
from memex_v1.hosts.shell.inputs import Inputs
from memex_v1.hosts.shell.limits import MAX_CODE, MAX_NAMES
from memex_v1.hosts.shell.options import Options, parse_options
from memex_v1.hosts.shell.wrappers import launched


class _Interpreter(NamedTuple):
    code: str  # the options that give it
    valued: str = ""
    optional: str = ""


_NODE = _Interpreter("-e -p --eval --print", "-r --require --import --input-type")
_INTERPRETERS = {
    "python": _Interpreter("-c", "-W -X -m"),
    "perl": _Interpreter("-e -E", "-I", "-i -M -m -F -C -x"),
    "ruby": _Interpreter("-e", "-I -r -E", "-i -F -x"),
    "php": _Interpreter("-r", "-d"),
    **dict.fromkeys(["node", "nodejs", "tsx", "ts-node", "bun", "deno"], _NODE),
}

# A quote that is never closed takes the rest of its line or text, so nothing is scanned twice.
_TOKEN = re.compile(
    r"""
      (?<!\S)(?:\#|//\ )[^\n]*
    | (?P<long>'{3}|"{3}|`) (?P<block>(?>(?:(?!(?P=long))[^\\]|\\.)*)) (?P=long)?
    | (?P<quote>['"]) (?P<line>(?>(?:(?!(?P=quote))[^\\\n]|\\.)*)) (?P=quote)?
    """,
    re.VERBOSE | re.DOTALL,
)
_MODE = re.compile(r"[rbt]{0,2}[wax+][bt+]{0,2}|\+?>.*|\+<.*")
_NAME = re.compile(r"[\w@.+*/\[\]-]+(?: [\w.-]+){0,3}")
_MAX_LITERALS = 5_000
_MAX_NAME = 300
_CONTEXT = 40  # characters of code on each side of a literal


class Literal(NamedTuple):
    """A string literal that could be a path, with the code around it."""

    text: str
    before: str
    after: str


class InlineCode(NamedTuple):
    skeleton: str  # without comments, and with each literal as "", or as "w" if it is such a mode
    literals: Sequence[Literal]
    arguments: Sequence[str]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(literal.text for literal in self.literals))[:MAX_NAMES]

    def joined_names(self) -> list[str]:
        """List the paths that two literals make, as in `Path('src') / 'lib.py'`."""
        return [
            f"{first.text}/{second.text}"
            for first, second in pairwise(self.literals[:MAX_NAMES])
            if first.after.strip(") ") in ("/", ",", ".glob(", ".rglob(")
        ]


def interpreter_options(tool: Command) -> Options | None:
    interpreter = _INTERPRETERS.get(tool.program.rstrip("0123456789."))
    if interpreter is None:
        return None
    valued = f"{interpreter.code} {interpreter.valued}"
    return parse_options(tool.arguments, valued, optional=interpreter.optional, in_order=True)


def inline_code(command: Command, inputs: Inputs) -> InlineCode | None:
    """Get the code that the agent wrote for a command. A project's own script is not that."""
    tool = launched(command)
    options = interpreter_options(tool)
    if options is None:
        return None
    interpreter = _INTERPRETERS[tool.program.rstrip("0123456789.")]
    operands = options.operands
    if interpreter is _NODE and operands[:1] in (["eval"], ["run"]):
        is_code, operands = operands[0] == "eval", parse_options(operands[1:]).operands
        if is_code and operands:
            return _scan(inputs.given(operands[0]), operands[1:])
    if options.has(interpreter.code):
        return _scan(inputs.given("\n".join(options.values(interpreter.code))), operands)
    if tool.program.startswith("python") and options.has("-m"):
        return None
    if operands[:1] in ([], ["-"]):
        return _scan(inputs.stdin(command), operands[1:])
    if (path := command.path(operands[0])) and inputs.is_scratch(path):
        return _scan(inputs.file(path), operands[1:])
    return None


def _scan(code: str, arguments: Sequence[str]) -> InlineCode:
    pieces, found = [], []
    code, position = code[:MAX_CODE], 0
    for token in islice(_TOKEN.finditer(code), _MAX_LITERALS):
        pieces.append(code[position : token.start()])
        position = token.end()
        text = token["block"] or token["line"] or ""
        if token["long"] or token["quote"]:
            found.append((text, len(pieces)))
            pieces.append('"w"' if _MODE.fullmatch(text) else '""')
    pieces.append(code[position:])
    literals = []
    for text, index in found:
        # Of `f"{root}/lib.py"`, only the end is known.
        text = text.replace(UNKNOWN, "}").rpartition("}/")[2]
        if len(text) <= _MAX_NAME and _NAME.fullmatch(text):
            literals.append(Literal(text, pieces[index - 1][-_CONTEXT:], _after(pieces, index)))
    words = [word for word in arguments if not word.startswith("-")]
    return InlineCode("".join(pieces), literals, words)


def _after(pieces: Sequence[str], index: int) -> str:
    """Give the code after a literal up to the next one, and with that if it is a mode."""
    code = pieces[index + 1][:_CONTEXT]
    is_mode = pieces[index + 2 : index + 3] == ['"w"'] and len(code) < _CONTEXT
    return code + '"w"' if is_mode else code
