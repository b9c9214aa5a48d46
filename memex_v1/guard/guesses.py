"""Grounding that can only be had by name: members of unknown things, and keys of data files."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from memex_v1.code import locks
from memex_v1.code.changes import Change
from memex_v1.code.language import Module
from memex_v1.code.languages import DATA, language_named, language_of, related
from memex_v1.code.languages.sql import RETIRED
from memex_v1.code.outline import Kind, Reference
from memex_v1.code.resolve import Nowhere, Resolver, Target
from memex_v1.code.source import MISSING, Source
from memex_v1.guard import recall
from memex_v1.guard.findings import Finding, Passage, about_symbol
from memex_v1.guard.mentions import Mention
from memex_v1.guard.policy import Extent, Role, judge
from memex_v1.guard.scene import Scene


def members(
    scene: Scene, now: Resolver, role: Role, path: str, reference: Reference
) -> Iterator[Finding]:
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
                    is_likely = not unsure and _knows_of(now, path, Target(other, belief.symbol))
                    guessed = role if is_likely else Role.GUESSED
                    yield from filter(None, [about_symbol(scene, guessed, other, belief)])


def _knows_of(now: Resolver, path: str, member: Target) -> bool:
    """Whether the file `path` names the member's class, or imports from the file that has it."""
    owner = member.symbol.parent.rpartition(".")[2]
    if re.search(rf"\b{re.escape(owner)}\b", now.files.text(path)):
        return True
    imported = (s for s in now.files.outline(path).symbols.values() if s.kind is Kind.IMPORT)
    ends = (now.resolve(symbol.type, path, symbol.parent).end for symbol in imported)
    return any(
        member.path in (end.paths if isinstance(end, Module) else [end.path])
        for end in ends
        if not isinstance(end, Nowhere)
    )


def keys(
    scene: Scene, role: Role, word: str, references: Sequence[tuple[Role, Reference]]
) -> Iterator[Finding]:
    """The changed keys, tables and columns that `word` may name."""
    if not scene.may_have_seen(word):
        return  # the agent has met neither the key nor a use of it
    mention = Mention(word, (reference for _, reference in references))
    for path in filter(_is_data, scene.stale_with(word)):
        yield from _seen_keys(scene, role, path, mention)
    moved = list(filter(_is_data, scene.few_moved))
    for path in moved if moved and scene.seen_with(word) else ():
        yield from _used_keys(scene, role, path, mention)
        if language_of(path) == "sql" and not path.endswith("down.sql"):
            yield from _migrated(scene, role, path, mention)


def _seen_keys(scene: Scene, role: Role, path: str, mention: Mention) -> Iterator[Finding]:
    beliefs = {belief.symbol.name: belief for belief in _seen_called(scene, path, mention.word)}
    outline = scene.content.source(scene.sights[path].latest.version).outline
    for key in mention.meant(path, outline, [belief.symbol for belief in beliefs.values()]):
        anchors = [s for s in outline.symbols.values() if s.type in key.bases] if key.bases else []
        shared = (recall.definition_seen(scene, path, anchor.name) for anchor in anchors)
        for belief in filter(None, [beliefs[key.name], *shared]):
            yield from filter(None, [about_symbol(scene, role, path, belief)])


def _used_keys(scene: Scene, role: Role, path: str, mention: Mention) -> Iterator[Finding]:
    """Those that the agent knows only from code that names them."""
    old, word = scene.worktree.source(scene.start, path), mention.word
    if not _may_define(old, word):
        return
    namesakes = [symbol for symbol in old.outline.symbols.values() if symbol.leaf == word]
    for key in mention.meant(path, old.outline, namesakes, was_seen=False):
        target = Target(path, key)
        if not recall.definition_seen(scene, *target.key):
            used = recall.use_seen(scene, target, target, word)
            yield from filter(None, [used and about_symbol(scene, role, path, used)])


def _migrated(scene: Scene, role: Role, path: str, mention: Mention) -> Iterator[Finding]:
    """A new migration changes a table without touching the file that created it."""
    if not _may_define(scene.now(path), mention.word):
        return
    now, first = scene.now(path), scene.worktree.source(scene.start, path).outline.symbols
    namesakes = [symbol for symbol in now.outline.symbols.values() if symbol.leaf == mention.word]
    for key in mention.meant(path, now.outline, namesakes, was_seen=False):
        is_new = key.name not in first and not recall.definition_seen(scene, path, key.name)
        if key.type == RETIRED and is_new:
            passages = Passage(path, MISSING, 0), Passage(path, now, key.rows)
            verdict = judge(role, Extent.USE, Change.INTERFACE)
            remark = f"a new migration changes {key.name}"
            yield Finding(role, Extent.USE, Change.INTERFACE, *passages, verdict, remark)


def _seen_called(scene: Scene, path: str, word: str) -> list[recall.Belief]:
    sight = scene.sights[path]
    names = {*scene.content.source(sight.latest.version).outline.symbols, *sight.behind}
    beliefs = (recall.definition_seen(scene, path, n) for n in sorted(names) if n.endswith(word))
    return [b for b in beliefs if b and b.symbol.leaf == word and b.symbol.kind is not Kind.IMPORT]


def _may_define(source: Source, word: str) -> bool:
    language = source.language
    return (
        language is not None and len(source.text) <= language.parsed_bytes and word in source.text
    )


@lru_cache(maxsize=1024)  # asked of each changed file, for each word
def _is_data(path: str) -> bool:
    return language_of(path) in DATA and locks.format_of(path) is None
