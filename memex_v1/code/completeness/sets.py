"""Find the sets that a file defines: interfaces' required members, and the cases of enums."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from tree_sitter import Node

from memex_v1.code.lines import Rows, span
from memex_v1.code.nodes import (
    code_children,
    end_row,
    has_child,
    parent_type,
    text_of,
    ungrouped,
)
from memex_v1.code.outline import Chain, Kind, Symbol
from memex_v1.code.parse.definitions import Definition, ParsedText
from memex_v1.code.source import Source
from memex_v1.util.cache import Cache

MAX_BYTES = 300_000  # of a file whose sets are read

_INTERFACES = frozenset({"interface", "interface_type", "trait", "protocol"})  # keywords, mostly
_CONSTANTS = "constant_declaration", "const_declaration", "field_declaration"
_CASES = frozenset(
    {"enum_constant", "enum_entry", "enum_member_declaration", "enum_case", "enum_variant"}
)
_UNIONS = "union_type", "binary_operator", "parenthesized_type", "parenthesized_expression", "type"
_LISTED = re.compile(r"(?:\w+\.)?(?:Literal|Union)\[|\[[^][]*\]\s*as\s+const$|(?:\w+\.)?enum\(\[")
_PYTHON_STUB = re.compile(r"\.\.\.|pass|raise NotImplementedError\b.*|[rR]?[\"'].*", re.S)
_DOTTED = re.compile(r"(?!\d)[\w$]+(?:\.[\w$]+)*")
_STRING = re.compile(r"\"([^\"\n]*)\"|'([^'\n]*)'")
_IOTA = re.compile(r"\biota\b")
_DERIVED = re.compile(
    r"keyof\s+typeof\s+([\w$.]+)|\w+\.infer<\s*typeof\s+([\w$.]+)\s*>"
    r"|\(?typeof\s+([\w$.]+)\)?\[(?:number|keyof\s+typeof\s+[\w$.]+)\]"
)
_TAG = re.compile(r":\s*[\w$]+\.([\w$]+)")


class SetKind(Enum):
    INTERFACE = auto()  # also a trait
    STRUCTURAL = auto()  # an interface that a class implements without naming it
    ABSTRACT_CLASS = auto()
    CASES = auto()  # of an enum, a union, a sealed class or a run of constants


class Member(NamedTuple):
    name: str  # a string's is in double quotes
    rows: Rows
    symbol: Symbol | None = None
    text: str = ""  # of a case's definition, if it has one to itself
    labels: frozenset[str] = frozenset()  # what else an arm of a match may call it
    is_type: bool = False  # it names a type of a union, whose definition has such labels


class MemberSet(NamedTuple):
    symbol: Symbol
    kind: SetKind
    members: dict[str, Member]

    @property
    def key(self) -> tuple[str, bool]:
        """Its name, and whether it is of cases: a sealed interface is both kinds of set."""
        return self.symbol.name, self.kind is SetKind.CASES


Sets = dict[tuple[str, bool], MemberSet]  # by `MemberSet.key`

_found: Cache[str, Sets] = Cache(200)


def member_sets(source: Source) -> Sets:
    known = _found.get(source.version)
    if known is None:
        tree = source.parsed(source.rows) if len(source.text) <= MAX_BYTES else None
        sets = [*_class_sets(tree), *_constant_runs(tree)] if tree else []
        known = _found.add(source.version, {each.key: each for each in sets})
    return known


def is_required(source: Source, member: Symbol) -> bool:
    """Whether a member has no default, so that each implementation of its class must have it."""
    owner = member_sets(source).get((member.parent, False))
    return owner is not None and member.leaf in owner.members


def set_named(type: str) -> Chain:
    """Return the name that gives a type all its cases, as `ROLES` in `(typeof ROLES)[number]`."""
    derived = _DERIVED.fullmatch(type)
    name = "".join(derived.groups("")) if derived else type
    return tuple(name.split(".")) if _DOTTED.fullmatch(name) else ()


def strings_in(text: str) -> list[str]:
    """List the string literals in some code, each in double quotes."""
    return [f'"{double or single}"' for double, single in _STRING.findall(text)]


def tags_in(text: str) -> frozenset[str]:
    """Return the strings and enum cases in a type, by which a match tells it from others."""
    return frozenset([*strings_in(text), *_TAG.findall(text)])


def is_interface(node: Node) -> bool:
    is_mixin = node.type == "trait_declaration"  # PHP's
    return not is_mixin and any(child.type in _INTERFACES for child in node.children)


def has_modifier(node: Node, word: str) -> bool:
    """Whether a keyword such as `abstract` stands before a definition's name."""
    modifiers = (c for c in node.children if "modifier" in c.type or not c.is_named)
    return any(word in text_of(modifier).split() for modifier in modifiers)


