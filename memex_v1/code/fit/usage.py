"""Read one use of a name from the syntax tree: where it stands, and what a call passes."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from tree_sitter import Node

from memex_v1.code.fit.conventions import Conventions, conventions_of
from memex_v1.code.language import Language
from memex_v1.code.lines import Rows, pick, span
from memex_v1.code.nodes import (
    ancestors,
    code_children,
    end_row,
    has_child,
    parent_type,
    select,
    text_of,
)
from memex_v1.code.outline import Reference
from memex_v1.code.source import Source

# The grammars' node types, which mean the same in each grammar that has them.
_LISTS = {"arguments", "argument_list", "value_arguments"}
_FIELD_LISTS = {"literal_value", "field_initializer_list", "initializer_list"}
_SUFFIXES = {"call_suffix", "constructor_suffix"}
_TRAILING = {"annotated_lambda", "lambda_literal"}
_WRAPPED = {"argument", "value_argument"}
_NAMED = {"keyword_argument", "pair", "keyed_element", "field_initializer", "field_pattern"}
_SHORTHANDS = {"shorthand_field_initializer", "shorthand_property_identifier"}
_SPREADS = {"list_splat", "spread_element", "variadic_argument", "spread_expression"}
_SPREADS |= {"dictionary_splat", "hash_splat_argument", "splat_argument", "forward_argument"}
_SPREADS |= {"variadic_unpacking", "variadic_placeholder", "parameter_pack_expansion"}
_OTHER_FIELDS = {"base_field_initializer", "remaining_field_pattern"}
_LITERALS = {"object", "dictionary", "initializer_list", "implicit_object_creation_expression"}
_ANNOTATIONS = {"type", "type_annotation", "union_type", "binary_operator", "constraint"}
_ANNOTATIONS |= {"default_type", "pointer_type", "reference_type"}
_TYPE_HOLDERS = re.compile(r"type(?!_identifier)|parameter$|instanceof|^catch")
_BASES = re.compile(r"heritage|^extends_|^implements_|^super|base_|delegation|inherit|^impl_item")
_LOOPS = {"for_statement", "for_in_statement", "for_in_clause", "enhanced_for_statement"}
_LOOPS |= {"foreach_statement"}
UPDATE = r"\+\+|--|(?:[-+*/%&|^?]+|<<|>>+)="  # a regex for the operators that read and assign
ITERATED = "<iterated>"
_syntax = lru_cache(maxsize=1)(Source.syntax)


class Place(Enum):
    CALL = auto()  # it is called or built
    TYPE = auto()  # it only says what a value is
    BASE = auto()
    PATTERN = auto()  # it stands for all members of an enum
    TARGET = auto()  # it is assigned to
    VALUE = auto()  # any other place


class Argument(NamedTuple):
    name: str  # empty if it goes by position
    value: Node | None


class Call(NamedTuple):
    arguments: tuple[Argument, ...]
    receiver: str = ""  # the last word before the dot, "." if that is no name, or none
    trailing: int = 0  # closures after the brackets
    has_spread: bool = False  # it has more arguments than can be counted
    fills_rest: bool = False  # `..base` stands for the fields that it does not name
    names_fields: bool = False  # it is a struct's literal or pattern
    drops_result: bool = False
    has_type_arguments: bool = False
    is_element: bool = False  # it is a tag, or the attributes that are its one argument


class Declared(NamedTuple):
    """What a type is the whole annotation of. A result or a bound has no name."""

    name: str
    is_given: bool = False  # it is a parameter, and has no default


class Usage(NamedTuple):
    """One use, and the code around it, which may touch its result."""

    source: Source
    reference: Reference
    around: Rows
    place: Place
    call: Call | None  # if it is one, and its arguments can be read
    declared: Declared | None = None
    next_step: str = ""  # the member that is taken from its value, or ITERATED
    node: Node | None = None  # of its whole name

    @property
    def conventions(self) -> Conventions:
        return conventions_of(self.source.language)

    @property
    def text_around(self) -> str:
        return "\n".join(pick(self.source.lines, self.around))

    @property
    def holders(self) -> list[Node]:
        """The nodes that it stands in, from the nearest."""
        return list(ancestors(self.node)) if self.node else []

    @property
    def is_inherited(self) -> bool:
        """Whether it is a base, also of a class without a name, or one that is given arguments."""
        near = self.holders[:3]
        is_anonymous = any(has_child(node, "class_body") for node in near[:1])
        return self.place is Place.BASE or is_anonymous or any(_BASES.search(n.type) for n in near)

    @property
    def is_element(self) -> bool:
        """Whether it is a component that is rendered, and so is given its props by name."""
        return self.call is not None and self.call.is_element

    @property
    def is_updated(self) -> bool:
        """Whether it is both read and assigned to, as by `++` or `+=`."""
        return any(map(_updates, self.holders[:2]))

    @property
    def has_literal(self) -> bool:
        """Whether the code around it builds a value without naming the type."""
        return any(node.type in _LITERALS for node in self.nodes_around())

    def nodes_around(self) -> Iterator[Node]:
        stack = [root] if (root := _syntax(self.source)) else []
        while stack:
            node = stack.pop()
            if self.around & span(node.start_point.row, end_row(node)):
                yield node
                stack += node.named_children


def read_usage(source: Source, reference: Reference, around: Rows) -> Usage:
    language, root, last = source.language, _syntax(source), reference.column - 1
    usage = Usage(source, reference, around | reference.rows, Place.VALUE, None)
    row = reference.start
    name = root and last >= 0 and root.descendant_for_point_range((row, last), (row, last + 1))
    if not name or language is None:
        return usage._replace(place=Place.CALL) if reference.called else usage
    node = _whole_name(language, name)
    usage = usage._replace(node=node)
    if call := _call_of(language, node, reference.called):
        usage = usage._replace(place=Place.CALL, next_step=_next_step(language, call[0]))
        return usage if call[0].has_error else usage._replace(call=call[1])
    usage = usage._replace(next_step=_next_step(language, node))
    if reference.called:
        return usage._replace(place=Place.CALL)
    if literal := properties(_typed_literal(node)):
        return usage._replace(place=Place.TYPE, call=literal, declared=_declared(node))
    place = _place(node)
    if place is Place.VALUE and usage.conventions.bare_calls and name.type == "identifier":
        return usage._replace(place=Place.CALL, call=Call(()))
    return usage._replace(place=place, declared=_declared(node) if place is Place.TYPE else None)


def _whole_name(language: Language, node: Node) -> Node:
    """Climb from a last name to all of `a.b.name<T>`."""
    while (parent := node.parent) and select(parent, language.calls.get(parent.type, "")) != node:
        is_name = parent.type in (*language.members, *language.names, "navigation_suffix")
        leads_on = parent.type in language.through and parent.type.startswith(
            ("generic", "template", "instantiation", "type_instantiation", "conditional_access")
        )
        if not (leads_on or (is_name and parent.end_byte == node.end_byte)):
            break
        node = parent
    return node


def _call_of(language: Language, callee: Node, is_called: bool) -> tuple[Node, Call | None] | None:
    """Find the node that calls or builds `callee`, and read it."""
    parent, after = callee.parent, callee.next_sibling
    if callee.type == "explicit_constructor_invocation":
        return callee, _read_call(callee, callee)
    if parent is None:
        return None
    if is_called and parent.type in language.calls:
        return parent, _read_call(parent, callee)
    if parent.type == "struct_pattern":
        return parent, _read_arguments(code_children(parent)[1:])._replace(names_fields=True)
    if parent.type == "token_tree" and after and after.type == "token_tree":
        return parent, _read_tokens(callee, after)
    return None


def _next_step(language: Language, value: Node) -> str:
    parent = value.parent or value
    if parent.type in _LOOPS:
        return ITERATED if value in (select(parent, "right"), select(parent, "value")) else ""
    selectors = language.members.get(parent.type, ("object", "name"))
    owner, member = (select(parent, selector) for selector in selectors)
    return text_of(member) if member and owner == value else ""


def _declared(name: Node) -> Declared | None:
    """Find what has the type `name`, alone or with null."""
    holder = next((node for node in ancestors(name) if node.type not in _ANNOTATIONS), name)
    if holder.type.startswith(("function", "method", "arrow", "type_parameter")):
        return Declared("")
    if not re.search("parameter|declarator|assignment|let_declaration|var_spec", holder.type):
        return None
    variable = select(holder, "name") or select(holder, "pattern") or select(holder, 0)
    if variable is None or variable.type != "identifier":
        return None
    return Declared(text_of(variable), "parameter" in holder.type and not has_child(holder, "="))


def _typed_literal(name: Node) -> Node | None:
    """Find the value in `const a: Name = {}` or `{} satisfies Name`."""
    parent = name.parent or name
    if parent.type == "satisfies_expression":
        return select(parent, 0)
    is_declared = parent.type == "type_annotation" and parent_type(parent) == "variable_declarator"
    return select(parent.parent or parent, "value") if is_declared else None


def _read_call(node: Node, callee: Node) -> Call | None:
    parts = [child for child in code_children(node) if child.start_byte >= callee.end_byte]
    parts = [p for c in parts for p in (code_children(c) if c.type in _SUFFIXES else [c])]
    given = select(node, "arguments") or next(
        (part for part in parts if part.type in (*_LISTS, *_FIELD_LISTS)), None
    )
    if node.type.startswith("jsx_"):
        return Call((Argument("", node),), is_element=True)
    if given is None:
        call = Call(())
    elif given.type == "generator_expression":
        call = Call((Argument("", given),))
    elif given.type in (*_LISTS, *_FIELD_LISTS) and not text_of(given).startswith("["):
        call = _read_arguments(code_children(given))
        call = call._replace(names_fields=given.type in _FIELD_LISTS)
    else:
        return None
    if (after := node.next_named_sibling) and after.type == "annotated_lambda":
        parts, node = [after], node.parent or node  # Kotlin nests `f(a) { }` as two calls
    return call._replace(
        receiver=_receiver(node, callee),
        trailing=sum(part.type in _TRAILING for part in parts),
        has_type_arguments=any("type_arguments" in p.type for p in parts)
        or text_of(callee)[-1:] == ">",
        drops_result=_is_statement(node),
    )


def _read_arguments(nodes: list[Node]) -> Call:
    call, arguments = Call(()), []
    for node in nodes:
        parts = code_children(node)
        value = parts[-1] if node.type in _WRAPPED and parts else node
        if value.type in _SPREADS:
            call = call._replace(has_spread=True)
        elif node.type in _OTHER_FIELDS:
            call = call._replace(fills_rest=True)
        elif node.type in _SHORTHANDS:
            arguments.append(Argument(text_of(node), node))
        elif node.type in _NAMED or (node.type in _WRAPPED and len(parts) > 1):
            label = next((p for p in parts if not p.type.endswith(("modifier", "specifier"))), node)
            name = "" if label == value else text_of(label).strip(":`\"'")
            arguments.append(Argument(name, parts[-1]))
        elif node.type not in ("block_argument", "attribute_item", "heredoc_body"):
            arguments.append(Argument("", value))
    return call._replace(arguments=tuple(arguments))


def properties(literal: Node | None) -> Call | None:
    """Read an object's literal, or an element's attributes, as named arguments."""
    if literal is None:
        return None
    if literal.type == "object":
        parts = code_children(literal)
        if any(select(part, 0) and "computed" in code_children(part)[0].type for part in parts):
            return None
        methods = [part for part in parts if part.type == "method_definition"]
        call = _read_arguments([part for part in parts if part not in methods])
        named = (Argument(text_of(select(part, "name") or part), part) for part in methods)
        return call._replace(arguments=(*call.arguments, *named), names_fields=True)
    if literal.type in ("jsx_opening_element", "jsx_self_closing_element"):
        parts = literal.children_by_field_name("attribute")
        attributes = [code_children(part) for part in parts if part.type == "jsx_attribute"]
        given = [Argument(text_of(pair[0]), pair[-1]) for pair in attributes]
        given = [argument for argument in given if argument.name not in ("key", "ref")]
        given += [Argument("children", None)] if literal.type == "jsx_opening_element" else []
        has_spread = len(attributes) < len(parts)
        return Call(tuple(given), has_spread=has_spread, names_fields=True, is_element=True)
    return None


def _read_tokens(callee: Node, brackets: Node) -> Call | None:
    """Count the arguments of a call inside a Rust macro, where they are only tokens."""
    first, *tokens, _ = (child for child in brackets.children if not child.is_extra)
    if first.type != "(" or any(token.type in ("|", "<", "$") for token in tokens):
        return None  # a closure's or a type's commas part no arguments
    runs = (list(run) for is_comma, run in groupby(tokens, lambda t: t.type == ",") if not is_comma)
    arguments = tuple(Argument("", run[0] if len(run) == 1 else None) for run in runs)
    is_method = callee.prev_sibling is not None and callee.prev_sibling.type == "."
    return Call(arguments, "." if is_method else "")


def _receiver(call: Node, callee: Node) -> str:
    before = (call.text or b"")[: callee.end_byte - call.start_byte].decode(errors="replace")
    found = re.search(r"(\w*)\s*\??\.\s*\w+\s*(?:(?:::)?<.*>)?$", before[-200:], re.DOTALL)
    return found[1] or "." if found else ""


def _is_statement(node: Node) -> bool:
    while node.parent and node.parent.type in ("await", "await_expression"):
        node = node.parent
    if parent_type(node) in ("block", "statements"):  # where the last one may be the block's value
        return node.next_named_sibling is not None
    return parent_type(node) == "expression_statement"


def _updates(node: Node) -> bool:
    return any(not child.is_named and re.fullmatch(UPDATE, child.type) for child in node.children)


def _place(node: Node) -> Place:
    near = [node, *ancestors(node)][:5]
    kinds = [each.type for each in near]
    if "match_pattern" in kinds[:3] or (node.type == ")" and "match_pattern" in kinds):
        return Place.PATTERN
    if kinds[1:3] == ["argument_list", "class_definition"]:
        return Place.BASE
    if any(_BASES.search(kind) for kind in kinds[1:3]):
        return Place.BASE
    if kinds[1:3] == ["literal_element", "keyed_element"]:
        return Place.TARGET
    if node.parent and any(has_child(node.parent, sign) for sign in ("++", "--", "delete")):
        return Place.TARGET
    for inner, outer in pairwise(near[:3]):
        if "assignment" in outer.type and select(outer, 0) == inner:
            is_whole = inner == node or inner.type.endswith(("_list", "assignable_expression"))
            return Place.TARGET if is_whole else Place.VALUE
    if kinds[1:3] == ["argument_list", "call"] and text_of(near[2]).startswith("isinstance("):
        return Place.TYPE
    if kinds[1:2] == ["declaration"]:
        return Place.VALUE  # in C++, to declare a variable is to build it
    is_type = "type" in node.type or "type" in kinds or _is_declared_type(node)
    return Place.TYPE if is_type else Place.VALUE


def _is_declared_type(node: Node) -> bool:
    holder = node.parent or node
    is_field = node in (select(holder, "type"), select(holder, "returns"))
    return is_field or (bool(_TYPE_HOLDERS.search(holder.type)) and select(holder, "value") != node)
