"""Find the calls and imports of a whole file, for the graph.

A check walks every node of a few definitions. For a whole repository that is too slow, so this
visits only the nodes that a query picks out, and tells what lies inside what by their positions.
"""

from typing import NamedTuple

from tree_sitter import Node

from memex_v1.code.nodes import select, text_of
from memex_v1.code.outline import INJECTED, LITERAL, UNKNOWN, Chain
from memex_v1.code.parse.definitions import ParsedText
from memex_v1.code.parse.references import LocalScope, ReferenceWalker

_VISITED = ("scope", "parameters", "local", "local.hoisted")


class CallsAndImports(NamedTuple):
    """Chains without repeats, each with the symbol that it stands in."""

    calls: list[tuple[str, Chain]]
    imports: list[tuple[str, Chain]]


def find_calls_and_imports(tree: ParsedText) -> CallsAndImports:
    """Collect the calls and imports of `tree`, which must have been parsed `with_calls`."""
    walk = _Calls(tree)
    walk.visit()
    calls: dict[tuple[str, Chain], None] = {}
    for owner, chain, scope, at in walk.calls:
        if (meant := walk.meaning(chain, scope, at)) and meant[0] not in (LITERAL, UNKNOWN):
            calls[owner, meant] = None
    calls |= dict.fromkeys((u.scope, u.chain) for u, _, _ in walk.uses if u.chain[0] == INJECTED)
    imports = dict.fromkeys((use.scope, use.chain) for use, _, _ in walk.uses if use.imported)
    return CallsAndImports(list(calls), list(imports))


class _Calls(ReferenceWalker):
    def __init__(self, tree: ParsedText) -> None:
        matches = [found for found in tree.calls if "call" not in found]
        super().__init__(tree, matches)
        self.calls: list[tuple[str, Chain, LocalScope, int]] = []
        # Most nodes are calls and nothing more. These are the others.
        self.notable = self.scopes.union(
            self.declared, self.owners, self.imports, self.parameters, self.locals
        )
        nodes = [node for d in tree.definitions for node in (*d.extent, d.node)]
        nodes += [node for d in tree.definitions for node in d.parts.get("parameters", ())]
        nodes += [n for found in matches for part in found if part in _VISITED for n in found[part]]
        calls = [found["call"][0] for found in tree.calls if "call" in found]
        self.nodes = {id: node for node in nodes if (id := node.id) in self.notable}
        self.nodes |= {node.id: node for node in calls}

    def visit(self) -> None:
        around = [(self.root.end_byte + 1, LocalScope(None), "")]
        end, scope, owner = around[-1]
        placed = enumerate(self.nodes.values())
        for start, _, _, node in sorted([(n.start_byte, -n.end_byte, at, n) for at, n in placed]):
            while end <= start:
                around.pop()
                end, scope, owner = around[-1]
            if node.id in self.notable:
                self._enter(node, around)
                end, scope, owner = around[-1]
            if (kind := node.type) in self.language.calls:
                self._call(node, kind, scope, owner)

    def _enter(self, node: Node, around: list[tuple[int, LocalScope, str]]) -> None:
        id, (_, scope, owner) = node.id, around[-1]
        for name in self.declared.get(id, ()):
            scope.bind(text_of(name), self._binding(name)._replace(end=node.end_byte))
        if id in self.scopes or id in self.owners:
            scope = LocalScope(scope) if id in self.scopes else scope
            around.append((node.end_byte, scope, owner := self.owners.get(id, owner)))
        if id in self.imports:
            self._import(node, scope, owner)
        if id in self.parameters:
            self._parameters(node, scope, owner)
        if id in self.locals and id not in self.skipped:
            self._bind(node, scope, self._binding(node), owner)

    def _call(self, node: Node, kind: str, scope: LocalScope, owner: str) -> None:
        """Note a call. Some grammars have one node for the receiver, the name and the arguments."""
        language = self.language
        callee = node if kind in language.members else select(node, language.calls[kind])
        if callee and (chain := language.chain(callee))[-1][:1] != "<":
            self.calls.append((owner, chain, scope, callee.start_byte))
