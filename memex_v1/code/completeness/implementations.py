"""Find the code in a file that may implement an interface: classes, `impl` blocks and literals."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from memex_v1.code.completeness.matches import declared_type
from memex_v1.code.completeness.sets import has_modifier, is_interface
from memex_v1.code.nodes import code_children, has_child, text_of
from memex_v1.code.outline import Chain
from memex_v1.code.parse.definitions import Definition, ParsedText

_BODIES = "class_body", "declaration_list", "enum_class_body"
_NAMELESS = "object_creation_expression", "object_literal", "anonymous_class", "class"
_BASE_LISTS = "delegation_specifiers", "class_interface_clause", "base_clause", "class_heritage"
_PLAIN_TYPE = re.compile(r"([\w$.]+)(?:<.*>)?", re.S)
_ASSERTION = re.compile(r"_\s+([\w.]+)(?:\[.*\])?\s*=\s*(?:\(\*|&|new\()?(\w+)")
_BASE = re.compile(r"[\w$]+(?:(?:\.|::|\\)[\w$]+)*")
_PYTHON_ABSTRACT = re.compile(
    r"[(,]\s*(?:\w+\.|metaclass\s*=\s*(?:abc\.)?)?(?:ABC|ABCMeta|Protocol)\b"
)


class Implementation(NamedTuple):
    node: Node
    name: str  # of its class, if that has one, and members may stand elsewhere too
    bases: list[Chain]
    members: frozenset[str] = frozenset()  # those that no lookup of `name` would find


def find_implementations(tree: ParsedText, nodes: list[Node]) -> Iterator[Implementation]:
    """Yield those among `nodes` that are not abstract, and hand no members on to another value."""
    definitions = {definition.node.id: definition for definition in tree.definitions}
    listed = set()  # each method of Go stands for its type
    for node in nodes:
        found = _read(tree, node, definitions.get(node.id))
        if found is None or _is_open(tree.language.name, node):
            continue
        if found.bases or (found.name and found.name not in listed):
            listed.add(found.name)
            yield found


def _read(tree: ParsedText, node: Node, definition: Definition | None) -> Implementation | None:
    name = definition.names[0] if definition and definition.names else ""
    body = next((child for child in node.children if child.type in _BODIES), None)
    if node.type == "object":
        declared = _PLAIN_TYPE.fullmatch(declared_type(node))
        return declared and Implementation(node, "", _chains(declared[1]), member_names(node))
    if node.type == "impl_item":
        trait = node.child_by_field_name("trait")
        bases = [tree.language.chain(trait)]
        return Implementation(node, "", bases, member_names(body)) if trait and body else None
    if node.type == "var_spec" and (asserted := _ASSERTION.match(text_of(node))):
        return Implementation(node, asserted[2], _chains(asserted[1]))
    if definition and tree.language.name == "go" and definition.part("owner"):
        return Implementation(node, name.rpartition(".")[0], [])
    if definition and definition.role == "extension":
        conformed = (child for child in node.children if child.type == "inheritance_specifier")
        bases = [chain for each in conformed for chain in _chains(text_of(each))]
        return Implementation(node, name, bases, member_names(body)) if bases else None
    if definition and definition.role == "class" and node.type != "variable_declarator":
        bases = list(map(tree.language.chain, definition.parts.get("base", ())))
        return Implementation(node, name, bases, member_names(definition.part("body") or body))
    if node.type in _NAMELESS and body:
        clauses = [child for child in node.children if child.type in _BASE_LISTS]
        named = [*clauses, node.child_by_field_name("type")]
        bases = [chain for each in named if each for chain in _chains(text_of(each))]
        return Implementation(node, "", bases, member_names(body))
    return None


def _chains(text: str) -> list[Chain]:
    """List the types that a clause names, up to its first arguments."""
    names = _BASE.findall(re.split(r"[<(]", text, maxsplit=1)[0])
    return [tuple(re.findall(r"[\w$]+", n)) for n in names if n not in ("implements", "extends")]


def member_names(body: Node | None) -> frozenset[str]:
    """Return the names of a body's members, and perhaps other words of their headers."""
    names: list[str] = []
    for member in code_children(body) if body else ():
        member = member.child_by_field_name("definition") or member
        name = member.child_by_field_name("name") or member.child_by_field_name("key")
        header = text_of(name) if name else re.split(r"[{=]", text_of(member), maxsplit=1)[0]
        names += re.findall(r"[\w$]+", header)
    return frozenset(names)


def _is_open(language: str, node: Node) -> bool:
    """Whether it need not have every member, or gets some in a way that cannot be followed."""
    if is_interface(node) or has_modifier(node, "abstract"):
        return True
    if language != "csharp" and has_modifier(node, "sealed"):
        return True
    if node.type in ("type_alias_declaration", "trait_declaration"):
        return True
    if node.type == "class_definition":
        bases, text = node.child_by_field_name("superclasses"), text_of(node)
        is_marked = bases is not None and _PYTHON_ABSTRACT.search(text_of(bases))
        return bool(is_marked) or "@abstractmethod" in text or "def __getattr__" in text
    if node.type == "object":
        return has_child(node, "spread_element")
    return any(_forwards(each) for child in node.children for each in child.children)


def _forwards(node: Node) -> bool:
    if node.type == "delegation_specifier":
        return has_child(node, "explicit_delegation")
    return node.type == "macro_invocation" or has_child(node, "macro_invocation")
