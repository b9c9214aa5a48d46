"""Summarize one version of a file: all that the graph needs of it, from one parse.

Summaries are pickled into a cache that outlasts upgrades, so they hold plain data and no classes.
"""

from __future__ import annotations

import pickle
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from memex_v1.code import lockfiles, secrets
from memex_v1.code.languages import DATA
from memex_v1.code.lines import pick, split
from memex_v1.code.outline import CALL, MODULE, Chain, Kind, Outline, Span, Symbol
from memex_v1.code.parse.calls import CallsAndImports
from memex_v1.code.source import TEXT, Source
from memex_v1.knowledge import extractors
from memex_v1.knowledge.graph.versions import fingerprint, text_of
from memex_v1.knowledge.model import node_text
from memex_v1.knowledge.model.fact import FactKind, new_id
from memex_v1.knowledge.model.rows import PACKAGE, Node
from memex_v1.knowledge.text import values

FORMAT = 9  # raise this when the same bytes would give another summary
FORWARDED = "_memex_forwarded_"  # before a word that a file mentions
HAS_TODO = "_memex_remarked_"  # a word that each file with a TODO comment is found by
_WORD = re.compile(r"\w+")
_KINDS = {kind: kind.name.lower() for kind in Kind}
_KINDS_BY_NAME = {name: kind for kind, name in _KINDS.items()}
_SIGNATURE_LINES = 31
_KEYS = 200  # of one data file: the rest is data, not configuration


class Todo(NamedTuple):
    id: str  # of its fact, from the words as written, whichever of them are hidden
    owner: str  # the symbol that it stands in or above
    text: str
    severity: str


class SummaryDetails(NamedTuple):
    nodes: list[Node]
    lines: dict[str, tuple[int, int]]
    todos: list[Todo]

    def packed(self) -> bytes:
        todos = [*map(tuple, self.todos)]
        return zlib.compress(pickle.dumps(([*map(tuple, self.nodes)], self.lines, todos)), 1)

    @staticmethod
    def unpacked(data: bytes) -> SummaryDetails:
        nodes, lines, todos = pickle.loads(zlib.decompress(data))
        return SummaryDetails(list(map(Node._make, nodes)), lines, list(map(Todo._make, todos)))


class PackedSummary(NamedTuple):
    links: bytes
    details: bytes
    defined: str  # words, by which the file can be found
    mentioned: str


class FileSummary:
    """A summary that unpacks at once only its outline, without spans: all that resolving needs."""

    def __init__(self, links: bytes, details: bytes) -> None:
        self.weight, self.packed_details = len(links) * 12 + len(details), details
        self.format, self.size, symbols, self._uses = pickle.loads(links)
        self.outline = Outline(
            Symbol(name, parent, _KINDS_BY_NAME[kind], (), type, bases, given=given)
            for name, parent, kind, type, bases, given in symbols
        )

    @property
    def calls_and_imports(self) -> CallsAndImports:
        return CallsAndImports(*pickle.loads(self._uses))

    @property
    def details(self) -> SummaryDetails:
        return SummaryDetails.unpacked(self.packed_details)


def summarize(path: str, source: Source) -> PackedSummary:
    """Summarize a file; as plain text if the parser fails, so that it does not cost the rest."""
    try:
        return _summarize(path, source)
    except Exception:
        return _summarize(path, Source(TEXT, source.text))


def _summarize(path: str, source: Source) -> PackedSummary:
    if lock := lockfiles.format_of(path):
        uses, outline, details = CallsAndImports([], []), Outline(), _of_lock(path, source, lock)
    else:
        uses = source.calls_and_imports()
        outline = _without_data(path, source)
        details = _of_code(path, source, outline)
    symbols = outline.symbols.values()
    imported = [(s.parent, s.type) for s in symbols if s.kind is Kind.IMPORT and s.type]
    imports = [*dict.fromkeys(i for i in (*uses.imports, *imported) if i[1][0].startswith(MODULE))]
    calls, imports = ([(s, _without_logins(c)) for s, c in each] for each in (uses.calls, imports))
    plain = list(map(_plain, symbols))
    links = source.format, len(source.text), plain, pickle.dumps((calls, imports))
    chains = {chain for _, chain in (*calls, *imports)}
    chains.update(_without_logins(chain) for symbol in symbols for chain in chains_of(symbol))
    defined = words_of([symbol.name for symbol in symbols if symbol.kind is not Kind.IMPORT])
    return PackedSummary(
        pickle.dumps(links),
        details.packed(),
        " ".join(defined | {HAS_TODO} if details.todos else defined),
        " ".join(words_of(set().union(*chains)).union(_forwarded(symbols))),
    )


def _plain(symbol: Symbol) -> tuple[object, ...]:
    type, given = _without_logins(symbol.type), tuple(map(_without_logins, symbol.given))
    return symbol.name, symbol.parent, _KINDS[symbol.kind], type, symbol.bases, given


def _without_logins(chain: Chain) -> Chain:
    """Take the login and the query from the URL that a module is imported by."""
    return (values.address(chain[0]), *chain[1:]) if chain and "://" in chain[0] else chain


def _forwarded(symbols: Iterable[Symbol]) -> Iterator[str]:
    """Yield the names that a file re-exports under another, which its importers never mention."""
    for symbol in symbols:
        if symbol.type and symbol.kind is not Kind.FUNCTION and symbol.type[-1] != CALL:
            last = _WORD.findall(symbol.type[-1])[-1:]
            yield from (FORWARDED + word for word in last if word != symbol.leaf)


