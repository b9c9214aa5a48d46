"""From a syntax tree to the names that it uses.

Local names are replaced by what they stand for, so that a reference can be resolved with nothing
but outlines: after `cart = Cart()`, `cart.total` is the chain ("Cart", "total").
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from memex_v1.code.definitions import Tree
from memex_v1.code.language import select, text_of
from memex_v1.code.outline import LITERAL, MODULE, STAR, TEXT, UNKNOWN, Chain, Reference
from memex_v1.code.syntax import Captures, end_row, match_uses

_WORD = re.compile(r"[^\W\d][\w-]*")
_CALL_ROWS = 15  # a call's arguments belong to it, unless they are a long callback or table
_TEXT_LENGTH = 2_000
_CHAIN_LENGTH = 20


class _Binding(NamedTuple):
    since: int  # the byte from which it holds
    chain: Chain
    declared: int  # the byte at which `chain` is to be read
    imported: bool = False


@dataclass(slots=True)
class _Scope:
    outer: _Scope | None
    names: dict[str, list[_Binding]] = field(default_factory=dict)

    def bind(self, name: str, binding: _Binding) -> None:
        self.names.setdefault(name, []).append(binding)

    def find(self, name: str, at: int) -> tuple[_Binding, _Scope] | None:
        scope: _Scope | None = self
        while scope:
            if held := [b for b in scope.names.get(name, ()) if b.since <= at]:
                return max(held), scope
            scope = scope.outer
        return None

    def expand(self, chain: Chain, at: int) -> Chain:
        scope = self
        for _ in range(_CHAIN_LENGTH):
            found = scope.find(chain[0], at)
            if found is None:
                return chain if len(chain) <= _CHAIN_LENGTH else (UNKNOWN, chain[-1])
            binding, scope = found
            chain, at = (*binding.chain, *chain[1:]), binding.declared
        return (UNKNOWN, chain[-1])


def find_references(tree: Tree) -> list[Reference]:
    return _Walk(tree).run()


class _Walk:
    def __init__(self, tree: Tree) -> None:
        self.root, self.language = tree.root, tree.language
        self.scopes: set[int] = set()
        self.skipped: set[int] = set()
        self.texts: set[int] = set()
        self.parameters: set[int] = set()
        self.locals: dict[int, _Binding] = {}
        self.owners: dict[int, str] = {}  # the symbol that each node defines
        self.imports: dict[int, bool] = {}  # whether each is local
        self.callees: dict[int, Node] = {}  # with their calls
        self.qualifiers: set[int] = set()
        self.uses: list[tuple[Reference, _Scope, int]] = []
        for captures in match_uses(self.language, self.root):
            self._note(captures)
        self._note_definitions(tree)

    def _note(self, captures: Captures) -> None:
        self.scopes.update(node.id for node in captures.get("scope", ()))
        self.skipped.update(node.id for node in captures.get("skip", ()))
        self.texts.update(node.id for node in captures.get("text", ()))
        self.parameters.update(node.id for node in captures.get("parameters", ()))
        for node in captures.get("local.hoisted", ()):
            self.locals[node.id] = _Binding(0, (UNKNOWN,), 0)
        given = captures.get("local.type") or captures.get("local.value")
        for node in captures.get("local", ()):
            known = self.locals.get(node.id, _Binding(node.end_byte, (UNKNOWN,), node.start_byte))
            if given:
                chain = self.language.chain(given[0])
                keep = known.chain != (UNKNOWN,) and "local.type" not in captures
                since = max(known.since, given[0].end_byte)
                known = known._replace(since=since, chain=known.chain if keep else chain)
            self.locals[node.id] = known

    def _note_definitions(self, tree: Tree) -> None:
        for definition in tree.definitions:
            node = definition.node
            if definition.role == "import":
                self.imports[node.id] = not definition.names
                continue
            if definition.role in ("function", "scope"):
                self.scopes.add(node.id)
            self.parameters.update(part.id for part in definition.parts.get("parameters", ()))
            if definition.role == "attribute":
                continue
            if definition.names:
                self.owners |= {part.id: definition.names[0] for part in (*definition.extent, node)}
            if definition.role != "extension" and (definition.names or node.id in self.scopes):
                self.skipped.update(name.id for name in definition.parts.get("name", ()))

    def run(self) -> list[Reference]:
        stack = [(self.root, _Scope(None), "")]
        while stack:
            node, scope, owner = stack.pop()
            owner = self.owners.get(node.id, owner)
            scope = _Scope(scope) if node.id in self.scopes else scope
            stack += [(child, scope, owner) for child in self._visit(node, scope, owner)][::-1]
        found = []
        for reference, scope, at in self.uses:
            local = scope.find(reference.chain[0], at)
            if local and len(reference.chain) == 1 and not local[0].imported:
                continue
            chain = scope.expand(reference.chain, at)
            if chain[0] != LITERAL:
                found.append(reference._replace(chain=chain))
        return found

    def _visit(self, node: Node, scope: _Scope, owner: str) -> list[Node]:
        """Note what `node` binds or uses, and return the children that are still to be visited."""
        language, kind = self.language, node.type
        if node.id in self.skipped:
            return []
        if node.id in self.imports and self._import(node, scope, owner):
            return []
        if node.id in self.parameters:
            self._parameters(node, scope)
        if node.id in self.locals:
            self._bind(node, scope, self.locals[node.id])
            if node.id in self.skipped:
                return []
        if node.id in self.texts:
            for word in dict.fromkeys(_WORD.findall(text_of(node)[:_TEXT_LENGTH])):
                self._use(node, (TEXT, word), scope, owner)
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

    def _use(self, node: Node, chain: Chain, scope: _Scope, owner: str) -> None:
        if chain[-1].startswith("<"):
            return  # `self` alone names nothing
        start, end = node.start_point.row, end_row(node)
        if chain[0] != TEXT:
            start = end - 1  # the row of the last name, where a chain is spread over several
        call = self.callees.get(node.id)
        if call and end_row(call) - start <= _CALL_ROWS:
            end = end_row(call)
        reference = Reference(chain, owner, start, end, bool(call), node.id in self.qualifiers)
        self.uses.append((reference, scope, node.start_byte))

    def _import(self, node: Node, scope: _Scope, owner: str) -> bool:
        """An import rests on the existence of what it names, and on nothing more."""
        imports = list(self.language.imports(node))
        for name, target, place in imports:
            if self.imports[node.id] and not name.startswith(STAR):
                scope.bind(name, _Binding(node.start_byte, target, -1, imported=True))
            if len(target) > 1 or target[0].startswith(MODULE):
                start, end = place.start_point.row, end_row(place)
                reference = Reference(target, owner, start, end, qualifier=True, imported=True)
                self.uses.append((reference, scope, -1))
        return bool(imports)

    def _parameters(self, node: Node, scope: _Scope) -> None:
        for pattern, declared, _, passing in self.language.parameters(node):
            if pattern:
                many = passing in ("rest", "options")
                chain = (LITERAL,) if many else self.language.chain(declared)
                self._bind(pattern, scope, _Binding(node.end_byte, chain, node.start_byte))

    def _bind(self, pattern: Node, scope: _Scope, binding: _Binding) -> None:
        for name in self._names_in(pattern):
            self.skipped.add(name.id)
            whole = name.byte_range == pattern.byte_range
            scope.bind(text_of(name), binding if whole else binding._replace(chain=(UNKNOWN,)))

    def _names_in(self, pattern: Node) -> Iterator[Node]:
        if pattern.type in self.language.patterns:
            for child in pattern.named_children:
                yield from self._names_in(child)
        elif pattern.type in self.language.names and pattern.id not in self.skipped:
            yield pattern
