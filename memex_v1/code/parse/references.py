"""Find the names that a parsed text uses.

Local names are replaced by what they stand for, so that a reference can be resolved with nothing
but outlines: after `cart = Cart()`, `cart.total` is the chain ("Cart", "total").
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from tree_sitter import Node

from memex_v1.code.language import Captures
from memex_v1.code.lines import Rows, span
from memex_v1.code.nodes import end_row, select, text_of
from memex_v1.code.outline import (
    EACH,
    INJECTED,
    LITERAL,
    MODULE,
    STAR,
    TEXT,
    UNKNOWN,
    Chain,
    Reference,
)
from memex_v1.code.parse.definitions import IMPORTING, Definition, ParsedText
from memex_v1.code.parse.syntax import match_uses

_WORD = re.compile(r"[^\W\d][\w-]*")
_SPACE = re.compile(r"\s")
_ID = attrgetter("id")
_CALL_ROWS = 15  # a call's arguments belong to it, unless they are a long callback or table
_TEXT_LENGTH = 2_000
_CHAIN_LENGTH = 20


class _Binding(NamedTuple):
    since: int  # the byte from which it holds
    chain: Chain
    declared: int  # the byte at which `chain` is to be read
    imported: bool = False
    end: int = 0  # the byte at which its declaration ends, if it is not an import
    injected: bool = False  # it is a parameter that a fixture fills


@dataclass(slots=True)
class LocalScope:
    outer: LocalScope | None
    names: dict[str, list[_Binding]] = field(default_factory=dict)

    def bind(self, name: str, binding: _Binding) -> None:
        self.names.setdefault(name, []).append(binding)

    def find(self, name: str, at: int) -> tuple[_Binding, LocalScope] | None:
        scope: LocalScope | None = self
        while scope:
            if name in scope.names and (held := [b for b in scope.names[name] if b.since <= at]):
                return max(held), scope
            scope = scope.outer
        return None

    def expand(self, chain: Chain, at: int) -> Chain:
        """Replace a local name at the start of `chain` with what it stands for at the byte `at`."""
        scope = self
        for _ in range(_CHAIN_LENGTH):
            found = scope.find(chain[0], at)
            if found is None and chain[0] == LITERAL and EACH in chain:
                return (UNKNOWN, chain[-1])  # a built-in collection may hold anything
            if found is None:
                return chain if len(chain) <= _CHAIN_LENGTH else (UNKNOWN, chain[-1])
            binding, scope = found
            chain, at = (*binding.chain, *chain[1:]), binding.declared
        return (UNKNOWN, chain[-1])


def find_references(tree: ParsedText, rows: Rows) -> list[Reference]:
    """Find the references in `rows`, and perhaps more: only whole definitions are skipped."""
    walk = _walker(tree)
    walk.skipped.update(
        node.id
        for definition in tree.definitions
        if definition.names and definition.role in ("import", "variable", "field")
        for node in definition.extent or [definition.node]
        if not rows & span(node.start_point.row, end_row(node))
    )
    return walk.run()


def find_locals(tree: ParsedText) -> set[str]:
    """Find the names of all parameters, variables and inner functions."""
    walk = _walker(tree)
    walk.run()
    return {name for scope in walk.entered for name in scope.names}


def find_declarations(tree: ParsedText, rows: Rows) -> Rows:
    """Find where the local names that `rows` use are declared, with their values and bodies."""
    walk, declarations = _walker(tree), 0
    walk.run()
    for reference, scope, at in walk.uses:
        local = scope.find(reference.chain[0], at) if reference.rows & rows else None
        if local and local[0].end:
            first, last = (_row_at(tree, byte) for byte in (local[0].declared, local[0].end - 1))
            declarations |= span(first, last + 1)
    return declarations


def _is_list_of_props(call: Node) -> bool:
    """Whether a call is an element, and has no long callback or table among its attributes."""
    lengths = (end_row(part) - part.start_point.row for part in call.named_children)
    return call.type.startswith("jsx_") and all(length <= _CALL_ROWS for length in lengths)


def _row_at(tree: ParsedText, byte: int) -> int:
    return (tree.root.descendant_for_byte_range(byte, byte + 1) or tree.root).start_point.row


def _walker(tree: ParsedText) -> ReferenceWalker:
    return ReferenceWalker(tree, match_uses(tree.language, tree.root))


class ReferenceWalker:
    """Visits a tree in order, binding local names and noting uses. Nodes are known by their ids."""

    def __init__(self, tree: ParsedText, matches: list[Captures]) -> None:
        self.root, self.language = tree.root, tree.language
        self.captured: dict[str, set[int]] = defaultdict(set)  # only for the captures named here
        self.scopes = self.captured["scope"]
        self.skipped = self.captured["skip"]
        self.texts = self.captured["text"]
        self.implied = self.captured["implied"]
        self.parameters = self.captured["parameters"]
        self.hoisted = self.captured["local.hoisted"]
        self.qualifiers = self.captured["qualifier"]
        self.locals: dict[int, _Binding] = {}
        self.declared: dict[int, list[Node]] = {}  # the names of local functions, by function
        self.owners: dict[int, str] = {}  # the symbol that each node defines
        self.imports: dict[int, bool] = {}  # whether each is local
        self.callees: dict[int, Node] = {}  # with their calls
        self.unshadowed: set[int] = set()  # by their first bytes
        self.entered: list[LocalScope] = []
        self.uses: list[tuple[Reference, LocalScope, int]] = []
        self._note(matches)
        self._note_definitions(tree)

    def _note(self, matches: list[Captures]) -> None:
        for captures in matches:
            for part, nodes in captures.items():
                if part in self.captured:
                    self.captured[part].update(map(_ID, nodes))
                if part in ("local", "local.hoisted"):
                    self._note_locals(nodes, captures)
                elif part == "unshadowed":
                    self.unshadowed.update(node.start_byte for node in nodes)

    def _note_locals(self, nodes: list[Node], captures: Captures) -> None:
        each = captures.get("local.each")
        given = captures.get("local.type") or captures.get("local.value") or each
        for node in nodes:
            known = self.locals.get(node.id)
            since, chain = known[:2] if known else (node.end_byte, (UNKNOWN,))
            if given:
                since = max(since, given[0].end_byte)
                if chain == (UNKNOWN,) or "local.type" in captures:
                    chain = self.language.chain(given[0]) + ((EACH,) if each else ())
            self.locals[node.id] = _Binding(since, chain, node.start_byte)

    def _note_definitions(self, tree: ParsedText) -> None:
        for definition in tree.definitions:
            node = definition.node
            if definition.role == "import":
                self.imports[node.id] = not definition.names
            if definition.role in IMPORTING:
                continue
            if definition.role in ("function", "scope"):
                self.scopes.add(node.id)
            self.parameters.update(map(_ID, definition.parts.get("parameters", ())))
            if definition.role in ("attribute", "amendment"):
                continue
            if definition.names:
                for part in (*definition.extent, node):
                    self.owners[part.id] = definition.names[0]
            if definition.role != "extension" and (definition.names or node.id in self.scopes):
                names = definition.parts.get("name", [])
                value = definition.part("value")  # in `{ total }`, the name is a use as well
                self.skipped.update(name.id for name in names if name != value)
                if not definition.names:
                    self.declared[node.id] = [name for name in names if name.id in self.locals]
            if "local" in definition.parts:
                self._note_held_locals(definition)

    def _note_held_locals(self, member: Definition) -> None:
        """Let each local that a function returns as a member stand for that member."""
        names = self.declared[member.node.id] = member.parts["local"]
        self.skipped.update(map(_ID, (*names, *member.parts["entry"])))
        for name, symbol in zip(names, member.names, strict=False):
            self.locals[name.id] = _Binding(0, tuple(symbol.split(".")), -1, imported=True)

    def run(self) -> list[Reference]:
        stack = [(self.root, LocalScope(None), "")]
        while stack:
            node, scope, owner = stack.pop()
            owner = self.owners.get(node.id, owner)
            for name in self.declared.get(node.id, ()):
                scope.bind(text_of(name), self._binding(name)._replace(end=node.end_byte))
            if node.id in self.scopes:
                self.entered.append(scope := LocalScope(scope))
            stack += [(child, scope, owner) for child in self._visit(node, scope, owner)][::-1]
        meant = ((use, self.meaning(use.chain, scope, at)) for use, scope, at in self.uses)
        return [use._replace(chain=chain) for use, chain in meant if chain and chain[0] != LITERAL]

    def meaning(self, chain: Chain, scope: LocalScope, at: int) -> Chain:
        """Return `chain` without local names, or nothing if it is only one of those."""
        local = scope.find(chain[0], at)
        if local is None and chain[0] != LITERAL and len(chain) <= _CHAIN_LENGTH:
            return chain
        if local and local[0].injected and len(chain) == 1:
            return (INJECTED, *chain)
        if local and not local[0].imported and (at in self.unshadowed or len(chain) == 1):
            return chain if at in self.unshadowed else self._member(scope.expand(chain, at))
        return scope.expand(chain, at)

    def _member(self, chain: Chain) -> Chain:
        """Keep what a local stands for if it is a member, as in `const { add } = useCart()`."""
        is_member = len(chain) > 1 and chain[0] != UNKNOWN and chain[-1][:1].islower()
        return chain if is_member and self.language.structural else ()

    def _visit(self, node: Node, scope: LocalScope, owner: str) -> list[Node]:
        """Note what `node` binds or uses, and return the children that are still to be visited."""
        language, kind = self.language, node.type
        if node.id in self.implied:
            self._use(node, language.implied(node), scope, owner)
            return []
        if node.id in self.skipped:
            return []
        if node.id in self.imports and self._import(node, scope, owner):
            return []
        if node.id in self.parameters:
            self._parameters(node, scope, owner)
        if node.id in self.locals:
            self._bind(node, scope, self._binding(node), owner)
        if node.id in self.skipped:
            return []  # it was bound just now
        if node.id in self.texts:
            text = text_of(node)[:_TEXT_LENGTH]
            start = (TEXT, LITERAL) if _SPACE.search(text) else (TEXT,)  # prose, or just a name
            for word in dict.fromkeys(_WORD.findall(text)):
                self._use(node, (*start, word), scope, owner)
            for name in language.interpolated(node):
                self._use(node, (name,), scope, owner)
        if kind in language.calls and (callee := select(node, language.calls[kind])):
            self.callees[callee.id] = node
        if kind in language.members:
            receiver, member = (select(node, selector) for selector in language.members[kind])
            if receiver:
                self.qualifiers.add(receiver.id)
            if member and member.type in language.names:
                self.skipped.add(member.id)
            self._use(node, language.chain(node), scope, owner)
        elif kind in language.names:
            self._use(node, language.chain(node), scope, owner)
        elif kind in language.through and (call := self.callees.get(node.id)):
            self.callees[(select(node, language.through[kind]) or node).id] = call
        return node.named_children

    def _use(self, node: Node, chain: Chain, scope: LocalScope, owner: str) -> None:
        if chain[-1].startswith("<"):
            return  # `self` alone names nothing
        start, end = node.start_point.row, end_row(node)
        if chain[0] != TEXT:
            start = end - 1  # the row of the last name, where a chain is spread over several
        call = self.callees.get(node.id)
        if call and (end_row(call) - start <= _CALL_ROWS or _is_list_of_props(call)):
            end = end_row(call)
        is_qualifier, column = node.id in self.qualifiers, node.end_point.column
        reference = Reference(chain, owner, start, end, bool(call), is_qualifier, column=column)
        self.uses.append((reference, scope, node.start_byte))

    def _import(self, node: Node, scope: LocalScope, owner: str) -> bool:
        """Note an import, which rests on the existence of what it names and on nothing more."""
        imports = list(self.language.imports(node))
        for name, target, place in imports:
            if self.imports[node.id] and not name.startswith(STAR):
                scope.bind(name, _Binding(node.start_byte, target, -1, imported=True))
            if len(target) > 1 or target[0].startswith(MODULE):
                start, end = place.start_point.row, end_row(place)
                reference = Reference(target, owner, start, end, qualifier=True, imported=True)
                self.uses.append((reference, scope, -1))
        return bool(imports)

    def _parameters(self, node: Node, scope: LocalScope, owner: str) -> None:
        fixtures = dict(self.language.fixtures(node))
        for name, place in fixtures.items():
            self._use(place, (INJECTED, name), scope, owner)
        for pattern, declared, _, passing in self.language.parameters(node):
            if pattern:
                many = passing in ("rest", "options")
                chain = (LITERAL,) if many else self.language.chain(declared)
                binding = _Binding(node.end_byte, chain, node.start_byte, end=node.end_byte)
                if declared is None and pattern.id in self.locals:
                    binding = binding._replace(chain=self.locals[pattern.id].chain)
                if fixtures and text_of(pattern) in fixtures:
                    binding = binding._replace(injected=True)
                self.locals.pop(pattern.id, None)
                self._bind(pattern, scope, binding, owner)

    def _binding(self, local: Node) -> _Binding:
        since, chain, declared, imported, *_ = self.locals[local.id]
        return _Binding(0 if local.id in self.hoisted else since, chain, declared, imported, since)

    def _bind(self, pattern: Node, scope: LocalScope, binding: _Binding, owner: str) -> None:
        if pattern.type in self.language.patterns:
            for part, steps in self.language.unpack(pattern):
                chain = binding.chain if part.byte_range == pattern.byte_range else (UNKNOWN,)
                if steps is not None:
                    chain = (*binding.chain, *steps)
                if steps:
                    self._use(part, chain, scope, owner)  # to unpack a member is to use it
                self._bind(part, scope, binding._replace(chain=chain), owner)
        elif pattern.type in self.language.names and pattern.id not in self.skipped:
            self.skipped.add(pattern.id)
            scope.bind(text_of(pattern), binding)
        elif pattern.id in self.hoisted and pattern.id in self.texts:
            self.skipped.add(pattern.id)  # a name that is given as a string or a symbol
            scope.bind(self.language.chain_word(pattern), binding)
