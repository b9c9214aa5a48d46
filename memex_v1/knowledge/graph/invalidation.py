"""Find the files whose edges may differ after some files have changed.

A file's edges depend on other files only through the names that it mentions. So this starts from
the names that came, went or changed their type, and resolves them, before and after, in the files
that mention them. Where one of those defines a symbol that now means something else, such as a
subclass or a re-export, its name spreads in turn. An edit inside a function's body spreads nowhere.
"""

import posixpath
import re
from collections.abc import Collection, Iterator
from enum import Enum, auto
from functools import lru_cache

from memex_v1.code import lockfiles
from memex_v1.code.language import ModuleFiles
from memex_v1.code.languages import language_of
from memex_v1.code.outline import FIXTURE, Chain, Kind, Outline, Symbol
from memex_v1.code.resolve import Resolver, Target, Unresolved, language_at
from memex_v1.code.wrapped import callees
from memex_v1.knowledge.graph.file_index import FileIndex
from memex_v1.knowledge.graph.summary import FORWARDED, chains_of, words_of

# Files that say where modules are, and for which ecosystem. The last two only by being there.
_LAYOUTS = {
    "npm": re.compile(r"(?:^|/)(?:package|[jt]sconfig[\w.-]*)\.json$"),
    "go": re.compile(r"(?:^|/)go\.mod$"),
    "rust": re.compile(r"(?:^|/)Cargo\.toml$"),
    "python": re.compile(r"(?:^|/)(?:pyproject\.toml|setup\.py)$"),
    "java": re.compile(r"(?:^|/)(?:pom\.xml|build\.gradle(?:\.kts)?)$"),
}
_STANDS_FOR_FOLDER = ("__init__", "index", "mod", "lib")
_VERSION = re.compile(r'\d+\.\d+[^"\s]*')
_FEW = 20  # files, which are looked into without a search for a rarer word

_Wave = dict[str, set[str]]  # files, each with the words that may mean something else in it


class _Visibility(Enum):
    """The files in which a symbol's name can mean that symbol."""

    ITSELF = auto()
    IMPORTERS = auto()
    ANYWHERE = auto()


def affected(old: FileIndex, new: FileIndex, changed: Collection[str]) -> set[str]:
    paths, wave = set(filter(new.includes, changed)), _Wave()
    for path in paths:
        for words, holders in _first_words(old, new, path):
            for holder in holders:
                wave.setdefault(holder, set()).update(words)
    for path in changed:
        paths.update(_by_layout(old, new, path))
    comparison, spread = _Comparison(old, new, set(paths)), set[str]()
    while wave:
        passed = {path: comparison.passed_on(path, words) for path, words in wave.items()}
        others = wave.keys() - paths
        paths.update(p for p in others if passed[p] or comparison.leads_elsewhere(p, wave[p]))
        words = set[str]().union(*passed.values()) - spread
        spread |= words
        wave = dict.fromkeys(new.files_with("mentioned", words), words)
    return paths


def _first_words(old: FileIndex, new: FileIndex, path: str) -> Iterator[tuple[set[str], set[str]]]:
    """Yield the names that changed in a file, with the files in which they may refer to it."""
    outlines = old.outline(path), new.outline(path)
    before, after = ({n: _signature(s) for n, s in o.symbols.items()} for o in outlines)
    names, lone = {name for name, _ in before.items() ^ after.items()}, before.keys() ^ after.keys()
    words: dict[_Visibility, set[str]] = {reach: set() for reach in _Visibility}
    if old.exists(path) != new.exists(path):
        words[_Visibility.ANYWHERE] = words_of(_module_names(old, new, path))
    for index, outline in zip((old, new), outlines, strict=True):
        for symbol in filter(None, map(outline.symbols.get, names)):
            if symbol.parent not in lone:  # or its class speaks for it
                reach = _visibility(path, outline, symbol)
                words[reach] |= words_of(_names_for(new, index, path, symbol))
    for reach, found in words.items():
        if found:
            holders = set() if reach is _Visibility.ITSELF else new.files_with("mentioned", found)
            if reach is _Visibility.IMPORTERS and len(holders) > _FEW:
                holders = _importers_among(new, path, holders)
            yield found, {path, *holders}


