"""Swift. Functions that differ in their labels are overloads of one symbol."""

import re
from collections.abc import Iterator
from textwrap import dedent
from typing import ClassVar

import tree_sitter_swift
from tree_sitter import Node

from memex_v1.code.language import ANY, Captures, Language, Parameter
from memex_v1.code.nodes import compact, has_child, select, text_of
from memex_v1.code.outline import SELF, SUPER, UNKNOWN, Chain, module

_ACCESS = ("private", "fileprivate", "internal", "package", "public", "open")
_PARTS = {
    **dict.fromkeys(("init", "deinit", "subscript"), "name"),
    **dict.fromkeys(("async", "throws", "throws_clause", "?"), "trait"),
    **dict.fromkeys(("function_body", "computed_property"), "body"),
    "parameter": "parameters",
}
_PARTS_AFTER = {"func": "name", "->": "type"}
_BUILTIN_MEMBERS = """
    append cancel compactMap contains count data decode description encode filter first flatMap
    forEach hash id index init insert isEmpty joined key keys last map max min name none rawValue
    reduce remove removeAll resume some sorted split success failure update value values write
"""


class Swift(Language):
    grammar = staticmethod(tree_sitter_swift.language)
    scaffolding = r"(?m)^[ \t]*#(?:if|else|elseif|endif|error|warning)\b.*"
    constructors = ("init",)
    names = frozenset({"simple_identifier", "type_identifier", "user_type"})
    members: ClassVar = {"navigation_expression": ("target", "suffix")}
    calls: ClassVar = {"call_expression": 0, "constructor_expression": "constructed_type"}
    through: ClassVar = {
        "try_expression": "expr",
        "await_expression": "expr",
        "postfix_expression": "target",
        "as_expression": -1,
        "optional_type": 0,
        "opaque_type": 0,
        "existential_type": 0,
    }
    selves = frozenset({"self", "Self"})
    implicit_self = True
    builtin_members = frozenset(_BUILTIN_MEMBERS.split())
    synonyms: ClassVar = {"var": "property"}

    def prepare(self, text: str) -> str:
        """Replace the empty tuple as an argument, which the grammar cannot read."""
        return re.sub(r"(?:(?<=\w\()|(?<=: ))\(\)(?=[,)])", "Void()", text)

    def refine(self, captures: Captures) -> Captures:
        """Find a function's parts. Parameters have no list node, so the first stands for all."""
        if captures.keys() == {"function"}:
            function = captures["function"][0]
            children = [child for child in function.children if not child.is_extra]
            for before, child in zip([function, *children], children, strict=False):
                if part := _PARTS_AFTER.get(before.type) or _PARTS.get(child.type):
                    captures.setdefault(part, []).append(child)
        return captures

    def chain(self, node: Node | None) -> Chain:
        if node is None:
            return (UNKNOWN,)
        if node.type == "user_type":
            first, *rest = re.findall(r"\w+", text_of(node).partition("<")[0]) or [UNKNOWN]
            return SELF if first in self.selves else first, *rest
        if node.type == "simple_identifier" and (dot := node.prev_sibling) and dot.type == ".":
            return UNKNOWN, text_of(node)  # `.red`, whose type is inferred
        if node.type == "call_expression" and text_of(node).endswith("]"):
            return (UNKNOWN,)  # a subscript
        return (SUPER,) if node.type == "super_expression" else super().chain(node)

    def chain_word(self, member: Node) -> str:
        return super().chain_word(member).lstrip(". \n") or text_of(member)

    def parameters(self, node: Node) -> Iterator[Parameter]:
        """Name parameters by their labels, as callers do. The query binds the body's names."""
        listed = [c for c in (node.parent or node).children if c.type == "parameter"]
        found = map(_parameter, listed) if listed[:1] == [node] else ()
        return iter(sorted(found, key=lambda parameter: parameter.passing != "position"))

    def type_spelling(self, node: Node) -> frozenset[str]:
        written = compact(re.sub(r"\b(?:Swift|Foundation)\.|\b(?:any|some) ", "", text_of(node)))
        written = re.sub(r"^Array<(.+)>(?=\??$)", r"[\1]", written)
        if written == "Any":
            return frozenset({ANY})
        if match := re.fullmatch(r"(?:Sequence|Collection)<(.+)>", written):
            return frozenset({written, f"[{match[1]}]"})
        if (before := node.prev_sibling) and "inout" in text_of(before):
            written = f"inout {written}"
        return frozenset({written[:-1], "nil"} if node.type == "optional_type" else {written})

    def imports(self, node: Node) -> Iterator[tuple[str, Chain, Node]]:
        name = text_of(node.named_children[-1])
        yield f"import {name}", (module(name),), node

    def spelling(self, node: Node) -> str | None:
        match node.type:
            case "multi_line_string_literal":
                return dedent(text_of(node)[3:])
            case "directive":
                return "".join(text_of(node).partition("//")[0].split())
            case "visibility_modifier" | "modifiers" if text_of(node) == "internal":
                return ""
            case "integer_literal":
                return text_of(node).replace("_", "")
        return None

    def built_from_fields(self, definition: Node) -> bool:
        """Whether it is a struct that gets an initialiser by default."""
        kind, body = select(definition, "declaration_kind"), select(definition, "body")
        if kind is None or kind.type != "struct" or body is None:
            return False
        return not has_child(body, "init_declaration")

    def is_required(self, field: Node, definition: Node) -> bool:
        """Whether a property is a parameter of the initialiser that a struct gets by default."""
        if not self.built_from_fields(definition) or field.parent != select(definition, "body"):
            return False
        has_default = select(field, "value") or re.search(r"\bvar\b.*\?$", text_of(field))
        is_stored = field.type == "property_declaration" and "static" not in _modifiers(field)
        return is_stored and not has_default

    def grants(self, definition: Node) -> frozenset[str]:
        modifiers, body = _modifiers(definition), definition.parent
        holder = body.parent if body else None
        if holder and has_child(holder, "extension"):
            modifiers += _modifiers(holder)
        access = next((word for word in modifiers if word in _ACCESS), "internal")
        is_static = "static" in modifiers or "class" in modifiers
        levels = _ACCESS[: _ACCESS.index(access) + 1]
        return frozenset({*levels, "static" if is_static else "member"})


def _parameter(node: Node) -> Parameter:
    label, name = select(node, "external_name"), select(node, "name")
    declared, after = select(node, -1), node.next_sibling
    optional = node.children[-1].type == "..." or (after is not None and after.type == "=")
    if label and text_of(label) == "_":
        return Parameter(name, declared, optional)
    return Parameter(label or name, declared, optional, "keyword")


def _modifiers(definition: Node) -> list[str]:
    first = definition.children[0] if definition.children else definition
    return [text_of(child) for child in first.children] if first.type == "modifiers" else []
