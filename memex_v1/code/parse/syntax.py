"""Parse text with tree-sitter, and run a language's queries on the tree."""

from bisect import bisect
from functools import cache, cached_property
from importlib.resources import files

import tree_sitter
from tree_sitter import Node, Parser, Query, QueryCursor

from memex_v1.code.language import Captures, Language
from memex_v1.code.lines import Rows, span
from memex_v1.code.nodes import end_row
from memex_v1.code.parse.failures import ParseFailure
from memex_v1.util.trials import Grammar, Outcome, try_parse

_FOR_CALLS = (b"@call", b"@scope", b"@local", b"@parameters", b"@unshadowed")


class _Grammar:
    """Compiles a language's queries on first use: one can take longer than a check may."""

    def __init__(self, language: type[Language], stems: str) -> None:
        self.language, self._calls = _loaded(language.grammar), language.calls
        folder = files(language.__module__.rpartition(".")[0])
        sources = (folder.joinpath(f"{stem}.scm").read_text("utf-8") for stem in stems.split())
        parts = (source.partition("\n;; uses\n") for source in sources)
        self._definitions, _, self._uses = map("\n".join, zip(*parts, strict=True))

    @cached_property
    def for_checks(self) -> tuple[Query, Query]:
        """The queries for definitions and for uses. A check needs both, so they come together."""
        return Query(self.language, self._definitions), Query(self.language, self._uses)

    @cached_property
    def for_graph(self) -> tuple[Query, int]:
        """Definitions and calls in one query, and the first pattern that is no definition's."""
        calls = (f"({kind}) @call" for kind in self._calls)
        text = "\n".join([self._definitions, self._uses, *calls])
        query, source = Query(self.language, text), text.encode()
        starts = [*map(query.start_byte_for_pattern, range(query.pattern_count))]
        first = bisect(starts, len(self._definitions.encode()))
        for index in range(first, len(starts)):
            pattern = source[starts[index] : query.end_byte_for_pattern(index)]
            if not any(part in pattern for part in _FOR_CALLS):
                query.disable_pattern(index)
        return query, first


_compiled = cache(_Grammar)


@cache
def _grammar(language: Language) -> _Grammar:
    """Return the queries of the class that names them, which its subclasses share."""
    own = type(language)
    naming = next((each for each in own.__mro__ if vars(each).get("queries")), own)
    return _compiled(naming, language.queries or language.name)


@cache
def _loaded(grammar: Grammar) -> tree_sitter.Language:
    return tree_sitter.Language(grammar())


def parse(language: Language, text: str) -> Node:
    text = language.prepare(text).replace("\0", "␀")  # grammars take a NUL for the end of the file
    return parse_bytes(language.grammar, text.encode(errors="replace"))


def parse_bytes(grammar: Grammar, data: bytes) -> Node:
    """Parse `data`, or raise ParseFailure if the grammar crashes or hangs on it in a trial."""
    outcome = try_parse(grammar, data)
    if outcome in (Outcome.CRASHED, Outcome.TIMED_OUT):
        raise ParseFailure(f"the grammar {outcome.value}")
    return Parser(_loaded(grammar)).parse(data).root_node  # a new parser, as in the trial


def match_definitions(language: Language, root: Node) -> list[Captures]:
    query, _ = _grammar(language).for_checks
    return [language.refine(found) for _, found in QueryCursor(query).matches(root)]


def match_uses(language: Language, root: Node) -> list[Captures]:
    _, query = _grammar(language).for_checks
    return [found for _, found in QueryCursor(query).matches(root)]


def match_with_calls(language: Language, root: Node) -> tuple[list[Captures], list[Captures]]:
    """Match the definitions; and each call, with as much of `match_uses` as tells local names.

    Most of what a query costs is the walk over the tree, so these share one.
    """
    query, first = _grammar(language).for_graph
    matches = QueryCursor(query).matches(root)
    definitions = [language.refine(found) for index, found in matches if index < first]
    return definitions, [found for index, found in matches if index >= first]


def other_blocks(language: Language, text: str, rows: Rows) -> Rows:
    """Find the inner rows of the blocks that do not reach into `rows`."""
    inner, stack = 0, [parse(language, text)]
    while stack:
        node = stack.pop()
        start, end = node.start_point.row, end_row(node)
        if node.type in language.blocks and not rows & span(start, end):
            inner |= span(start + 1, end - 1)
        elif end - start > 2:
            stack += node.named_children
    return inner
