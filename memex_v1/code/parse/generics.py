"""Read a definition's type parameters, so that their names make no difference."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from memex_v1.code.language import Type
from memex_v1.code.nodes import code_children, select, text_of

LISTS = ("type_parameters", "type_parameter_list", "template_parameter_list")
CLAUSES = ("where_clause", "type_constraints", "type_parameter_constraints_clause")
_GROUPS = ("trait_bounds", "type_bound", "constraint", "type_parameter_constraint")
_NO_BOUND = re.compile(r"any|unknown|Any\?|Object|\?Sized|'(?!static)\w+")


class Generics(NamedTuple):
    names: list[str]
    required: int  # how many have no default
    bounds: list[tuple[str, Node]]  # each with the type that must meet it
    outer: Sequence[str] = ()  # the names of those of the class around it

    def numbered(self, spelling: str) -> str:
        """Write `$0` for the first type parameter, and so on."""
        if not (self.names or self.outer):
            return spelling
        numbers = {name: f"$${index}" for index, name in enumerate(self.outer)}
        numbers |= {name: f"${index}" for index, name in enumerate(self.names)}
        return re.sub(r"\w+", lambda word: numbers.get(word[0], word[0]), spelling)

    def numbered_type(self, declared: Type) -> Type:
        if not (self.names or self.outer):
            return declared
        return frozenset(
            self.numbered(kind)
            if isinstance(kind, str)
            else tuple(slot._replace(type=self.numbered_type(slot.type)) for slot in kind)
            for kind in declared
        )


def generics_of(holders: list[Node]) -> Generics:
    """Read the type parameters that are children of these nodes, and those of their class."""
    body = holders[0].parent
    outer = _declared_in([body.parent]).names if body and body.parent else []
    return _declared_in(holders)._replace(outer=outer)


def _declared_in(holders: list[Node]) -> Generics:
    children = [child for holder in dict.fromkeys(holders) for child in holder.named_children]
    names: list[str] = []
    bounds: list[tuple[str, Node]] = []
    required = 0
    for declared in (p for child in children if child.type in LISTS for p in code_children(child)):
        if declared.type in ("lifetime", "lifetime_parameter", "attribute_item"):
            continue
        default = select(declared, "value") or select(declared, "default_type")
        parts = [p for p in code_children(declared) if p != default and "modifier" not in p.type]
        own = declared.children_by_field_name("name") or parts[:1] or [declared]
        names += map(text_of, own)
        required += 0 if default else len(own)
        rest = [part for part in parts if part not in own]
        bounds += ((text_of(name), bound) for name in own for bound in _flatten(rest))
    for clause in (child for child in children if child.type in CLAUSES):
        for predicate in [clause] if clause.type == CLAUSES[-1] else code_children(clause):
            if parts := [part for part in code_children(predicate) if "keyword" not in part.type]:
                bounds += ((text_of(parts[0]), bound) for bound in _flatten(parts[1:]))
    return Generics(names, required, bounds)


def _flatten(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        for bound in (code_children(node) or [node]) if node.type in _GROUPS else [node]:
            if not _NO_BOUND.fullmatch(text_of(bound)):
                yield bound
