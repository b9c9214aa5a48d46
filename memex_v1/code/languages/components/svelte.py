"""Svelte: its blocks and directives, `$store`, and props by `export let` and `$props()`."""

import re
from collections.abc import Iterable, Sequence

from tree_sitter import Node

from memex_v1.code.languages.components.braces import BraceReader, loop, outermost
from memex_v1.code.languages.components.language import Component
from memex_v1.code.languages.components.markup import Attribute, Opened, Part, Piece, Purpose
from memex_v1.code.languages.components.props import Prop, Props, arguments, callee, declarators
from memex_v1.code.nodes import select, text_of
from memex_v1.code.outline import Chain

_BLOCK = re.compile(r"\s*([#:/@])([a-z]+)(?: if\b)?")
_AS = re.compile(r"\sas\s(?!const\b)")
_SETTLED = re.compile(r"\s(?:then|catch)\b")
_IN_QUOTES = {quote: re.compile(f"[{quote}{{]") for quote in "\"'"}
_REACTIVE = re.compile(r"^([ \t]*)\$:(?=[ \t]*[A-Za-z_]\w*[ \t]*=[^=])", re.MULTILINE)
_STORE = re.compile(r"\$(?!(?:state|derived|effect|props|bindable|inspect|host)$)[A-Za-z_]\w*")
_MAY_BE_OMITTED = re.compile(r"\b(\w+)\?:|\[(\w+)[\]=]")  # in JSDoc


class _SvelteReader(BraceReader):
    def interpolation(self, at: int) -> int:
        expression, end = self.expression(at)
        if expression is None:
            return end
        if (block := _BLOCK.match(expression.code)) is None:
            self.use(expression.at, expression.code)
            return end
        sign, word = block.groups()
        self.markup.append(block[0])
        if sign == "/":
            self.close(f"#{word}", at)
        elif sign == ":" and self.stack and self.stack[-1].name.startswith("#"):
            self.pieces.append(Piece(at, "}{"))
        start, code = expression.at + block.end(), expression.code[block.end() :]
        if sign == "#":
            self._open_block(word, start, code)
        elif word in ("const", "then", "catch") and code.strip():
            self.declare(start, code)
        elif code.strip():
            self.use(start, code)
        return end

    def _open_block(self, word: str, at: int, code: str) -> None:
        name, _, parameters = code.partition("(")
        if word == "snippet":
            self.pieces.append(Piece(at, f"function {code} {{}}", "%s"))
            self._give(name.partition("<")[0].strip())
        self.pieces.append(Piece(at, "{"))
        self.open(Opened(f"#{word}", 1))
        if word == "snippet":
            if names := parameters.rstrip().removesuffix(")").rstrip(", \t\n"):
                self.declare(at, names.replace("?:", ":").replace("\n", " "))
        elif word == "each" and (keyword := _AS.search(code)):
            names = code[keyword.end() :]
            key = next((t.start() for t in outermost(names) if t[0] == "("), len(names))
            self.declare(at, loop(names[:key], code[: keyword.start()]))
            self.use(at + keyword.end() + key, names[key:])
        elif word == "await" and (keyword := _SETTLED.search(code)):
            self.declare(
                at, f"{code[keyword.end() :].strip() or '{}'} = ({code[: keyword.start()]})"
            )
        else:
            self.use(at, code)

    def entered(self) -> None:
        self._give("children")

    def _give(self, prop: str) -> None:
        """Give a prop to the component whose content this is, if there is one."""
        index = self.stack[-1].tag_end if self.stack else None
        if index is not None and prop.isidentifier() and len(self.pieces[index].code) < 1_000:
            tag_end = self.pieces[index]
            self.pieces[index] = tag_end._replace(code=f" {prop}{tag_end.code}")

    def value(self, name: str, at: int) -> tuple[Attribute, int]:
        quote, limit = self.text[at : at + 1], self.limit(at)
        if quote not in _IN_QUOTES:
            return super().value(name, at)
        words, end = [], at + 1
        expressions: list[Piece] = []
        while not self.has_given_up and (token := _IN_QUOTES[quote].search(self.text, end, limit)):
            words.append(self.text[end : token.start()])
            if token[0] == quote:
                return Attribute(name, at + 1, "".join(words), tuple(expressions)), token.end()
            expression, end = self.expression(token.start())
            expressions += [expression] if expression else []
        self.unclosed += 1
        return Attribute(name, at), at + 1

    def parts(self, attribute: Attribute) -> Iterable[Part]:
        name, at, _, expressions = attribute
        directive, _, argument = name.partition("|")[0].partition(":")
        itself = (Piece(at, argument),) if argument.replace(".", "").isidentifier() else ()
        if not name and expressions and (block := _BLOCK.match(expressions[0].code)):
            return [Part(Purpose.VALUE, at, expressions[0].code[block.end() :])]
        if directive == "let" and argument:
            return [Part(Purpose.SLOT, at, each.code) for each in expressions or itself]
        if directive in ("use", "transition", "in", "out", "animate"):
            expressions = (*itself, *expressions)
        elif directive in ("bind", "class", "style") and attribute.value is None:
            expressions = expressions or itself
        prop = argument if directive == "bind" and argument != "this" else name
        return super().parts(attribute._replace(name=prop, expressions=expressions))


class Svelte(Component):
    reader = _SvelteReader
    declares_props = r"\$props\b|\bexport (?:let|var)\b|\b(?:interface|type) \w*Props\b|\blet \{"

    def rewrite(self, script: str) -> str:
        return _REACTIVE.sub(r"\1let", script)

    def chain(self, node: Node | None) -> Chain:
        chain = super().chain(node)
        return (chain[0][1:], *chain[1:]) if _STORE.fullmatch(chain[0]) else chain

    def find_props(self, props: Props, statements: Sequence[Node]) -> None:
        for statement in statements:
            declared, declaration = declarators(statement), select(statement, "declaration")
            if declaration and declaration.children[0].type in ("let", "var"):
                props.hide(statement)
                for declarator in declared:
                    _read_exported(props, declarator)
            elif len(declared) == 1 and callee(select(declared[0], "value")) == "$props":
                props.hide(statement)
                _read_rune(props, statement, declared[0])


def _read_exported(props: Props, declarator: Node) -> None:
    name, declared = text_of(select(declarator, "name") or declarator), select(declarator, "type")
    props.props[name] = Prop(declarator, text_of(declared) if declared else "")
    props.locals[name] = declarator, (name,)
    if default := select(declarator, "value"):
        props.defaults[name] = text_of(default)


def _read_rune(props: Props, statement: Node, declarator: Node) -> None:
    given = arguments(select(declarator, "value") or declarator, "type_arguments")
    declared = select(declarator, "type") or next(iter(given), None)
    if declared:
        props.add_type(declared)
    props.bind(select(declarator, "name") or declarator, is_typed=declared is not None)
    above = statement.prev_sibling
    if above and above.is_extra and not declared:
        for name in map("".join, _MAY_BE_OMITTED.findall(text_of(above))):
            if name in props.props:
                props.props[name].is_optional = True
