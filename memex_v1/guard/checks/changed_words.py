"""Find the words that unseen changes can matter to, so that a large edit checks only those.

This is done for C and C++, where the files that a name can lead through are known with no parse.
Elsewhere it may lead through any import, and be spelled otherwise at each step.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from memex_v1.code import lockfiles
from memex_v1.code.languages import DATA, c_text, language_of
from memex_v1.code.lines import Hunk, added, diff, non_blank, pick, removed
from memex_v1.code.outline import MODULE, Kind, Reference, Symbol, rows_of_symbols
from memex_v1.code.resolve import language_at
from memex_v1.code.source import Source
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.knowledge.model.paths import is_prose

_WORD = re.compile(r"\w+")
_MAX_CHANGED = 20  # files
_MAX_SEARCHED = 1_000
_MAX_ROUNDS = 8


@dataclass(frozen=True)
class Scope:
    """The part of an edit that has to be checked."""

    groundings: Sequence[Grounding]
    words: frozenset[str] | None = None  # None stands for all
    unfiltered: frozenset[str] = frozenset()  # the paths in which every name counts
    with_names: bool = True  # whether to look for lost names too, which prove no break

    def includes(self, path: str, use: Reference) -> bool:
        if self.words is None or path in self.unfiltered:
            return True
        return not self.words.isdisjoint(_words([*use.chain, use.scope]))


def narrowed(
    context: CheckContext, groundings: Sequence[Grounding], older: Mapping[str, Sequence[Source]]
) -> Scope:
    """Keep the writes that a change can matter to. `older` has the changed files' past versions."""
    around = {g: _words_around(g) for g in groundings if _is_plain_c(g, older)}
    changed = {path: past for path, past in older.items() if _bears_on_c(path)}
    if not around or len(changed) > _MAX_CHANGED:
        return Scope(groundings)
    words: set[str] = set()
    newly_used: set[str] = set()
    for path, past in changed.items():
        now = context.peek(path)
        words |= _words(context.seen[path].stale if path in context.seen else ())
        for old in past:
            hunks = diff(old.lines, now.lines)
            words |= _words(_changed_names(old, now, hunks))
            newly_used |= _words(name for use in now.references(added(hunks)) for name in use.chain)
    sources = _c_sources(context, [*context.seen, *context.changed, *changed], groundings)
    if sources is None:
        return Scope(groundings)
    sources += (old for path, past in changed.items() if _is_c(path) for old in past)
    edits = {g: around.get(g) for g in groundings if _is_c(g.write.path)}
    if (reached := _with_dependents(words, sources, edits)) is None:
        return Scope(groundings)
    kept = [g for g in groundings if g not in around or around[g] & (reached | newly_used)]
    unfiltered = frozenset(g.write.path for g in groundings if g not in around)
    return Scope(kept, frozenset(reached), unfiltered)


def _is_c(path: str) -> bool:
    return language_at(path).family == "c"


def _bears_on_c(path: str) -> bool:
    if lockfiles.format_of(path) or is_prose(path):
        return False
    return _is_c(path) or language_of(path) in (None, *DATA)


def _is_plain_c(grounding: Grounding, older: Mapping[str, Sequence[Source]]) -> bool:
    """Whether a write changes some lines of a C file that is as the agent knows it."""
    write = grounding.write
    is_in_place = write.origin == write.file and write.base.version == write.before.version
    return is_in_place and bool(write.after) and _is_c(write.path) and write.path not in older


def _words(texts: Iterable[str]) -> set[str]:
    return set(_WORD.findall(" ".join(texts)))


def _words_around(grounding: Grounding) -> set[str]:
    write = grounding.write
    back = [Hunk(c, d, a, b) for a, b, c, d in write.hunks]
    before = c_text.words_around(write.base.lines, write.hunks)
    return before | c_text.words_around(write.after.lines, back)


def _changed_names(old: Source, new: Source, hunks: Sequence[Hunk]) -> Iterator[str]:
    """Yield the symbols that differ: all, if the change is to what may bear on the whole file."""
    yield from old.outline.symbols.keys() ^ new.outline.symbols.keys()
    for source, rows in ((old, removed(hunks)), (new, added(hunks))):
        touched = source.outline.at(rows)
        defined = rows_of_symbols(s for s in touched if s.kind not in (Kind.IMPORT, Kind.NAMESPACE))
        outside = non_blank(source.lines, rows & ~defined)
        if outside or source.format in DATA:
            yield from (*old.outline.symbols, *new.outline.symbols, *pick(source.lines, outside))
        yield from (symbol.name for symbol in touched)


def _c_sources(
    context: CheckContext, known: Iterable[str], groundings: Sequence[Grounding]
) -> list[Source] | None:
    """Return the C files among those known and edited, and all that they include, if few."""

    @cache
    def headers(name: str, folder: str) -> list[str]:
        return list(filter(context.exists, c_text.header_places(name, folder)))

    edited = {g.write.path: g.write.after for g in groundings}
    waiting = set(filter(_is_c, [*known, *edited]))
    found: dict[str, Source] = {}
    while waiting and len(found) + len(waiting) <= _MAX_SEARCHED:
        path = waiting.pop()
        source = found[path] = context.peek(path)
        for name in c_text.included(source.text + edited.get(path, source).text):
            waiting.update(p for p in headers(name, posixpath.dirname(path)) if p not in found)
    return None if waiting else list(found.values())


def _with_dependents(
    words: set[str], sources: Sequence[Source], edits: Mapping[Grounding, set[str] | None]
) -> set[str] | None:
    """Add the symbols whose types, bases or parameters lead to these words, if that soon ends."""
    declared = cache(c_text.declared_words)
    reached, new = set(words), words
    for _ in range(_MAX_ROUNDS):
        mentioning = (s for s in sources if any(word in s.text for word in new))
        outlines = [source.outline for source in mentioning if new & declared(source.text)]
        outlines += (g.outline for g, around in edits.items() if around is None or new & around)
        symbols = (symbol for outline in outlines for symbol in outline.symbols.values())
        new = _words(s.leaf for s in symbols if new & _rests_on(s)) - reached
        if not new:
            return reached
        reached |= new
    return None


def _rests_on(symbol: Symbol) -> set[str]:
    chains = symbol.type, *symbol.bases, *symbol.parameter_types
    return _words(name for chain in chains for name in chain if not name.startswith(MODULE))
