"""Tell which names in a function's tree are its variables, and whose spelling counts."""

import re

from tree_sitter import Node

from memex_v1.code.behaviour import kinds
from memex_v1.code.behaviour.terms import NAME, TOKEN, Term
from memex_v1.code.nodes import has_child, parent_type, select, text_of
from memex_v1.code.outline import Chain
from memex_v1.code.parse.definitions import ParsedText
from memex_v1.code.parse.references import LocalScope, ReferenceWalker, _Binding
from memex_v1.code.parse.syntax import match_uses

_BEFORE_MEMBER = frozenset({".", "?.", "&.", "->", "?->", "::"})
# A variable that stands right in one of these also gives its name to something.
_NAMING = frozenset(
    {"anonymous_object_creation_expression", "shorthand_field_initializer", "function_declarator"}
)
_QUOTING = re.compile(r"nameof\b|(?:stringify|dbg)!")


class Names(ReferenceWalker):
    """The names of one tree, of which those declared within `extent` are variables."""

    def __init__(self, tree: ParsedText, extent: range) -> None:
        super().__init__(tree, match_uses(tree.language, tree.root))
        self._extent = extent
        self.bound: dict[int, Node] = {}
        self._scopes: dict[int, LocalScope] = {}
        self.run()

    def _use(self, node: Node, chain: Chain, scope: LocalScope, owner: str) -> None:
        if node.type in kinds.VARIABLES and node.start_byte not in self.unshadowed:
            self._scopes[node.id] = scope

    def _bind(self, pattern: Node, scope: LocalScope, binding: _Binding, owner: str) -> None:
        if _is_unwrapped(pattern):
            self._scopes[pattern.id] = scope
            return
        self.bound[pattern.id] = pattern
        super()._bind(pattern, scope, binding, owner)

    def term(self, node: Node, path: list[tuple[Node, str]]) -> Term:
        """Make the term for a name. `path` has the nodes around it, each with the place taken."""
        text, (parent, place) = text_of(node), path[-1]
        if node.type != "variable_name" and _is_label(node, parent):
            return Term(TOKEN, text)
        is_defined = place == "name" and parent.type in kinds.CLOSURES | kinds.CLASSES
        is_imported = any(outer.type in kinds.IMPORTS for outer, _ in path[-3:])
        if is_defined or is_imported:
            return Term(NAME, text, binds=True, pinned=True)
        binds = node.id in self.bound
        is_variable = node.type in kinds.VARIABLES and (binds or self._is_local(node, path))
        return Term(NAME, text, binds=binds, pinned=not is_variable or _is_spelled(node, path))

    def _is_local(self, node: Node, path: list[tuple[Node, str]]) -> bool:
        scope = self._scopes.get(node.id)
        found = scope.find(text_of(node), node.start_byte) if scope else None
        if found is None or (declared := found[0].declared) not in self._extent:
            return False
        # In `[x for x in x]`, the last name is not the variable that it gives values to.
        return not any(
            _is_declared_by(outer, declared) for outer, place in path if place == "right"
        )


def _is_declared_by(clause: Node, declared: int) -> bool:
    """Whether a variable is declared by a clause, or by a later one of its comprehension."""
    if clause.type not in ("for_in_clause", "short_var_declaration", "range_clause"):
        return False
    left, whole = select(clause, "left") or clause, clause.parent or clause
    is_later = clause.type == "for_in_clause" and clause.end_byte <= declared < whole.end_byte
    return is_later or left.start_byte <= declared < left.end_byte


def _is_unwrapped(name: Node) -> bool:
    """Whether this is the first name in Swift's `if let name {` or `if let name = name {`."""
    before, after = name.prev_sibling, name.next_sibling
    if not (before and after and before.type == "value_binding_pattern" and before.text == b"let"):
        return False
    value = after.next_sibling if after.type == "=" else name
    return parent_type(name) != "pattern" and value is not None and value.text == name.text


def _is_label(node: Node, parent: Node) -> bool:
    """Whether a name is that of a member or of an argument, and so cannot be a variable."""
    before, after = node.prev_sibling, node.next_sibling
    if before and before.type in _BEFORE_MEMBER and parent.type not in kinds.CLOSURES:
        return before.type in (".", "?.", "&.") or parent.type in kinds.MEMBERS | kinds.CALLS
    if parent.type == "value_argument_label":
        return True
    return parent.type in kinds.ARGUMENT and after is not None and after.type in ("=", ":")


def _is_spelled(node: Node, path: list[tuple[Node, str]]) -> bool:
    """Whether the program can tell what the variable at this place is called."""
    parent, place = path[-1]
    after = node.next_sibling.type if node.next_sibling else ""
    if parent.type in _NAMING or place == "method":
        return True
    if place == "bound_identifier" and parent.type != "pattern" and after != "=":
        return not _is_unwrapped(node)
    if parent.type == "token_tree" and after in (":", "=", "::", "!"):
        return True
    grandparent = path[-2] if len(path) > 1 else path[-1]
    if grandparent[1] == "key" and parent.type == "literal_element":
        return True  # in Go, it is a field or a map's key
    if place == "left" and grandparent[0].type == "initializer_expression":
        return True
    if parent.type == "argument" and grandparent[0].type == "tuple_expression":
        return True
    return any(_spells(outer, place) for outer, place in path[1:])


def _spells(outer: Node, place: str) -> bool:
    """Whether the names at a place within `outer` are keys, or are turned into text."""
    match outer.type:
        case "interpolation":
            return has_child(outer, "=")
        case "invocation_expression" | "macro_invocation":
            return bool(_QUOTING.match(text_of(outer.children[0]) + "!"))
        case "token_tree":
            return outer.children[0].type == "{"  # it may be a struct, with fields in short
        case "lambda" | "function_definition":  # an inner function may be called with keywords
            return place == "parameters"
        case "keyword_parameter" | "with_initializer" | "simple_parameter":
            return place != "value"
        case "declaration":
            return outer.children[0].text == b"extern"
    return outer.type in kinds.CLASSES
