"""Reduce a symbol to its shape, which has nothing cosmetic, so that versions can be compared.

The spelling of a node is its type around the spellings of its children. Nesting is spelled out,
which tells a statement that was dedented out of a block, and which makes brackets and commas
redundant: they are dropped, along with comments, and so formatters leave a spelling as it is.
"""

import re
from collections.abc import Collection
from hashlib import blake2b
from typing import NamedTuple

from tree_sitter import Node

from memex_v1.code.language import ANY, Language, Slot, Type
from memex_v1.code.nodes import text_of
from memex_v1.code.outline import HOLDERS, Kind, Symbol, stands_alone
from memex_v1.code.parse.definitions import Definition, ParsedText
from memex_v1.code.parse.generics import Generics, generics_of
from memex_v1.code.parse.modifiers import Modifiers, modifiers_of

_NAMED = re.compile(r"(\w+)((?:[<\[].*)?)")
_PATH_OR_SPACE = re.compile(r"\w+(?:::|\.)|\s")


class Interface(NamedTuple):
    slots: tuple[Slot, ...]
    type: Type
    traits: frozenset[str]
    grants: frozenset[str]  # bases too: a use can rest on one, and a new one breaks nothing
    type_parameters: int = 0  # those without a default
    bounds: frozenset[tuple[str, str]] = frozenset()  # what each type must be: ("$0", "Clone")
    modifiers: Modifiers = Modifiers()


class Shape(NamedTuple):
    digest: bytes
    interfaces: tuple[Interface, ...]  # one for each overload


def spell(language: Language, root: Node, without: Collection[int] = ()) -> str:
    words: list[str] = []
    stack: list[Node | None] = [root]
    while stack:
        node = stack.pop()
        if node is None:
            words.append(")")
            continue
        kind = node.type
        if not node.is_named:
            if kind not in language.punctuation and not node.is_missing:
                words.append(language.synonyms.get(kind, kind))
        elif node.id in without:
            continue
        elif (spelled := language.spelling(node)) is not None:
            words += [spelled] if spelled else []
        elif node.is_extra and not node.is_error:
            continue
        elif kind in language.verbatim or not node.child_count:
            words += [text] if (text := text_of(node)) else []
        else:
            if kind not in language.transparent:
                words.append(f"{language.synonyms.get(kind, kind)}(")
                stack.append(None)
            stack += node.children[::-1]
    return " ".join(words)


def top_level_shape(tree: ParsedText, markup: str = "") -> Shape:
    """Return the shape of the statements that belong to no symbol, and of the markup around."""
    named = {n.id for d in tree.definitions if d.names for n in (d.node, *d.extent)}
    return plain_shape(spell(tree.language, tree.root, named) + markup)


def plain_shape(spelling: str) -> Shape:
    return Shape(_digest([spelling]), ())


def find_shapes(tree: ParsedText, names: Collection[str]) -> dict[str, Shape]:
    definitions: dict[str, list[Definition]] = {}
    members: dict[str, list[tuple[Symbol, Definition]]] = {}
    for definition in tree.definitions:
        for name in definition.names:
            definitions.setdefault(name, []).append(definition)
            if symbol := tree.symbols.get(name):
                members.setdefault(symbol.parent, []).append((symbol, definition))
    return {
        name: _shape(tree.language, tree.symbols[name], definitions[name], members.get(name, []))
        for name in names
        if name in tree.symbols
    }


