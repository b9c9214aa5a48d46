"""Grounding that can only be had by name: members of unknown things, and keys of data files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from memex_v1.code.languages import DATA, language_named, language_of, related
from memex_v1.code.outline import Kind, Reference, Symbol
from memex_v1.code.resolve import Target
from memex_v1.guard import recall
from memex_v1.guard.findings import Finding, about_symbol
from memex_v1.guard.policy import Role
from memex_v1.guard.scene import Scene


def members(scene: Scene, role: Role, path: str, reference: Reference) -> Iterator[Finding]:
    """The changed members of that name among those that the agent saw."""
    word, language = reference.chain[-1], language_named(language_of(path) or "")
    if language is None:
        return
    for other in scene.stale_with(word):
        if related(other, language):
            namesakes = [b for b in _seen_called(scene, other, word) if b.symbol.parent]
            unsure = len(namesakes) > 1 or word in language.stock_members
            for belief in namesakes:
                if reference.called or word not in language.stock_members:
                    guessed = Role.GUESSED if unsure else role
                    yield from filter(None, [about_symbol(scene, guessed, other, belief)])


def keys(
    scene: Scene, role: Role, word: str, references: Sequence[tuple[Role, Reference]]
) -> Iterator[Finding]:
    """The changed keys, tables and columns that `word` may name."""
    for path in filter(_is_data, scene.stale_with(word)):
        context = {reference.chain[-1] for _, reference in references}
        for belief in _seen_called(scene, path, word):
            if _is_meant(belief.symbol, context):
                yield from filter(None, [about_symbol(scene, role, path, belief)])
    for path in filter(_is_data, scene.few_moved) if _is_distinctive(word) else ():
        old = scene.worktree.source(scene.start, path)
        for symbol in old.outline.symbols.values() if word in old.text else ():
            target = Target(path, symbol)
            if symbol.leaf == word and not recall.definition_seen(scene, *target.key):
                used = recall.use_seen(scene, target, target, word)
                yield from filter(None, [used and about_symbol(scene, role, path, used)])


def _seen_called(scene: Scene, path: str, word: str) -> list[recall.Belief]:
    sight = scene.sights[path]
    names = {*scene.content.source(sight.latest.version).outline.symbols, *sight.behind}
    beliefs = (recall.definition_seen(scene, path, n) for n in sorted(names) if n.endswith(word))
    return [b for b in beliefs if b and b.symbol.leaf == word and b.symbol.kind is not Kind.IMPORT]


def _is_meant(key: Symbol, context: set[str]) -> bool:
    """A word as plain as `name` or `id` means a key only beside the name of the key's parent."""
    parent = key.parent.rpartition(".")[2]
    return not parent or parent in context or _is_distinctive(key.leaf)


def _is_distinctive(word: str) -> bool:
    return not word.isalpha() or not word[1:].islower() or len(word) > 6


def _is_data(path: str) -> bool:
    return language_of(path) in DATA
