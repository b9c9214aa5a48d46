"""Read the code around a use: whether it expects the use to fail, or gives the name a new value."""

import re
from functools import lru_cache
from itertools import pairwise

from tree_sitter import Node

from memex_v1.code.lines import Rows, pick
from memex_v1.code.nodes import ancestors, select, text_of
from memex_v1.code.outline import Reference
from memex_v1.code.source import Source

_ERRORS = r"\b(?:Type|Attribute|Import|ModuleNotFound|Name)Error\b"
_SILENCED = re.compile(r"type:\s*ignore|@ts-(?:expect-error|ignore)")
_EXPECTS = re.compile(rf"(?:[rR]aises\w*|suppress)\(.*{_ERRORS}", re.DOTALL)
_ASSERTS = re.compile(r"\.(?:throws|rejects)\b|(?<!\bnot)\.toThrow")
_CATCHES_ALL = re.compile(r"except\s*:|\b(?:Base)?Exception\b")
_TESTS_FOR = r"hasattr|getattr|method_exists|function_exists|respond_to\?|typeof"
_syntax = lru_cache(maxsize=2)(Source.syntax)


def enclosing(source: Source, use: Reference) -> list[Node]:
    """List the nodes that a use stands in, innermost first."""
    root, row = _syntax(source), use.start
    if root is None:
        return []
    line = source.lines[row]
    column = use.column - 1 if use.column else len(line) - len(line.lstrip())
    node = root.descendant_for_point_range((row, column), (row, column + 1))
    return [node, *ancestors(node)] if node else []


def is_expected_to_fail(source: Source, use: Reference, around: Rows) -> bool:
    """Whether the code reckons with a use's failure, as a test or an optional import does."""
    if _SILENCED.search("\n".join(source.lines[max(use.start - 1, 0) : use.end])):
        return True
    nodes = enclosing(source, use)
    tested = re.compile(rf"\b(?:{_TESTS_FOR})\W.*\b{re.escape(use.chain[-1])}\b")
    conditions = (text_of(part) for node in nodes if (part := select(node, "condition")))
    if any(map(tested.search, (*pick(source.lines, around), *conditions))):
        return True
    for inner, node in pairwise(nodes):
        if node.type == "function_definition":
            break  # it runs later, outside what its definition stands in
        if _expects_failure(node, inner, use.imported):
            return True
    return False


def _expects_failure(node: Node, inner: Node, is_import: bool) -> bool:
    if node.type == "try_statement" and inner == select(node, "body"):
        heads = [_head(child) for child in node.children if child.type == "except_clause"]
        return any(re.search(_ERRORS, h) or (is_import and _CATCHES_ALL.search(h)) for h in heads)
    if node.type == "with_statement":
        return _EXPECTS.search(_head(node)) is not None
    if node.type in ("call", "call_expression") and (callee := select(node, "function")):
        name = select(callee, "property") or select(callee, "attribute") or callee
        if "raises" in text_of(name).lower():
            return _EXPECTS.search(text_of(node)) is not None
        return _ASSERTS.search(text_of(callee)) is not None
    return False


def _head(statement: Node) -> str:
    return " ".join(text_of(child) for child in statement.children if child.type != "block")


def is_patched(source: Source, use: Reference, around: Rows) -> bool:
    """Whether the code around a call puts something else in the place of what it calls."""
    word = re.escape(use.chain[-1])
    patch = rf"\.{word}\s*=(?!=)|\b(?:patch|setattr)\b[^()]*\([^()]*[\"'.]{word}[\"']"
    return use.called and re.search(patch, "\n".join(pick(source.lines, around))) is not None
