"""PHP. A property is named without its `$`, so it is one symbol with a method of the same name."""

import posixpath
import re
from collections.abc import Iterator
from textwrap import dedent
from typing import ClassVar

import tree_sitter_php
from tree_sitter import Node

from memex_v1.code.language import Files, Language, ModuleFiles, Parameter
from memex_v1.code.nodes import code_children, has_child, parent_type, select, text_of
from memex_v1.code.outline import UNKNOWN, Chain, module
from memex_v1.code.parse.shapes import spell

_ACCESS = ("private", "protected", "public")
_NAMESPACE = re.compile(r"^(?:<\?php\s+)?namespace\s+([\w\\]+)", re.MULTILINE)
# Calls that have their receiver and their method as children of their own.
_RECEIVERS = {
    "member_call_expression": "object",
    "nullsafe_member_call_expression": "object",
    "scoped_call_expression": "scope",
}
_BUILTIN_MEMBERS = """
    add all close count current execute fetch filter first format get getCode getMessage getName
    getValue has id key map name next prepare query read set toArray value write
"""


class Php(Language):
    grammar = staticmethod(tree_sitter_php.language_php)
    preamble = "<?php\n"
    constructors = ("__construct",)
    packages = True
    names = frozenset({"name", "variable_name", "qualified_name"})
    members: ClassVar = {
        "member_access_expression": ("object", "name"),
        "nullsafe_member_access_expression": ("object", "name"),
        "scoped_property_access_expression": ("scope", "name"),
        "class_constant_access_expression": (0, 1),
    }
    calls: ClassVar = {
        "function_call_expression": "function",
        "object_creation_expression": 0,
        **dict.fromkeys(_RECEIVERS, "name"),
    }
    through: ClassVar = {
        "parenthesized_expression": 0,
        "clone_expression": 0,
        "named_type": 0,
        "optional_type": 0,
        "type_list": 0,
    }
    patterns = frozenset({"list_literal", "pair", "by_ref"})
    selves = frozenset({"$this", "self", "static"})
    supers = frozenset({"parent"})
    builtin_members = frozenset(_BUILTIN_MEMBERS.split())
    subtypes: ClassVar = {"iterable": "array Traversable Iterator Generator", "callable": "Closure"}
    punctuation = frozenset({",", "(", ")", "[", "]", "array", "list", "var"})
    synonyms: ClassVar = {"<>": "!="}

    def chain(self, node: Node | None) -> Chain:
        if node is None:
            return (UNKNOWN,)
        if node.type == "qualified_name":
            return _named(text_of(node))
        if node.type == "union_type":
            kinds = [child for child in node.named_children if child.type == "named_type"]
            return self.chain(kinds[0] if len(kinds) == 1 else None)
        call = node.parent if node.type == "name" else None
        if call and call.type in _RECEIVERS and select(call, "name") == node:
            return *self.chain(select(call, _RECEIVERS[call.type])), text_of(node)
        return super().chain(node)

    def chain_word(self, member: Node) -> str:
        is_static = parent_type(member) == "scoped_property_access_expression"
        return text_of(member).removeprefix("$" if is_static else "")

    def parameters(self, node: Node) -> Iterator[Parameter]:
        for child in node.named_children:
            name, declared = select(child, "name"), select(child, "type")
            if child.type == "variadic_parameter":
                yield Parameter(name, declared, True, "rest")
            elif name:
                yield Parameter(name, declared, bool(select(child, "default_value")), "either")

    def traits(self, definition: Node) -> Iterator[str]:
        listed = select(definition, "parameters")
        for index, parameter in enumerate(code_children(listed) if listed else ()):
            if has_child(parameter, "reference_modifier"):
                yield f"reference {index}"

    def type_spelling(self, node: Node) -> frozenset[str]:
        written = text_of(node).replace("?", "null|")
        kinds = {re.sub(r"\s|[\w\\]*\\", "", kind) for kind in written.split("|")}
        return frozenset(() if "mixed" in kinds else kinds)

    def imports(self, node: Node) -> Iterator[tuple[str, Chain, Node]]:
        group = select(node, "body")
        prefix = f"{text_of(node.named_children[0])}\\" if group else ""
        for clause in (group or node).named_children:
            if clause.type == "namespace_use_clause" and (named := select(clause, 0)):
                target = _named("\\" + (prefix + text_of(named)).lstrip("\\"))
                alias = select(clause, "alias")
                yield text_of(alias) if alias else target[-1], target, clause

    def spelling(self, node: Node) -> str | None:
        match node.type:
            case "string" | "encapsed_string":
                return f"'{''.join(map(self._piece, node.named_children))}'"
            case "heredoc_body" | "nowdoc_body":
                return dedent(text_of(node))
            case "boolean" | "null" | "primitive_type" | "cast_type" | "float" | "integer":
                return text_of(node).lower()
            case "visibility_modifier" if text_of(node) == "public":
                return ""
            case "var_modifier":
                return ""
            case "arguments" if not select(node, 0):
                return ""  # `new Cart` is `new Cart()`, and any other call has its own node
        return None

    def _piece(self, part: Node) -> str:
        """Spell part of a string the same in either kind of quotes."""
        text = text_of(part)
        if part.type == "escape_sequence":
            return text[1] if text[1] in "'\"$\\" else f"\0{text}"
        return text if part.type == "string_content" else f"\0{spell(self, part)}\0"

    def grants(self, definition: Node) -> frozenset[str]:
        written = (text_of(c) for c in definition.children if c.type == "visibility_modifier")
        access = next((word for word in map(str.lower, written) if word in _ACCESS), "public")
        return frozenset(_ACCESS[: _ACCESS.index(access) + 1])

    def locate(self, specifier: str, origin: str, files: Files) -> ModuleFiles:
        """Find the files that may define a name: by PSR-4, and others of its namespace."""
        space, _, name = specifier.rpartition("\\")
        own = _namespace(origin, files)
        way = posixpath.relpath(f"/{space}".replace("\\", "/"), f"/{own}".replace("\\", "/"))
        is_relative = not specifier.startswith("\\")
        folder = posixpath.join(origin, "..", space.replace("\\", "/") if is_relative else way)
        usual = posixpath.normpath(f"{folder}/{name}.php")
        paths = [usual] if not usual.startswith("..") and files.exists(usual) else []
        paths += (path for path in files.changed(name) if path.endswith(".php"))
        found = {path: f"\\{_namespace(path, files)}" for path in paths}
        if is_relative:
            return ModuleFiles(tuple(path for path in found if found[path].endswith(f"\\{space}")))
        return ModuleFiles(tuple(path for path in found if found[path] == (space or "\\")))

    def neighbours(self, name: str, origin: str, files: Files) -> Iterator[str]:
        """Find where a bare name may be defined: in the file's own namespace, or else globally."""
        if not name.startswith("$"):
            for space in dict.fromkeys([_namespace(origin, files), ""]):
                specifier = f"\\{space}\\{name}".replace("\\\\", "\\")
                yield from self.locate(specifier, origin, files).paths

    def extenders(self, name: str, origin: str, files: Files) -> tuple[str, ...]:
        return ()


def _named(qualified: str) -> Chain:
    return module(qualified), qualified.rpartition("\\")[2]


def _namespace(path: str, files: Files) -> str:
    return match[1] if (match := _NAMESPACE.search(files.text(path))) else ""
