"""Read markup whose expressions stand in single braces, as Svelte's and Astro's do."""

import re
from collections.abc import Iterator

from memex_v1.code.languages.components.markup import Attribute, Piece, Reader

_STRING = r"""'(?:\\.|[^'\\\n]){0,500}'|"(?:\\.|[^"\\\n]){0,500}\""""
_REGEX = r"(?<=[(,=:!&|?]) ?/(?![/*>])(?:\\.|\[(?:\\.|[^\]\\\n]){0,200}\]|[^/\\\n\[]){1,200}/"
_IN_CODE = re.compile(rf"{_STRING}|//.*|/\*|{_REGEX}|[`{{}}]|<(?=[A-Za-z>]|!--)")
_IN_TEMPLATE_STRING = re.compile(r"\\.|`|\$\{")
_BRACKETS = re.compile(rf"{_STRING}|[][(){{}},]")


class BraceReader(Reader):
    def interpolation(self, at: int) -> int:
        expression, end = self.expression(at)
        if expression:
            self.use(expression.at, expression.code)
        return end

    def value(self, name: str, at: int) -> tuple[Attribute, int]:
        if not self.text.startswith("{", at):
            return super().value(name, at)
        expression, end = self.expression(at)
        return Attribute(name, at, None, (expression,) if expression else ()), end

    def nested(self, at: int) -> tuple[str, int] | None:
        """Read the markup that starts inside an expression, if any does. Return code and end."""
        return None

    def expression(self, start: int) -> tuple[Piece | None, int]:
        """Read from an opening brace to past its closing one. Without one, there is no code."""
        text, limit = self.text, self.limit(start)
        at = copied = start + 1
        code, opened = [], ["{"]
        while not self.has_given_up:
            token = (_IN_TEMPLATE_STRING if opened[-1] == "`" else _IN_CODE).search(text, at, limit)
            if token is None:
                break
            at = token.end()
            if token[0] == "}" or token[0] == opened[-1] == "`":
                opened.pop()
            elif token[0] in ("{", "${", "`"):
                opened.append(token[0])
            elif token[0] == "/*":
                at = self.find("*/", at, limit) or at
            elif token[0] == "<" and (inner := self.nested(token.start())):
                code += [text[copied : token.start()], inner[0]]
                at = copied = inner[1]
            if not opened:
                return Piece(start + 1, "".join(code) + text[copied : token.start()]), at
        self.unclosed += 1
        return None, start + 1


def outermost(code: str) -> Iterator[re.Match[str]]:
    """Yield the commas and opening brackets that are in no brackets."""
    depth = 0
    for token in _BRACKETS.finditer(code):
        if not depth and token[0] in ",([{":
            yield token
        depth += (token[0] in "([{") - (token[0] in ")]}")


def loop(names: str, collection: str) -> str:
    """Declare a loop's names. The first is an element of the collection."""
    comma = next((token.start() for token in outermost(names) if token[0] == ","), len(names))
    return f"{names[:comma]} = ({collection})[0]{names[comma:].rstrip(', ')}"
