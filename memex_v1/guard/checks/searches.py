"""Search the worktree for other definitions of a name. Each search runs once in a check."""

import re
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from memex_v1.code.languages import related
from memex_v1.code.outline import Kind
from memex_v1.code.resolve import Resolver, Target, language_at
from memex_v1.guard.grounding.context import CheckContext

MAX_FILES = 30  # that one search parses

_files: WeakKeyDictionary[CheckContext, dict[str, list[str]]] = WeakKeyDictionary()
_namesakes: WeakKeyDictionary[Resolver, dict[str, list[Target]]] = WeakKeyDictionary()
_subclasses: WeakKeyDictionary[Resolver, dict[tuple[str, str], tuple[list[Target], bool]]] = (
    WeakKeyDictionary()
)


def files_with(context: CheckContext, word: str) -> list[str]:
    known = _files.setdefault(context, {})
    if word not in known:
        known[word] = context.worktree.files_with({word})
    return known[word]


def namesakes(context: CheckContext, resolver: Resolver, word: str) -> list[Target]:
    """Return the definitions of a word in the files that have changed, or that were seen."""
    known = _namesakes.setdefault(resolver, {})
    if word not in known:
        known[word] = [
            Target(path, symbol)
            for path in dict.fromkeys([*resolver.files.changed(word), *context.edited])
            for symbol in resolver.files.outline(path).symbols.values()
            if symbol.leaf == word and symbol.kind is not Kind.IMPORT
        ]
    return known[word]


def subclasses(
    context: CheckContext, resolver: Resolver, base: Target
) -> tuple[list[Target], bool]:
    """Return the classes that extend `base` at any remove, and whether those are all."""
    known = _subclasses.setdefault(resolver, {})
    if base.key not in known:
        known[base.key] = _find_subclasses(context, resolver, base)
    return known[base.key]


def _find_subclasses(
    context: CheckContext, resolver: Resolver, base: Target
) -> tuple[list[Target], bool]:
    found: list[Target] = []
    parsed: set[str] = set()
    searched: set[str] = set()
    names = {base.symbol.leaf}
    while names:
        searched |= names
        for path in _extending(context, resolver, base, names):
            if path not in parsed:
                if len(parsed) == MAX_FILES:
                    return found, False
                parsed.add(path)
                symbols = resolver.files.outline(path).symbols.values()
                heirs = (Target(path, symbol) for symbol in symbols if symbol.bases)
                found += (h for h in heirs if base.key in [a.key for a in resolver.ancestors(h)])
        names = {each.symbol.leaf for each in found} - searched
    return found, True


def _extending(
    context: CheckContext, resolver: Resolver, base: Target, names: set[str]
) -> Iterator[str]:
    """Yield the files that have one of these names in the head of a class, or give it another."""
    name = rf"\b(?:{'|'.join(map(re.escape, sorted(names)))})\b"
    head = r"\b(?:class|interface|object) +\w+(?:[^{\n]|\n(?<!:\n)){0,300}?"
    pattern, language = re.compile(rf"{head}{name}|{name} as "), language_at(base.path)
    for path in dict.fromkeys([*context.worktree.files_with(names), *context.edited]):
        if related(path, language) and pattern.search(resolver.files.text(path)):
            yield path