def _class_sets(tree: ParsedText) -> Iterator[MemberSet]:
    children: dict[str, list[tuple[Symbol, Definition]]] = {}
    subclasses: dict[str, list[Symbol]] = {}
    for definition in tree.definitions:
        for symbol in _symbols(tree, definition):
            children.setdefault(symbol.parent, []).append((symbol, definition))
            for base in symbol.bases:
                subclasses.setdefault(base[-1], []).append(symbol)
    for symbol, definition in (pair for pairs in children.values() for pair in pairs):
        if symbol.kind is Kind.FUNCTION or symbol.damaged:
            continue
        inner = children.get(symbol.name, [])
        cases = [_case(s, d) for s, d in inner if _is_case(symbol, definition, s, d)]
        cases = cases or _alternatives(definition)
        if has_modifier(definition.node, "sealed"):
            cases = _permitted(definition.node) or list(
                map(_member, subclasses.get(symbol.leaf, ()))
            )
        if cases:
            yield MemberSet(symbol, SetKind.CASES, {case.name: case for case in cases})
        if symbol.kind is Kind.CLASS:
            kind = _kind(tree, symbol, definition)
            defaults = {s.leaf for s, d in inner if not _lacks_default(tree, kind, s, d)}
            required = {s.leaf: _member(s) for s, _ in inner if s.leaf not in defaults}
            yield MemberSet(symbol, kind, required)


def _symbols(tree: ParsedText, definition: Definition) -> list[Symbol]:
    if definition.role in ("extension", "import", "export"):
        return []
    return [tree.symbols[name] for name in definition.names]


def _member(symbol: Symbol) -> Member:
    return Member(symbol.leaf, symbol.signature, symbol)


def _case(symbol: Symbol, definition: Definition) -> Member:
    """Make a member of an enum's case, which an arm may also give by its string."""
    text = text_of(definition.node) if len(definition.names) == 1 else ""
    return _member(symbol)._replace(text=text, labels=frozenset(strings_in(text)[:1]))


def _kind(tree: ParsedText, symbol: Symbol, definition: Definition) -> SetKind:
    node = definition.node
    if any(base[-1] == "Protocol" for base in symbol.bases) and tree.language.name == "python":
        return SetKind.STRUCTURAL
    if is_interface(node) or node.type == "type_alias_declaration":
        return SetKind.STRUCTURAL if tree.language.name == "go" else SetKind.INTERFACE
    return SetKind.ABSTRACT_CLASS


def _lacks_default(tree: ParsedText, kind: SetKind, member: Symbol, definition: Definition) -> bool:
    node, body = definition.node, definition.part("body")
    if member.kind is Kind.CLASS or has_child(node, "?") or has_modifier(node, "optional"):
        return False
    if tree.language.name == "python":
        decorators = (c for c in definition.extent[0].children if c.type == "decorator")
        if any("abstract" in text_of(decorator) for decorator in decorators):
            return True
        if kind is not SetKind.STRUCTURAL or definition.role == "attribute":
            return False
        if body:
            return all(_PYTHON_STUB.fullmatch(text_of(each)) for each in code_children(body))
    elif kind is SetKind.ABSTRACT_CLASS:
        value = node.child_by_field_name("default_value")
        is_pure_virtual = member.kind is Kind.FUNCTION and value and text_of(value) == "0"
        return bool(is_pure_virtual) or has_modifier(node, "abstract")
    accessors = node.child_by_field_name("accessors")
    if accessors and any(each.child_by_field_name("body") for each in accessors.children):
        return False
    has_value = body or has_child(node, "=") or has_child(node, "arrow_expression_clause")
    return not has_value and node.type not in _CONSTANTS


