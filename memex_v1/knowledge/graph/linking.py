"""Turn a file's summary into its nodes and edges, by resolving the names that it uses."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from memex_v1.code.language import ModuleFiles
from memex_v1.code.languages import related
from memex_v1.code.outline import MODULE, Chain, Kind, Outline
from memex_v1.code.resolve import Resolver, Target, Unresolved, language_at
from memex_v1.code.wrapped import callees
from memex_v1.knowledge.graph.file_index import FileIndex
from memex_v1.knowledge.graph.summary import SummaryDetails
from memex_v1.knowledge.model.rows import Edge, FileGraph, FileGraphs, ModuleRow, Relation

_Edge = tuple[str, str, str, str, str]
_Uses = list[tuple[str, Chain]]

_PACKAGE_FILES = 30  # to which one import of a package is tied
_IMPORTS, _REQUIRES = Relation.IMPORTS.value, Relation.REQUIRES.value
_CALLS, _INHERITS = Relation.CALLS.value, Relation.INHERITS.value


class LinkedFile(NamedTuple):
    """A file's graph in the form that is cheapest to send from one process to another."""

    version: str
    format: str
    size: int
    details: bytes
    edges: list[_Edge]


def link(index: FileIndex, paths: Iterable[str]) -> dict[str, LinkedFile | None]:
    resolver = Resolver(index)
    return {path: _linked(index, resolver, path) for path in paths}


def file_graphs(batch: Mapping[str, LinkedFile | None]) -> FileGraphs:
    return {path: linked and _file_graph(path, linked) for path, linked in batch.items()}


def _file_graph(path: str, linked: LinkedFile) -> FileGraph:
    nodes, lines, _ = SummaryDetails.unpacked(linked.details)
    module = ModuleRow(path, linked.version, linked.format, linked.size, lines)
    return FileGraph(module, nodes, list(map(Edge._make, linked.edges)))


def _linked(index: FileIndex, resolver: Resolver, path: str) -> LinkedFile | None:
    summary = index.summary(path)
    if summary is None:
        return None
    outline, (calls, imports) = summary.outline, summary.calls_and_imports
    edges: dict[_Edge, None] = {}
    for found in (
        _imports(resolver, path, imports),
        _bases(resolver, path, outline),
        _calls(resolver, path, outline, calls),
    ):
        with suppress(RecursionError):
            edges |= dict.fromkeys(found)
    outside = {to for to in {edge[3] for edge in edges} if to and not index.summary(to)}
    kept = [edge for edge in edges if edge[3] not in outside]
    version = index.version(path)
    return LinkedFile(version, summary.format, summary.size, summary.packed_details, kept)


def _imports(resolver: Resolver, path: str, imports: _Uses) -> Iterator[_Edge]:
    """Yield edges to the module that is named, and to the symbol wherever re-exports lead."""
    for scope, chain in imports:
        named = resolver.resolve(chain[:1], path, scope).end
        end = resolver.resolve(chain, path, scope).end
        specifier = chain[0].removeprefix(MODULE)
        if named is Unresolved.EXTERNAL and specifier[:1] not in "./":
            yield _REQUIRES, path, "", "", specifier
        module = end if isinstance(end, ModuleFiles) else named
        places = [(p, "") for p in module.paths] if isinstance(module, ModuleFiles) else []
        places = places[:_PACKAGE_FILES]
        if isinstance(end, Target):
            places = [end.key, *(place for place in places if place[0] != end.path)]
        yield from ((_IMPORTS, path, "", *to) for to in places if to[0] != path)


def _bases(resolver: Resolver, path: str, outline: Outline) -> Iterator[_Edge]:
    for symbol in outline.symbols.values():
        for chain in symbol.bases:
            base = resolver.type_of(chain, path, symbol.name)
            if isinstance(base, Target) and base.key != (path, symbol.name):
                yield _INHERITS, path, symbol.name, *base.key


def _calls(resolver: Resolver, path: str, outline: Outline, calls: _Uses) -> Iterator[_Edge]:
    # A name means the same in all methods of a class, and they call much the same things.
    known: dict[tuple[str, bool], dict[Chain, list[Target]]] = {}
    for scope, group in groupby(calls, itemgetter(0)):
        caller = outline.symbols.get(scope)
        name = scope if caller and caller.kind is not Kind.IMPORT else ""
        is_function = caller is not None and caller.kind is Kind.FUNCTION
        owner = caller.parent if caller and is_function else scope
        targets = known.setdefault((owner, is_function), {})
        for _, chain in group:
            if chain not in targets:
                called = callees(resolver, chain, path, scope)
                targets[chain] = [*called, *_definition_of(resolver, called[0])] if called else []
            for target in targets[chain]:
                yield _CALLS, path, name, target.path, target.symbol.name


def _definition_of(resolver: Resolver, declared: Target) -> list[Target]:
    """Find the definition of a function that a header declares, where there can be no doubt."""
    stem, _, suffix = declared.path.rpartition(".")
    if not suffix.startswith("h") or not language_at(declared.path).redeclares:
        return []
    files, symbol = resolver.files, declared.symbol
    others = (p for p in files.changed(symbol.leaf) if p.rpartition(".")[2].startswith("c"))
    namesakes = ((p, files.outline(p).symbols.get(symbol.name)) for p in others)
    found = [Target(p, s) for p, s in namesakes if s and related(p, language_at(declared.path))]
    name = posixpath.basename(stem)
    paired = [t for t in found if posixpath.basename(t.path).rpartition(".")[0] == name] or found
    return paired if len(paired) == 1 else []
