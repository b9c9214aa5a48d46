"""Find the matches in a file, also called `switch` or `when`, and the tables that stand for one."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from tree_sitter import Node

from memex_v1.code.completeness.sets import set_named, strings_in
from memex_v1.code.lines import Rows
from memex_v1.code.nodes import code_children, has_child, text_of
from memex_v1.code.outline import Chain

_MATCHES = frozenset(
    {"switch_statement", "switch_expression", "expression_switch_statement"}
    | {"match_statement", "match_expression", "when_expression"}
)
_ARMS = frozenset(
    {"switch_case", "switch_default", "switch_section", "switch_expression_arm", "switch_entry"}
    | {"switch_label", "case_statement", "default_statement", "case_clause", "when_entry"}
    | {"expression_case", "default_case", "match_arm"}
    | {"match_conditional_expression", "match_default_expression"}
)
_EXHAUSTIVE = "rust", "swift", "kotlin"  # languages that refuse a match that lacks a case
_BINDING = "rust", "swift", "python"  # in which a plain name in a pattern takes any value
_LABEL_ENDS = ":", "=>", "->", ";"
_QUOTED = re.compile(r"\"[^\"\n]*\"|'[^'\n]*'")
_GUARD = re.compile(r"\s(?:if|when|where)\b")
_NAME = re.compile(r"\.?[\w$]+(?:(?:\.|::|\\)[\w$]+)*")
_KEYWORDS = frozenset({"case", "is", "or", "let", "ref", "mut", "true", "false", "nil", "null"})
_CATCH_ALLS = frozenset({"default", "else", "_", "var", "not"})
_NEVER = re.compile(r"assert_?never|(?::|satisfies)\s*never\b", re.I)
_TABLE = re.compile(r"(?:Readonly<\s*)?(?:Record<|\{\s*\[\w+ in )([^,:]{1,200})(?:,|\]:)")


class Arm(NamedTuple):
    labels: list[Chain]  # the names in its pattern, and each string as one name in double quotes
    has_wildcard: bool


class Match(NamedTuple):
    node: Node
    arms: list[Arm]
    is_checked: bool  # a compiler or type checker refuses it if it lacks a case
    type: Chain = ()  # of what it matches, if it says so itself


def find_matches(language: str, nodes: list[Node]) -> Iterator[Match]:
    for node in nodes:
        if node.type in _MATCHES:
            arms = list(_arm_nodes(node))
            # A default that only asserts that it is never reached handles nothing.
            asserts = bool(arms and _NEVER.search(text_of(arms[-1])))
            read = [_read_arm(language, arm) for arm in arms]
            if asserts and read[-1].has_wildcard:
                read.pop()
            yield Match(node, read, asserts or language in _EXHAUSTIVE)
        elif node.type == "object" and (table := _read_table(node)):
            yield table


def _read_table(literal: Node) -> Match | None:
    """Read a literal whose type asks for every case, or that has no type and cases for keys."""
    declared, entries = declared_type(literal), code_children(literal)
    if (keyed := _TABLE.match(declared)) and (keys := set_named(keyed[1].strip())):
        return Match(literal, list(map(_read_key, entries)), True, keys)
    if declared or len(entries) < 2:
        return None
    is_keyed_by_cases = all(has_child(entry, "computed_property_name") for entry in entries)
    return Match(literal, list(map(_read_key, entries)), False) if is_keyed_by_cases else None


def declared_type(literal: Node) -> str:
    """Return the type that an object literal is declared, returned or said to have, if any."""
    outer = literal.parent
    while outer and (
        outer.type == "parenthesized_expression" or outer.children[-1].type == "const"
    ):
        outer = outer.parent
    if outer is None:
        return ""
    if outer.type == "satisfies_expression":
        return text_of(outer.children[-1])
    if outer.type == "return_statement":
        while outer.parent and not re.search("function|method", outer.type):
            outer = outer.parent
    declared = outer.child_by_field_name("return_type") or outer.child_by_field_name("type")
    return text_of(declared).lstrip(": \t\n") if declared else ""


def nodes_in(root: Node, rows: Rows) -> list[Node]:
    """List the nodes with children that reach into `rows`, outer ones first."""
    found, waiting = [], [root]
    while waiting:
        node = waiting.pop()
        start, end = node.start_point.row, node.end_point.row
        if node.child_count and rows >> start & (2 << end - start) - 1:
            found.append(node)
            waiting += node.named_children[::-1]
    return found


def _arm_nodes(match: Node) -> Iterator[Node]:
    """Yield a match's arms, also those in a block of C or under an `#if`, but no inner match's."""
    waiting = match.named_children[::-1]
    while waiting:
        node = waiting.pop()
        if node.type in _ARMS:
            yield node
        if node.type not in _MATCHES:
            waiting += node.named_children[::-1]


def _read_arm(language: str, arm: Node) -> Arm:
    parts = takewhile(lambda child: child.type not in _LABEL_ENDS, arm.children)
    text = " ".join(text_of(part) for part in parts if not part.is_extra)
    pattern, *guard = _GUARD.split(_QUOTED.sub(" ", text), maxsplit=1)
    names = [name for name in _NAME.findall(pattern) if name not in _KEYWORDS]
    binds = language in _BINDING and any(n.isidentifier() and n.islower() for n in names)
    labels = [tuple(re.findall(r"[\w$]+", name)) for name in names]
    labels += ((string,) for string in strings_in(text))
    return Arm(labels, not guard and (binds or not _CATCH_ALLS.isdisjoint(names)))


def _read_key(entry: Node) -> Arm:
    key = text_of(entry.child_by_field_name("key") or entry.child_by_field_name("name") or entry)
    if entry.type == "spread_element":
        return Arm([], True)
    if key.startswith("["):
        return Arm([tuple(key.strip("[ ]").split("."))], False)
    return Arm([(name,) for name in strings_in(key) or (key, f'"{key}"')], False)
