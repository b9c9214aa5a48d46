"""Parsers and compiled queries, made on first use."""

import threading
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import tree_sitter
from tree_sitter import Node, Parser, Query, QueryCursor

from memex_v1.code.language import Captures, Language
from memex_v1.code.lines import Rows, span


class _Grammar(NamedTuple):
    language: tree_sitter.Language
    definitions: Query
    uses: Query
    uses_text: str


_FOR_CALLS = (b"@call", b"@scope", b"@local", b"@parameters", b"@unshadowed")

_grammars: dict[str, _Grammar] = {}
_local = threading.local()  # a Parser belongs to the thread that made it


def parse(language: Language, text: str) -> Node:
    parsers: dict[str, Parser] = _local.__dict__
    if language.name not in parsers:
        parsers[language.name] = Parser(_grammar(language).language)
    text = language.prepare(text).replace("\0", "␀")  # grammars take a NUL for the end of the file
    return parsers[language.name].parse(text.encode(errors="replace")).root_node


def match_definitions(language: Language, root: Node) -> list[Captures]:
    matches = QueryCursor(_grammar(language).definitions).matches(root)
    return [language.refine(found) for _, found in matches]


def match_uses(language: Language, root: Node) -> list[Captures]:
    return [found for _, found in QueryCursor(_grammar(language).uses).matches(root)]


def match_calls(language: Language, root: Node) -> list[Captures]:
    """Each call, and as much of `match_uses` as it takes to tell local names."""
    return [found for _, found in QueryCursor(_calls_query(language)).matches(root)]


@cache
def _calls_query(language: Language) -> Query:
    grammar = _grammar(language)
    text = "\n".join([grammar.uses_text, *(f"({kind}) @call" for kind in language.calls)])
    query, source = Query(grammar.language, text), text.encode()
    for index in range(query.pattern_count):
        pattern = source[query.start_byte_for_pattern(index) : query.end_byte_for_pattern(index)]
        if not any(part in pattern for part in _FOR_CALLS):
            query.disable_pattern(index)
    return query


def end_row(node: Node) -> int:
    """The row after a node's last. Some grammars count the closing newline into a node."""
    row, column = node.end_point
    return row + 1 if column or row == node.start_point.row else row


def other_blocks(language: Language, text: str, rows: Rows) -> Rows:
    """The inner rows of the blocks that do not reach into `rows`."""
    inner, stack = 0, [parse(language, text)]
    while stack:
        node = stack.pop()
        start, end = node.start_point.row, end_row(node)
        if node.type in language.blocks and not rows & span(start, end):
            inner |= span(start + 1, end - 1)
        elif end - start > 2:
            stack += node.named_children
    return inner


def _grammar(language: Language) -> _Grammar:
    if language.name not in _grammars:
        grammar = tree_sitter.Language(language.grammar())
        folder, stems = files("memex_v1.code.languages"), language.queries or language.name
        sources = (folder.joinpath(f"{stem}.scm").read_text("utf-8") for stem in stems.split())
        parts = (source.partition("\n;; uses\n") for source in sources)
        definitions, _, uses = map("\n".join, zip(*parts, strict=True))
        _grammars[language.name] = _Grammar(
            grammar, Query(grammar, definitions), Query(grammar, uses), uses
        )
    return _grammars[language.name]