def _shape(
    language: Language,
    symbol: Symbol,
    definitions: list[Definition],
    members: list[tuple[Symbol, Definition]],
) -> Shape:
    if symbol.kind is Kind.IMPORT:
        return Shape(_digest(list(symbol.type)), ())
    amendments = [d for d in definitions if d.role == "amendment"]
    definitions = [d for d in definitions if d.role not in ("extension", "amendment")]
    members = [] if symbol.kind in HOLDERS else members  # they are spelled as a part of it
    inner = {node.id for _, member in members for node in (member.node, *member.extent)}
    fields = [
        (member, definition)
        for member, definition in members
        if not stands_alone(member, symbol) and definition.role not in ("attribute", "function")
    ]
    ordered = language.fields_in_order(definitions[0].node)
    if not language.order_matters(definitions[0].node):
        fields.sort(key=lambda pair: pair[0].name)
    parts = sorted(spell_all(language, definition.extent, inner) for definition in definitions)
    parts += (spell_all(language, definition.extent) for _, definition in fields)
    parts += (spell_all(language, amendment.extent) for amendment in amendments)
    parts += sorted(grant for d in definitions for grant in language.grants(d.node))
    slots = tuple(
        Slot(
            member.leaf,
            _type(language, definition.part("type")),
            optional=not language.is_required(definition.node, definitions[0].node),
            passing="either" if ordered else "keyword",
        )
        for member, definition in fields
        if "private" not in definition.parts
    )
    interfaces = (_interface(language, d, slots) for d in offered(language, definitions))
    return Shape(_digest(parts), tuple(interfaces))


def offered(language: Language, definitions: list[Definition]) -> list[Definition]:
    """Return those of a symbol's definitions that its users see."""
    own = [d for d in definitions if d.role not in ("extension", "amendment")]
    return [d for d in own if d.node.type in language.overloads] or own


def spell_all(language: Language, nodes: list[Node], without: Collection[int] = ()) -> str:
    return " ".join(filter(None, (spell(language, node, without) for node in nodes)))


def _interface(language: Language, definition: Definition, slots: tuple[Slot, ...]) -> Interface:
    def spellings(*parts: str) -> frozenset[str]:
        nodes = (node for part in parts for node in definition.parts.get(part, ()))
        return frozenset(spell(language, node) for node in nodes)

    listed = definition.part("parameters")
    generics = generics_of([*definition.extent, definition.node, *_holder(listed)])
    if listed:
        slots = tuple(
            Slot(text_of(name) if name else "", _taken(language, kind, generics), optional, passing)
            for name, kind, optional, passing in language.parameters(listed)
        )
    slots = tuple(slot._replace(type=generics.numbered_type(slot.type)) for slot in slots)
    declared = generics.numbered_type(_type(language, definition.part("type")))
    traits = spellings("trait").union(language.traits(definition.node))
    grants = spellings("grant", "base").union(language.grants(definition.node))
    bounds = frozenset(
        (generics.numbered(subject), generics.numbered(_PATH_OR_SPACE.sub("", text_of(bound))))
        for subject, bound in generics.bounds
    )
    grants = frozenset(map(generics.numbered, grants))
    modifiers = modifiers_of(language, definition)
    return Interface(slots, declared, traits, grants, generics.required, bounds, modifiers)


def _holder(parameters: Node | None) -> list[Node]:
    return [parameters.parent] if parameters and parameters.parent else []


def _taken(language: Language, node: Node | None, generics: Generics) -> Type:
    """Return a parameter's type. If that is a type parameter, it takes what meets its bound."""
    declared = _type(language, node)
    name = text_of(node).lstrip(": ") if node else ""
    if name not in generics.names:
        return declared
    bounds = [bound for subject, bound in generics.bounds if subject == name]
    if len(bounds) == 1:
        return declared | _type(language, bounds[0])
    return declared if bounds or len(generics.names) > 1 else declared | {ANY}


def _type(language: Language, node: Node | None) -> Type:
    """Return a type's alternatives, which include its well-known subtypes."""
    if node is None:
        return frozenset()
    alternatives = language.type_spelling(node)
    if alternatives is None:
        return frozenset({spell(language, node)})
    named = (_NAMED.fullmatch(kind) for kind in alternatives if isinstance(kind, str))
    return alternatives | {
        name + match[2] for match in filter(None, named) for name in language.all_subtypes(match[1])
    }


def _digest(parts: list[str]) -> bytes:
    return blake2b("\n".join(parts).encode(errors="replace"), digest_size=8).digest()