def _visibility(path: str, outline: Outline, symbol: Symbol) -> _Visibility:
    """Narrow the search, or adding `import os` to one file would relink all that use `os`."""
    language, is_import = language_at(path), symbol.kind is Kind.IMPORT
    if language.export:  # a file that imports or exports nothing is a script, and shares its names
        is_module = any(other.kind is Kind.IMPORT for other in outline.symbols.values())
        is_private = is_module and not symbol.parent and not symbol.name.startswith(language.export)
        is_private = is_private and symbol not in outline.star_imports
        return _Visibility.ITSELF if is_private else _Visibility.ANYWHERE
    if symbol.leaf.startswith(FIXTURE) or posixpath.basename(path) == "conftest.py":
        return _Visibility.ANYWHERE  # a test takes a fixture without an import
    if is_import and language.packages:
        return _Visibility.ITSELF
    is_named = posixpath.basename(path).partition(".")[0] not in _STANDS_FOR_FOLDER
    is_sealed = is_import or (language.needs_import and not symbol.parent)
    return _Visibility.IMPORTERS if is_named and is_sealed else _Visibility.ANYWHERE


def _importers_among(index: FileIndex, path: str, holders: set[str]) -> set[str]:
    """Keep the holders that name the file, unless some file re-exports it under another name."""
    routes = words_of([posixpath.basename(path).partition(".")[0]])
    if language_at(path).bare_modules:
        routes.add("super")
    if not routes or index.files_with("mentioned", [FORWARDED + word for word in routes]):
        return holders
    return holders & index.files_with("mentioned", routes)


def _names_for(new: FileIndex, index: FileIndex, path: str, symbol: Symbol) -> list[str]:
    """Return the names by which other files reach a symbol."""
    outline = index.outline(path)
    if symbol in outline.star_imports:
        return list(_star_names(Resolver(index), path, symbol, set()))
    # A member such as `get` is mentioned everywhere, and its class perhaps nowhere.
    if owner := outline.holder_of(symbol) or outline.symbols.get(symbol.parent):
        find = new.summaries.files_with
        many = len(find("mentioned", words_of([symbol.leaf])))
        if many > _FEW and many > len(find("mentioned", words_of([owner.leaf]))):
            return [owner.leaf]
    return [symbol.leaf]


def _star_names(resolver: Resolver, path: str, star: Symbol, seen: set[str]) -> Iterator[str]:
    end = resolver.resolve(star.type, path, star.parent).end
    if isinstance(end, Target):
        yield from (s.leaf for s in resolver.files.outline(end.path).children(end.symbol.name))
    if not isinstance(end, ModuleFiles):
        return
    for other in set(end.paths) - seen:
        seen.add(other)
        outline = resolver.files.outline(other)
        yield from (symbol.leaf for symbol in outline.children(""))
        for further in outline.star_imports:
            yield from _star_names(resolver, other, further, seen)


def _module_names(old: FileIndex, new: FileIndex, path: str) -> Iterator[str]:
    """Yield the names by which a file that came or went may be imported."""
    folder, file = posixpath.split(path)
    yield (stem := file.partition(".")[0])
    if stem in _STANDS_FOR_FOLDER or language_at(path).packages:
        yield posixpath.basename(folder)
    while folder and not (old.entries(folder) and new.entries(folder)):
        folder, name = posixpath.split(folder)
        yield name


