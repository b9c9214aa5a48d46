"""From a file's sketch to its part of the graph, by resolving each name that it reaches for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

from memex_v1.code.language import Module as Located
from memex_v1.code.outline import MODULE, Chain, Kind
from memex_v1.code.resolve import Nowhere, Resolver, Target
from memex_v1.knowledge.graph.atlas import Atlas
from memex_v1.knowledge.graph.rows import Edge, Module, Part, Relation
from memex_v1.knowledge.graph.sketch import Sketch

_PACKAGE_FILES = 30  # to which one import of a package is tied


def link(atlas: Atlas, paths: Iterable[str]) -> dict[str, Part | None]:
    resolver = Resolver(atlas)
    return {path: _part(atlas, resolver, path) for path in paths}


def _part(atlas: Atlas, resolver: Resolver, path: str) -> Part | None:
    sketch = atlas.sketch(path)
    if sketch is None:
        return None
    edges: dict[Edge, None] = {}
    for find in (_imports, _bases, _calls):
        with suppress(RecursionError):
            edges |= dict.fromkeys(find(resolver, path, sketch))
    nodes, lines, _ = sketch.details
    module = Module(path, atlas.version(path), sketch.format, sketch.size, lines)
    return Part(module, nodes, [e for e in edges if not e.to_path or atlas.sketch(e.to_path)])


def _imports(resolver: Resolver, path: str, sketch: Sketch) -> Iterator[Edge]:
    """To the module that is named, and to the symbol wherever re-exports lead."""
    for scope, chain in sketch.reach.imports:
        named, end = (resolver.resolve(c, path, scope).end for c in (chain[:1], chain))
        specifier = chain[0].removeprefix(MODULE)
        if named is Nowhere.EXTERNAL and specifier[:1] not in "./":
            yield Edge(Relation.REQUIRES.value, path, "", "", specifier)
        module = end if isinstance(end, Located) else named
        places = [(p, "") for p in module.paths] if isinstance(module, Located) else []
        places = places[:_PACKAGE_FILES]
        if isinstance(end, Target):
            places = [end.key, *(place for place in places if place[0] != end.path)]
        yield from (Edge(Relation.IMPORTS.value, path, "", *to) for to in places if to[0] != path)


def _bases(resolver: Resolver, path: str, sketch: Sketch) -> Iterator[Edge]:
    for symbol in sketch.outline.symbols.values():
        for chain in symbol.bases:
            base = resolver.type_of(chain, path, symbol.name)
            if isinstance(base, Target) and base.key != (path, symbol.name):
                yield Edge(Relation.INHERITS.value, path, symbol.name, *base.key)


def _calls(resolver: Resolver, path: str, sketch: Sketch) -> Iterator[Edge]:
    symbols, calls = sketch.outline.symbols, Relation.CALLS.value
    targets: dict[tuple[str, bool, Chain], Target | None] = {}
    for scope, chain in sketch.reach.calls:
        caller = symbols.get(scope)
        # A name means the same in all methods of a class, and they call much the same things.
        is_function = caller is not None and caller.kind is Kind.FUNCTION
        key = caller.parent if caller and is_function else scope, is_function, chain
        if key not in targets:
            targets[key] = resolver.resolve(chain, path, scope).target
        if target := targets[key]:
            name = scope if caller and caller.kind is not Kind.IMPORT else ""
            yield Edge(calls, path, name, target.path, target.symbol.name)