def _is_case(owner: Symbol, outer: Definition, symbol: Symbol, inner: Definition) -> bool:
    if inner.node.type in _CASES or parent_type(inner.node) == "enum_body":
        return True
    if symbol.kind is not Kind.FIELD or inner.role == "attribute" or symbol.leaf.startswith("_"):
        return False
    if inner.node.type == "assignment":
        is_enum = any(base[-1].endswith(("Enum", "Choices")) for base in owner.bases)
        return is_enum and inner.part("value") is not None
    value = outer.node.child_by_field_name("value")
    return inner.node.type == "pair" and value is not None and has_child(value, "const")


def _alternatives(definition: Definition) -> list[Member]:
    """List the members of `A | B`, `Literal["a", "b"]`, `Union[A, B]` or `["a", "b"] as const`."""
    node = definition.node
    value = definition.part("value") or node.child_by_field_name("right")
    if value is None:
        return []
    parts = ungrouped(value, _is_union)
    if len(parts) < 2 and not _LISTED.match(text_of(value)):
        return []
    return [member for part in parts for member in _members_of(part)]


def _is_union(node: Node) -> bool:
    return node.type in _UNIONS and (node.type != "binary_operator" or has_child(node, "|"))


def _members_of(part: Node) -> Iterator[Member]:
    text, rows = text_of(part), span(part.start_point.row, end_row(part))
    if listed := _LISTED.match(text):
        strings = strings_in(text)
        for name in strings or _DOTTED.findall(text[listed.end() :]):
            yield Member(name.rpartition(".")[2] if not strings else name, rows)
    elif _STRING.fullmatch(text):
        yield Member(strings_in(text)[0], rows)
    elif named := _DOTTED.match(text):
        if named[0] not in ("None", "null", "undefined"):
            yield Member(named[0].rpartition(".")[2], rows, is_type=True)
    elif tags := strings_in(text) or _TAG.findall(text):
        yield Member(tags[0], rows, text=text, labels=tags_in(text))


def _permitted(node: Node) -> list[Member]:
    permits = node.child_by_field_name("permits")
    types = code_children(code_children(permits)[0]) if permits else []
    return [member._replace(is_type=False) for each in types for member in _members_of(each)]


def _constant_runs(tree: ParsedText) -> Iterator[MemberSet]:
    """Yield Go's constants of one type or `iota`, and the constants of C's enums."""
    runs: dict[str, list[Symbol]] = {}
    owners = dict(_enum_bodies(tree))  # by block: the symbol that its last constant belongs to
    for definition in tree.definitions:
        node, symbols = definition.node, _symbols(tree, definition)
        if node.type in ("const_spec", "enumerator") and symbols and node.parent:
            declared = node.child_by_field_name("type")
            if declared and text_of(declared) in tree.symbols:
                owners[node.parent.id] = text_of(declared)
            elif node.type == "enumerator" or _IOTA.search(text_of(node)):
                owners.setdefault(node.parent.id, symbols[0].name)
            if node.parent.id in owners:
                runs.setdefault(owners[node.parent.id], []).extend(symbols)
    for owner, symbols in runs.items():
        yield MemberSet(tree.symbols[owner], SetKind.CASES, _by_name(symbols))


def _enum_bodies(tree: ParsedText) -> Iterator[tuple[int, str]]:
    """Yield the id of the body of each enum of C, with the name that it or a `typedef` gives it."""
    for definition in tree.definitions:
        if definition.role == "class" and definition.names:
            for holder in filter(None, (definition.node, definition.node.parent)):
                enum = holder.child_by_field_name("type") or holder
                if enum.type == "enum_specifier":
                    yield enum.children[-1].id, definition.names[0]


def _by_name(symbols: Sequence[Symbol]) -> dict[str, Member]:
    return {symbol.leaf: _member(symbol) for symbol in symbols if symbol.leaf != "_"}
