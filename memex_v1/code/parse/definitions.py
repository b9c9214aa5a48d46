"""Find the symbols that a text defines."""

import re
from dataclasses import dataclass, field
from functools import cache
from sys import intern
from typing import Self

from tree_sitter import Node

from memex_v1.code.language import Captures, Language
from memex_v1.code.nodes import end_row, text_of
from memex_v1.code.outline import (
    HOLDERS,
    LITERAL,
    SELF,
    UNKNOWN,
    Chain,
    Kind,
    Span,
    Symbol,
    qualify,
)
from memex_v1.code.parse.syntax import match_definitions, match_with_calls
from memex_v1.code.parse.trees import parse

_KINDS = {kind.name.lower(): kind for kind in Kind} | {"attribute": Kind.FIELD}
_ROLES = (*_KINDS, "export", "extension", "amendment", "scope")
IMPORTING = ("import", "export")


@dataclass(slots=True)
class Definition:
    """One captured node. A symbol can have several, and `a = b = 1` defines several symbols."""

    node: Node
    role: str
    parts: Captures = field(default_factory=dict)
    extent: list[Node] = field(default_factory=list)  # with its decorators and the like
    names: list[str] = field(default_factory=list)  # none if it is local

    def part(self, name: str) -> Node | None:
        return nodes[0] if (nodes := self.parts.get(name)) else None


class ParsedText:
    """A syntax tree with its definitions. It is large, so it is made when needed and not kept."""

    def __init__(self, language: Language, root: Node, with_calls: bool = False) -> None:
        self.language, self.root = language, root
        self.calls: list[Captures] = []  # and what tells local names
        if with_calls:
            matches, self.calls = match_with_calls(language, self.root)
        else:
            matches = match_definitions(language, self.root)
        self.definitions = _merge_matches(matches)
        self.symbols: dict[str, Symbol] = {}
        self._name_definitions()
        self._name_held_members()

    @classmethod
    def of(cls, language: Language, text: str, with_calls: bool = False) -> Self:
        return cls(language, parse(language, text), with_calls)

    def _name_definitions(self) -> None:
        around: list[Definition] = []
        attributes = []
        for definition in self.definitions:
            while around and around[-1].node.end_byte <= definition.node.start_byte:
                around.pop()
            outer = around[-1] if around else None
            if definition.role == "attribute":
                if outer and outer.role == "function" and outer.names:
                    attributes.append((definition, outer))
                continue
            if definition.role == "amendment":
                if outer is None:
                    self._amend(definition)
                continue
            if outer is None:
                self._define(definition, "")
            elif outer.names and outer.role in ("class", "namespace", "extension", "key"):
                self._define(definition, outer.names[0], member=outer.role != "namespace")
            if definition.role not in IMPORTING:
                around.append(definition)
        # An attribute is defined by the constructor, or else by the first method that sets it.
        attributes.sort(key=lambda pair: not self._is_constructor(pair[1]))
        constructors = list(filter(self._is_constructor, self.definitions)) if attributes else []
        for definition, method in attributes:
            self._define_attribute(definition, method, constructors)

    def _name_held_members(self) -> None:
        """Define the members that functions and values hold, such as the actions of a store."""
        named = (d for d in self.definitions if len(d.names) == 1 and d.role in _KINDS)
        holders = [d for d in named if self.symbols[d.names[0]].kind in HOLDERS]
        members: dict[int, Definition] = {}
        for holder in holders:
            for member in _merge_matches(list(self.language.held(holder.node, holder.parts))):
                self._define(member, holder.names[0], member=True)
                members[member.node.id] = member
                holders += [member] if member.names else []
        if members:
            others = (d for d in self.definitions if d.node.id not in members)
            self.definitions = sorted([*others, *members.values()], key=_place)

    def _is_constructor(self, method: Definition) -> bool:
        is_method = method.role == "function" and bool(method.names)
        return is_method and self.symbols[method.names[0]].leaf in self.language.constructors

    def _runs_on_construction(self, method: Symbol, constructors: list[Definition]) -> bool:
        """Whether `method` is a constructor, or one of its class calls it."""
        if method.leaf in self.language.constructors:
            return True
        own = (d for d in constructors if self.symbols[d.names[0]].parent == method.parent)
        name = re.compile(rf"(?<!\w){re.escape(method.leaf)}(?!\w)")
        return any(name.search(text_of(constructor.node)) for constructor in own)

    def _amend(self, definition: Definition) -> None:
        symbol = self.symbols.get(text_of(definition.parts["name"][0]))
        if symbol and symbol.kind is Kind.VARIABLE:
            definition.extent, definition.names = self._extent(definition.node), [symbol.name]
            symbol.spans += (_span(definition),)

    def _define(self, definition: Definition, parent: str, member: bool = False) -> None:
        language = self.language
        if definition.role in IMPORTING:
            for name, target, node in language.imports(definition.node):
                spans = (Span(node.start_point.row, end_row(node), end_row(node)),)
                symbol = Symbol(qualify(parent, name), parent, Kind.IMPORT, spans, target)
                self._add(definition, symbol)
            return
        leaves = [intern(language.chain_word(node)) for node in definition.parts.get("name", ())]
        if definition.role == "extension":
            definition.names = [qualify(parent, leaf) for leaf in leaves]
        if definition.role not in _KINDS:
            return
        if owner := definition.part("owner"):
            parent, member = qualify(parent, language.chain(owner)[-1]), True
        kind = _KINDS[definition.role]
        kind = Kind.FIELD if member and kind is Kind.VARIABLE else kind
        definition.extent = self._extent(definition.node)
        for leaf in dict.fromkeys(leaves):
            symbol = Symbol(qualify(parent, leaf), parent, kind, (_span(definition),))
            symbol.type = self._type(definition)
            given = language.given(definition.node, definition.parts, leaf)
            symbol.given = tuple(chain for chain in given if chain[0] not in (UNKNOWN, LITERAL))
            if bases := definition.parts.get("base"):
                symbol.bases = tuple(map(language.chain, bases))
            if "parameters" in definition.parts:
                symbol.parameter_types = tuple(self._parameter_types(definition).values())
            self._add(definition, symbol)

    def _define_attribute(
        self, definition: Definition, method: Definition, constructors: list[Definition]
    ) -> None:
        parent, name = self.symbols[method.names[0]].parent, definition.part("name")
        if not parent or name is None or qualify(parent, text_of(name)) in self.symbols:
            return
        self._define(definition, parent)
        symbol = self.symbols[definition.names[0]]
        symbol.late = not self._runs_on_construction(self.symbols[method.names[0]], constructors)
        if symbol.type and symbol.type[0] != SELF and not definition.part("type"):
            given = self._parameter_types(method, untyped=True).get(symbol.type[0])
            symbol.type = (*given, *symbol.type[1:]) if given else symbol.type

    def _add(self, definition: Definition, symbol: Symbol) -> None:
        first = self.symbols.setdefault(symbol.name, symbol)
        if (first.kind is Kind.IMPORT) != (symbol.kind is Kind.IMPORT):
            return  # `try: import x` with a stand-in below, or the reverse: the first one counts
        definition.names.append(symbol.name)
        if first is not symbol and first.kind is not Kind.IMPORT:
            first.spans += symbol.spans
            first.type = first.type or symbol.type
            first.bases += symbol.bases
            first.parameter_types += symbol.parameter_types

    def _extent(self, node: Node) -> list[Node]:
        while (parent := node.parent) and parent.type in self.language.wrappers:
            if sum(child.type == node.type for child in parent.named_children) > 1:
                break  # one of several in a declaration
            node = parent
        extent = [node]
        while self.language.prefixes and (before := node.prev_named_sibling):
            if before.type in self.language.prefixes:
                extent.insert(0, before)
            elif not before.is_extra:
                break
            node = before
        return extent

    def _type(self, definition: Definition) -> Chain:
        chain = self.language.chain(definition.part("type") or definition.part("value"))
        return () if chain == (UNKNOWN,) else chain

    def _parameter_types(self, definition: Definition, untyped: bool = False) -> dict[str, Chain]:
        if (node := definition.part("parameters")) is None:
            return {}
        return {
            text_of(parameter.pattern): self.language.chain(parameter.type)
            for parameter in self.language.parameters(node)
            if parameter.pattern and (parameter.type or untyped)
        }


