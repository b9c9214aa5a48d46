"""All that the graph needs of one version of one file, from one parse."""

from __future__ import annotations

import pickle
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import starmap
from typing import NamedTuple

from memex_v1.code import lockfiles
from memex_v1.code.languages import DATA
from memex_v1.code.lines import pick
from memex_v1.code.outline import CALL, MODULE, Chain, Kind, Outline, Span, Symbol
from memex_v1.code.parse.calls import CallsAndImports
from memex_v1.code.source import TEXT, Source
from memex_v1.knowledge import extractors
from memex_v1.knowledge.graph.versions import fingerprint, text_of
from memex_v1.knowledge.model.rows import PACKAGE, Node
from memex_v1.knowledge.text.terms import distinct_terms

FORMAT = 5  # raise this when the same bytes would give another sketch
FORWARDED = "_memex_forwarded_"  # before a word that a file mentions
HAS_TODO = "_memex_remarked_"  # a word that each file with a TODO comment is found by
_WORD = re.compile(r"\w+")
_KINDS = {kind: kind.name.lower() for kind in Kind}
_SIGNATURE_LINES, _SIGNATURE_LENGTH = 31, 200
_TERMS = 200  # of one node
_KEYS = 200  # of one data file: the rest is data, not configuration


class TodoComment(NamedTuple):
    name: str  # of the symbol that it stands in or above
    mined: extractors.Mined


class SummaryDetails(NamedTuple):
    nodes: list[Node]
    lines: dict[str, tuple[int, int]]
    remarks: list[TodoComment]

    def packed(self) -> bytes:
        """Pickle takes several times as long over a named tuple as over a plain one."""
        return zlib.compress(pickle.dumps(([*map(tuple, self.nodes)], *self[1:])), 1)

    @staticmethod
    def unpacked(data: bytes) -> SummaryDetails:
        nodes, lines, remarks = pickle.loads(zlib.decompress(data))
        return SummaryDetails(list(map(Node._make, nodes)), lines, remarks)


class PackedSummary(NamedTuple):
    links: bytes
    details: bytes
    defined: str  # words, by which the file can be found
    mentioned: str


class FileSummary:
    """Resolving a name needs the outlines of many files and nothing more, so the rest waits.

    Nor does it need to know where symbols stand, so those of this outline have no spans.
    """

    def __init__(self, links: bytes, details: bytes) -> None:
        self.weight, self.packed_details = len(links) * 12 + len(details), details
        self.format, self.size, symbols, self._reach = pickle.loads(links)
        self.outline = Outline(starmap(Symbol, symbols))

    @property
    def calls_and_imports(self) -> CallsAndImports:
        return CallsAndImports(*pickle.loads(self._reach))

    @property
    def details(self) -> SummaryDetails:
        return SummaryDetails.unpacked(self.packed_details)


def summarize(path: str, source: Source) -> PackedSummary:
    """A file on which the outliner fails is a module without symbols: it must not cost the rest."""
    try:
        return _summarize(path, source)
    except Exception:
        return _summarize(path, Source(TEXT, source.text))


def _summarize(path: str, source: Source) -> PackedSummary:
    if lock := lockfiles.format_of(path):
        reach, outline, details = CallsAndImports([], []), Outline(), _of_lock(path, source, lock)
    else:
        reach = source.calls_and_imports()
        outline = _without_data(source)
        details = _of_code(path, source, outline)
    symbols = outline.symbols.values()
    imported = [(s.parent, s.type) for s in symbols if s.kind is Kind.IMPORT and s.type]
    imports = [*dict.fromkeys(i for i in (*reach.imports, *imported) if i[1][0].startswith(MODULE))]
    plain = [(s.name, s.parent, s.kind, (), s.type, s.bases) for s in symbols]
    links = source.format, len(source.text), plain, pickle.dumps((reach.calls, imports))
    chains = {chain for _, chain in (*reach.calls, *imports)}.union(*map(chains_of, symbols))
    defined = words_of([symbol.name for symbol in symbols if symbol.kind is not Kind.IMPORT])
    return PackedSummary(
        pickle.dumps(links),
        details.packed(),
        " ".join(defined | {HAS_TODO} if details.remarks else defined),
        " ".join(words_of(set().union(*chains)).union(_forwarded(symbols))),
    )


