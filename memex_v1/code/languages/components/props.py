"""Gather a component's props, and write them as a class and a function that takes it."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node

from memex_v1.code.languages.typescript.definitions import alternatives
from memex_v1.code.languages.typescript.modules import EXPORT, names_in, word_of
from memex_v1.code.nodes import code_children, end_row, has_child, select, text_of
from memex_v1.code.outline import Chain, Span

_TYPES = ("interface_declaration", "type_alias_declaration")
_NAMED = ("type_identifier", "nested_type_identifier", "generic_type")
_OBJECTS = ("object_type", "interface_body")
_ALL_OF = ("intersection_type", "parenthesized_type")


class Splice(NamedTuple):
    """Text that takes the place of some bytes of the scripts."""

    start: int
    end: int
    text: str


@dataclass
class Prop:
    node: Node  # that declares it
    type: str = ""  # as it follows the name: ": number"
    is_optional: bool = False


class Props:
    """What the scripts say of the props.

    A statement that declares some is put in a block, so that its names lead to single props.
    """

    def __init__(self, root: Node) -> None:
        self.root = root
        self.name = ""  # of the script's own type for them
        self.props: dict[str, Prop] = {}
        self.defaults: dict[str, str] = {}
        self.bases: list[str] = []
        self.others: list[str] = []  # such as `[name: string]: unknown`
        self.declaring: list[Node] = []
        self.splices: list[Splice] = []
        self.locals: dict[str, tuple[Node, Chain]] = {}  # each with its steps from the class
        self.exposed: dict[str, tuple[Node, Chain]] = {}  # each with what it stands for
        self.has_own_export = False  # the script's default export is the component
        declarations = (select(node, "declaration") or node for node in root.named_children)
        self.types = {_name(node): node for node in declarations if node.type in _TYPES}

    def hide(self, statement: Node) -> None:
        """Take a top-level statement for a declaration of props."""
        if statement not in self.declaring[-2:]:
            inner = select(statement, "declaration") or statement
            self.declaring.append(statement)
            self.splices.append(Splice(statement.start_byte, inner.start_byte, ";{"))
            self.splices.append(Splice(statement.end_byte, statement.end_byte, "}"))

    def add_type(self, declared: Node) -> None:
        for part in alternatives(declared, _ALL_OF):
            name = _name(part)
            if part.type in _OBJECTS:
                self._add_members(part)
            elif part.type in _NAMED and not self.name and _is_object(self.types.get(name)):
                self.add_own_type(name)
            else:
                self.bases.append(
                    text_of(part) if part.type in _NAMED else f"Pick<{text_of(part)}>"
                )

    def add_own_type(self, name: str) -> None:
        """Take the props from one of the script's types, and stand in for it."""
        declaration, self.name = self.types[name], name
        if not _is_object(declaration):
            self.name, self.bases = "", [name]
            return
        statement = declaration.parent if declaration.parent != self.root else None
        self.hide(statement or declaration)
        if statement:
            self.locals[EXPORT + name] = select(declaration, "name") or declaration, ()
        for clause in declaration.named_children:
            if clause.type == "extends_type_clause":
                self.bases += map(text_of, code_children(clause))
        self.add_type(select(declaration, "body") or select(declaration, "value") or declaration)

    def _add_members(self, body: Node) -> None:
        for member in code_children(body):
            if name := select(member, "name") if member.type != "index_signature" else None:
                rest = (member.text or b"")[name.end_byte - member.start_byte :].decode()
                written = rest.lstrip().removeprefix("?")
                key = text_of(name).strip("[]'\"")
                self.props[key] = Prop(member, written, has_child(member, "?"))
            else:
                self.others.append(text_of(member))

    def bind(self, pattern: Node, is_typed: bool = True) -> None:
        """Note the names that the props are given. Without a type, the pattern lists them."""
        if pattern.type != "object_pattern":
            self.locals[text_of(pattern)] = pattern, ()
            return
        for part in code_children(pattern):
            key = word_of(select(part, "key") or select(part, "left") or part)
            steps = () if part.type == "rest_pattern" else (key,)
            self.locals |= {text_of(name): (part, steps) for name in names_in(part)}
            if default := select(select(part, "value") or part, "right"):
                self.defaults[key] = text_of(default)
            if steps and not is_typed:
                self.props[key] = Prop(part)

    def write(self, name: str) -> str:
        """Write the props as a declared class, whose fields can have defaults, and the export."""
        bases = f"implements {', '.join(self.bases)}" if self.bases else ""
        body = "".join(f"{member};\n" for member in (*map(self._field, self.props), *self.others))
        code = f"declare class {name} {bases} {{\n{body}}}\n"
        if self.has_own_export:
            return code
        inherited = sorted(filter(str.isidentifier, self.defaults.keys() - self.props.keys()))
        defaults = ", ".join(f"{key}: _ = {self.defaults[key]}" for key in inherited)
        only = "" if body or self.name else " ".join(self.bases)
        taken = only if only.isidentifier() else name  # a tag is judged best by that type itself
        return f"{code}export default function ({{{defaults}}}: {taken}) {{}}\n"

    def _field(self, key: str) -> str:
        prop, default = self.props[key], self.defaults.get(key)
        mark = "?" if prop.is_optional or default else ""
        value = f" = (0, {default})" if default and prop.type[:1] in ("", ":") else ""
        return f"{json.dumps(key, ensure_ascii=False)}{mark}{prop.type}{value}"


def span_of(node: Node) -> Span:
    return Span(node.start_point.row, end_row(node), end_row(node))


def declarators(statement: Node) -> list[Node]:
    declaration = select(statement, "declaration") or statement
    return [node for node in declaration.named_children if node.type == "variable_declarator"]


def callee(call: Node | None) -> str:
    is_call = call is not None and call.type == "call_expression"
    return text_of(select(call, "function") or call) if call and is_call else ""


def arguments(call: Node, kind: str = "arguments") -> list[Node]:
    listed = select(call, kind)
    return code_children(listed) if listed else []


def _name(node: Node) -> str:
    return text_of(select(node, "name") or node)


def _is_object(declaration: Node | None) -> bool:
    """Whether a type lists properties, and is not just another name or a union."""
    if declaration is None:
        return False
    value = select(declaration, "body") or select(declaration, "value") or declaration
    return any(part.type in _OBJECTS for part in alternatives(value, _ALL_OF))