def chains_of(symbol: Symbol) -> tuple[Chain, ...]:
    """Return what a symbol's members depend on. Its own class may be in another file."""
    return symbol.type, *symbol.bases, *symbol.given, (symbol.parent,)


def words_of(names: Iterable[str]) -> set[str]:
    return set(_WORD.findall(" ".join(names)))


def _without_data(path: str, source: Source) -> Outline:
    if source.format not in values.KEYED:
        return source.outline
    symbols = source.outline.symbols
    items = tuple(name for name in symbols if _is_named_by_a_key(source.outline, name))
    keys = (s for s in symbols.values() if not s.name.startswith(items))
    outermost = sorted(keys, key=lambda symbol: symbol.name.count("."))[:_KEYS]
    kept = (symbol for symbol in outermost if node_text.is_stored(path, symbol.name))
    return Outline(sorted(kept, key=lambda symbol: symbol.row))


def _is_named_by_a_key(outline: Outline, name: str) -> bool:
    """Whether this is an item of a list that goes by the value of its `key`."""
    fields = {child.leaf for child in outline.children(name)} if name.endswith("]") else set()
    return "key" in fields and fields.isdisjoint(["id", "name"])


def _of_code(path: str, source: Source, outline: Outline) -> SummaryDetails:
    lines = source.lines
    symbols = [symbol for symbol in outline.symbols.values() if symbol.kind is not Kind.IMPORT]
    searchable = split(values.searchable(source.format, source.text))
    searchable += [""] * (len(lines) - len(searchable))
    nodes = [_node(path, lines, searchable, outline, symbol) for symbol in symbols]
    loose = "" if source.format in DATA else "\n".join(_top_level_lines(searchable, outline))
    words = node_text.terms(path, "", "module", loose)
    whole = Node(path, "", "module", "", fingerprint(source.text), words)
    spans = {s.name: ((main := _main_span(s)).start + 1, main.end) for s in symbols}
    spans[""] = 1, len(lines)
    found = extractors.in_comments(source)
    todos = [_todo(path, _comment_owner(symbols, lines, each.row), each) for each in found]
    return SummaryDetails([whole, *nodes], spans, todos)


def _todo(path: str, owner: str, mined: extractors.Mined) -> Todo:
    id = new_id(FactKind.PROBLEM, path, owner, mined.text)
    return Todo(id, owner, secrets.redact(mined.text), mined.severity)


def _node(
    path: str, lines: Sequence[str], searchable: Sequence[str], outline: Outline, symbol: Symbol
) -> Node:
    name, kind, (start, body, _) = symbol.name, _KINDS[symbol.kind], _main_span(symbol)
    header = "\n".join(lines[start : min(body, start + _SIGNATURE_LINES)])
    if outline.children(name):
        own = "\n".join(pick(searchable, outline.own_rows(symbol)))
    else:
        own = text_of(searchable, symbol)
    signature = node_text.signature(path, name, kind, header)
    version = fingerprint(text_of(lines, symbol), symbol.leaf)
    return Node(path, name, kind, signature, version, node_text.terms(path, name, kind, own))


def _main_span(symbol: Symbol) -> Span:
    """Return a symbol's first span; of a function's overloads, the one with the longest body."""
    if symbol.kind is Kind.FUNCTION and symbol.spans[1:]:
        return max(symbol.spans, key=lambda span: span.end - span.body)
    return symbol.spans[0]


def _top_level_lines(lines: Sequence[str], outline: Outline) -> Iterator[str]:
    at = 0
    for start, _, end in sorted(span for symbol in outline.children("") for span in symbol.spans):
        yield from lines[at:start]
        at = max(at, end)
    yield from lines[at:]


def _comment_owner(symbols: Sequence[Symbol], lines: Sequence[str], row: int) -> str:
    """Name the function or class right below a comment, or else the innermost around it."""
    owners = (symbol for symbol in symbols if symbol.kind in (Kind.FUNCTION, Kind.CLASS))
    spans = [(symbol, span) for symbol in owners for span in symbol.spans]
    marker, below = lines[row].lstrip()[:1], row + 1
    while below < len(lines) and marker in "#/*-" and lines[below].lstrip()[:1] in (marker, "*"):
        below += 1
    holders = [(span.start, s.name) for s, span in spans if span.start <= row < span.end]
    following = [(below, s.name) for s, span in spans if span.start == below and marker in "#/*-"]
    return max([(-1, ""), *holders, *following])[1]


def _of_lock(path: str, source: Source, format: lockfiles.LockfileFormat) -> SummaryDetails:
    pins = lockfiles.pins(format, source.text)
    nodes = [Node(path, "", "module", "", fingerprint(source.text), "")]
    for name, found in pins.items():
        versions = ", ".join(dict.fromkeys(pin.version[:60] for pin in found))
        shown = node_text.signature(path, name, PACKAGE, versions)
        words = node_text.terms(path, name, PACKAGE)
        nodes.append(Node(path, name, PACKAGE, shown, fingerprint(f"{name} {versions}"), words))
    lines = {name: (found[0].row + 1,) * 2 for name, found in pins.items()}
    return SummaryDetails(nodes, lines, [])