def _forwarded(symbols: Iterable[Symbol]) -> Iterator[str]:
    """What it passes on under another name or none, so that its importers need not mention it."""
    for symbol in symbols:
        if symbol.type and symbol.kind is not Kind.FUNCTION and symbol.type[-1] != CALL:
            last = _WORD.findall(symbol.type[-1])[-1:]
            yield from (FORWARDED + word for word in last if word != symbol.leaf)


def chains_of(symbol: Symbol) -> tuple[Chain, ...]:
    """What its members depend on. In some languages its class is in another file."""
    return symbol.type, *symbol.bases, (symbol.parent,)


def words_of(names: Iterable[str]) -> set[str]:
    return set(_WORD.findall(" ".join(names)))


def _without_data(source: Source) -> Outline:
    if source.format not in DATA or source.format == "sql":
        return source.outline
    outermost = sorted(source.outline.symbols.values(), key=lambda symbol: symbol.name.count("."))
    return Outline(sorted(outermost[:_KEYS], key=lambda symbol: symbol.row))


def _of_code(path: str, source: Source, outline: Outline) -> SummaryDetails:
    lines, around = source.lines, _around(path)
    symbols = [symbol for symbol in outline.symbols.values() if symbol.kind is not Kind.IMPORT]
    nodes = [_node(path, lines, outline, symbol, around) for symbol in symbols]
    loose = "" if source.format in DATA else "\n".join(_loose(lines, outline))
    words = " ".join([around, *distinct_terms(loose)[:_TERMS]])
    whole = Node(path, "", "module", "", fingerprint(source.text), words)
    spans = {s.name: ((main := _main(s)).start + 1, main.end) for s in symbols} | {
        "": (1, len(lines))
    }
    remarks = [
        TodoComment(_owner(symbols, lines, m.row), m) for m in extractors.in_comments(source)
    ]
    return SummaryDetails([whole, *nodes], spans, remarks)


def _node(path: str, lines: Sequence[str], outline: Outline, symbol: Symbol, around: str) -> Node:
    text, (start, body, _) = text_of(lines, symbol), _main(symbol)
    header = lines[start : min(body, start + _SIGNATURE_LINES)]
    signature = "\n".join([line[:_SIGNATURE_LENGTH] for line in header])
    kind, words = _KINDS[symbol.kind], ""
    if kind != "field":  # which is found through its class
        has_members = outline.children(symbol.name)
        own = "\n".join(pick(lines, outline.own_rows(symbol))) if has_members else text
        words = " ".join([around, *distinct_terms(f"{symbol.name} {own}")[:_TERMS]])
    return Node(path, symbol.name, kind, signature, fingerprint(text, symbol.leaf), words)


def bare_terms(path: str, name: str, kind: str) -> str:
    """Those of a node's terms that do not come from its text."""
    around = "" if lockfiles.format_of(path) else _around(path)
    return "" if kind == "field" else " ".join([around, *distinct_terms(name)[:_TERMS]]).strip()


@lru_cache(maxsize=1)
def _around(path: str) -> str:
    return " ".join(distinct_terms(path.rpartition(".")[0]))


def _main(symbol: Symbol) -> Span:
    """Of a function's overloads, the one with the longest body implements it."""
    if symbol.kind is Kind.FUNCTION and symbol.spans[1:]:
        return max(symbol.spans, key=lambda span: span.end - span.body)
    return symbol.spans[0]


def _loose(lines: Sequence[str], outline: Outline) -> Iterator[str]:
    at = 0
    for start, _, end in sorted(span for symbol in outline.children("") for span in symbol.spans):
        yield from lines[at:start]
        at = max(at, end)
    yield from lines[at:]


def _owner(symbols: Sequence[Symbol], lines: Sequence[str], row: int) -> str:
    """The function or class that a comment stands right above, or else the innermost around it."""
    spans = [
        (s, span) for s in symbols if s.kind in (Kind.FUNCTION, Kind.CLASS) for span in s.spans
    ]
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
        words = " ".join(distinct_terms(name))
        nodes.append(Node(path, name, PACKAGE, versions, fingerprint(f"{name} {versions}"), words))
    return SummaryDetails(
        nodes, {name: (found[0].row + 1,) * 2 for name, found in pins.items()}, []
    )