def _by_layout(old: FileIndex, new: FileIndex, path: str) -> Iterator[str]:
    folder, came_or_went = posixpath.dirname(path), old.exists(path) != new.exists(path)
    if came_or_went and posixpath.basename(path).partition(".")[0] in _STANDS_FOR_FOLDER:
        yield from filter(new.includes, (posixpath.join(folder, n) for n in new.entries(folder)))
    for ecosystem in (name for name, file in _LAYOUTS.items() if file.search(path)):
        texts = (_VERSION.sub("", index.text(path)) for index in (old, new))
        if came_or_went or (ecosystem not in ("python", "java") and len({*texts}) > 1):
            for other in filter(new.includes, {*new.committed(), *new.uncommitted}):
                language = language_of(other) or ""
                if ecosystem in (language, lockfiles.ecosystem_of(language)):
                    yield other


class _Comparison:
    """Resolves names before and after a change, but only in chains that have a changed word."""

    def __init__(self, old: FileIndex, new: FileIndex, changed: set[str]) -> None:
        self._new, self._changed = new, changed
        self._resolvers = Resolver(old), Resolver(new)

    def leads_elsewhere(self, path: str, words: set[str]) -> bool:
        summary = self._new.summary(path)
        calls, imports = summary.calls_and_imports if summary else ([], [])
        asked = [use for use in calls if _has(use[1], words)]
        asked += ((s, c) for s, chain in imports if _has(chain, words) for c in (chain[:1], chain))
        return any(
            len({_ends(resolver, chain, path, scope) for resolver in self._resolvers}) > 1
            for scope, chain in asked
        )

    def passed_on(self, path: str, words: set[str]) -> set[str]:
        """Return the names in a file that now mean something else."""
        outline, names = self._new.outline(path), list[str]()
        for symbol in outline.symbols.values():
            # A member of a class in this file passes nothing on that its class does not.
            chains = chains_of(symbol)[: -1 if symbol.parent in outline.symbols else None]
            if not any(_has(chain, words) for chain in chains if chain):
                continue
            if len({self._meaning(resolver, path, symbol) for resolver in self._resolvers}) == 1:
                continue
            if symbol in outline.star_imports:
                names += (n for r in self._resolvers for n in _star_names(r, path, symbol, set()))
            else:
                names.append(symbol.leaf)
        return words_of(names)

    def _meaning(self, resolver: Resolver, path: str, symbol: Symbol) -> tuple[object, ...]:
        """Return what a symbol resolves to, and the members that its value has."""
        chains = filter(None, chains_of(symbol))
        ends = [resolver.resolve(symbol.type, path, symbol.name).end] if symbol.type else []
        types = [resolver.type_of(chain, path, symbol.name) for chain in chains]
        classes = [c for t in types if isinstance(t, Target) for c in (t, *resolver.ancestors(t))]
        made_from = filter(None, (symbol.type, *symbol.given))
        classes += (o for c in made_from for o in resolver.origins(c, path, symbol.name))
        changed = (c for c in classes if c.path in self._changed)
        return (
            *map(_end, (*ends, *types, *classes)),
            *(_members(resolver.files.outline(c.path), c.symbol) for c in changed),
        )


def _has(chain: Chain, words: set[str]) -> bool:
    return not words.isdisjoint(_words_in(chain))


@lru_cache(maxsize=20_000)
def _words_in(chain: Chain) -> set[str]:
    return words_of(chain)


def _ends(resolver: Resolver, chain: Chain, path: str, scope: str) -> tuple[object, ...]:
    end = resolver.resolve(chain, path, scope).end
    return tuple(map(_end, (end, *callees(resolver, chain, path, scope))))


def _end(end: Target | ModuleFiles | Unresolved) -> object:
    return end.key if isinstance(end, Target) else end


def _members(outline: Outline, owner: Symbol) -> frozenset[object]:
    return frozenset((each.name, _signature(each)) for each in outline.descendants(owner.name))


def _signature(symbol: Symbol) -> tuple[object, ...]:
    """Return all that resolving a name can learn from a symbol."""
    return symbol.kind, symbol.type, symbol.bases, symbol.given
