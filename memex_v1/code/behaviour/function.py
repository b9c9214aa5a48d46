"""Read the definitions of a function from its source."""

import re
from typing import NamedTuple

from tree_sitter import Node

from memex_v1.code.behaviour.parameters import Input, find_inputs
from memex_v1.code.behaviour.reading import Reader
from memex_v1.code.behaviour.semantics import SEMANTICS
from memex_v1.code.behaviour.terms import BLOCK, TOKEN, Doubt, Term
from memex_v1.code.nodes import text_of
from memex_v1.code.outline import Kind, Outline, module
from memex_v1.code.parse.definitions import Definition, ParsedText
from memex_v1.code.source import SymbolInSource

_MOST_NODES = 6_000
# The parts of a header that only say who may call, or how it is checked and compiled.
_SIGNATURE = re.compile(
    r"(?:public|private|protected|internal|fileprivate|open|final|export|inline|pub(?:\(.*\))?"
    r"|@(?:\w+\.)?(?:[Oo]verride|final|discardableResult|inlinable)|@SuppressWarnings\(.*\)"
    r"|#\[(?:inline|must_use|allow|expect|cold|doc)\b.*\]|->|:)"
)
_TYPE_PARAMETERS = ("type_parameters", "type_parameter_list", "where_clause")
_PLAIN_DECORATOR = re.compile(r"@(?:staticmethod|classmethod)")


class Function(NamedTuple):
    """One definition. `root` is all of it but the signature: its body, decorators and receiver."""

    root: Term
    body: Term
    inputs: list[Input]
    result: str  # its declared type
    is_wrapped: bool  # a decorator may give it other arguments than a call does


def read_functions(found: SymbolInSource) -> list[Function]:
    """Read a function's definitions that have a body. There are several if it is overloaded."""
    source, symbol = found
    is_known = source.format in SEMANTICS and symbol.kind is Kind.FUNCTION and not symbol.damaged
    if not is_known or (tree := source.parsed(symbol.rows)) is None:
        raise Doubt
    definitions = [d for d in tree.definitions if symbol.name in d.names]
    if not definitions or sum(d.node.descendant_count for d in definitions) > _MOST_NODES:
        raise Doubt
    extent = range(definitions[0].extent[0].start_byte, definitions[-1].extent[-1].end_byte)
    reader = Reader(tree, extent, _casts(source.outline))
    return [
        _function(tree, d, reader)
        for d in definitions
        if d.node.type not in tree.language.overloads
    ]


def _function(tree: ParsedText, definition: Definition, reader: Reader) -> Function:
    inputs = list(find_inputs(tree.language, definition, reader))
    body, result = definition.part("body"), definition.part("type")
    header = [n for node in definition.extent for n in _header(node, body)]
    named = ("name", "local", "parameters", "grant")
    parts = [node for part in named for node in definition.parts.get(part, ())]
    if result and result.type != "parameter_list":  # Go's results can be variables
        parts.append(result)
    parts += (node for node in header if _is_signature(node))
    if tree.language.name == "swift":  # its parameters are not in a node of their own
        parts += (n for n in header if n.type in (",", "=") or n.prev_sibling in _signs(header))
    reader.omitted = {node.id for node in parts}
    terms = [reader.read(node) for node in definition.extent if node.id not in reader.omitted]
    inner = reader.terms.get(body.id) if body else None
    if inner is not None and inner.kind == "function_body":
        inner = next((part for part in inner.parts if part.kind == BLOCK), inner)
    is_wrapped = any(
        node.type == "decorator" and not _PLAIN_DECORATOR.fullmatch(text_of(node))
        for node in header
    )
    root = Term("", "", [piece for term in terms for piece in _opened(term, inner)])
    # The names within a parameter's pattern have no position by which to know them.
    unpacked = reader.names_bound_in(parts) - {parameter.name for parameter in inputs}
    root.children.append(Term(TOKEN, mentions=tuple(unpacked)))
    block = inner if inner is not None and inner.kind == BLOCK else Term(BLOCK)
    return Function(root, block, inputs, text_of(result) if result else "", is_wrapped)


def _header(node: Node, body: Node | None) -> list[Node]:
    if node == body:
        return []
    return [node, *(inner for child in node.children for inner in _header(child, body))]


def _signs(header: list[Node]) -> list[Node]:
    return [node for node in header if node.type == "="]


def _is_signature(node: Node) -> bool:
    is_short = node.end_byte - node.start_byte < 200
    return node.type in _TYPE_PARAMETERS or (is_short and bool(_SIGNATURE.fullmatch(text_of(node))))


def _opened(term: Term, body: Term | None) -> list[Term]:
    """Take apart the terms around the body, which would make it look like an inner function's."""
    if term is body or all(inner is not body for inner in term.walk()):
        return [term] if term.children or term.text or term is body else []
    if term.kind == "function_body":
        return [term]
    return [piece for child in term.children for piece in _opened(child, body)]


def _casts(outline: Outline) -> set[str]:
    """List the spellings of Python's `typing.cast` in a file."""
    typing = module("typing")
    spellings = {(typing, "cast"): "{}", (typing,): "{}.cast"}
    imports = (symbol for symbol in outline.children("") if symbol.kind is Kind.IMPORT)
    return {spellings[each.type].format(each.name) for each in imports if each.type in spellings}