def _merge_matches(matches: list[Captures]) -> list[Definition]:
    """Add up the patterns that captured each node; outer nodes come first."""
    found: dict[int, Definition] = {}
    for captures in matches:
        role = _role_among(*captures)
        if role is None:
            continue
        node = captures.pop(role)[0]
        definition = found.get(node.id)
        if definition is None:
            found[node.id] = Definition(node, role, captures)
            continue
        definition.role = min(definition.role, role, key=_ROLES.index)
        for name, nodes in captures.items():
            known = definition.parts.setdefault(name, [])
            known += [node for node in nodes if node not in known]
    return sorted(found.values(), key=_place)


def _place(definition: Definition) -> tuple[int, int, bool]:
    return definition.node.start_byte, -definition.node.end_byte, definition.role != "export"


@cache
def _role_among(*captured: str) -> str | None:
    return next((role for role in _ROLES if role in captured), None)


def _span(definition: Definition) -> Span:
    start, end = definition.extent[0].start_point.row, end_row(definition.extent[-1])
    body = definition.part("body")
    if body is None and definition.role == "function":
        return Span(start, end, end)
    header = [
        node.end_point.row
        for part in ("name", "parameters", "type", "base")
        for node in definition.parts.get(part, ())
        if body is None or node.start_byte < body.start_byte
    ]
    return Span(start, min(max(header, default=start) + 1, end), end)
