"""Find the changed keys of data files, and tables and columns, that a word in an edit names.

Most words only happen to be spelled like a key. `timeout_ms` names its key wherever it stands.
`retries` does so as a whole string or an attribute, and not in a sentence. `name` and `id` also
need their parent, or their file, to be named nearby.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from memex_v1.code import lockfiles
from memex_v1.code.languages import DATA, MANIFESTS, language_of
from memex_v1.code.outline import RETIRED, TEXT, Outline, Reference, Symbol
from memex_v1.code.resolve import Target
from memex_v1.code.source import Source
from memex_v1.guard.grounding.compare import addition_finding, compare_symbol
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.grounding.seen_version import (
    seen_definition,
    seen_definitions_of,
    seen_through_use,
)
from memex_v1.guard.verdict.finding import CodeFinding, Region, Role

_COMMON = frozenset(
    """id name type kind key value values path file files url title label text description message
    version status state data default enabled items content format options properties required
    error errors result source target user test build main args count size date time
    """.split()  # noqa: SIM905
)
_SHORT = 6  # letters; most words of this length are common
_SQL = frozenset({"select", "insert", "update", "delete", "join", "where", "table", "truncate"})
_TOOL_FILE = re.compile(r"(?:^|/)(?:\.[^/]|[jt]sconfig\b|composer\.json)")
_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def changed_keys(
    context: CheckContext, role: Role, word: str, grounding: Grounding
) -> Iterator[CodeFinding]:
    if not context.may_have_seen(word):
        return  # the agent has met neither the key nor a use of it
    matcher = _KeyMatcher(word, grounding)
    for path in filter(_is_data, context.stale_with(word)):
        yield from _seen_keys(context, role, path, matcher)
    changed = list(filter(_is_data, context.changed_if_few))
    if changed and context.seen_with(word):
        for path in changed:
            yield from _used_keys(context, role, path, matcher)
            if language_of(path) == "sql" and not path.endswith("down.sql"):
                yield from _migrated_columns(context, role, path, matcher)


def _seen_keys(
    context: CheckContext, role: Role, path: str, matcher: _KeyMatcher
) -> Iterator[CodeFinding]:
    """Yield the changes in keys that the agent saw, and in the YAML anchors that they merge."""
    by_name = {s.symbol.name: s for s in seen_definitions_of(context, path, matcher.word)}
    outline = context.last_seen(path).outline
    for key in matcher.match(path, outline, [seen.symbol for seen in by_name.values()]):
        anchors = [s for s in outline.symbols.values() if s.type in key.bases] if key.bases else []
        for seen in (by_name[key.name], *(seen_definition(context, path, a.name) for a in anchors)):
            if seen and (finding := compare_symbol(context, role, path, seen)):
                yield finding


def _used_keys(
    context: CheckContext, role: Role, path: str, matcher: _KeyMatcher
) -> Iterator[CodeFinding]:
    """Yield the changes in keys that the agent knows only from code that names them."""
    for key in matcher.match_unseen(path, context.at_start(path)):
        if not seen_definition(context, path, key.name):
            seen = seen_through_use(context, Target(path, key), Target(path, key), matcher.word)
            if seen and (finding := compare_symbol(context, role, path, seen)):
                yield finding


def _migrated_columns(
    context: CheckContext, role: Role, path: str, matcher: _KeyMatcher
) -> Iterator[CodeFinding]:
    """Yield what a new migration retires, without a change in the file that created it."""
    now = context.now(path)
    for key in matcher.match_unseen(path, now):
        is_new = key.name not in context.at_start(path).outline.symbols
        if key.type == RETIRED and is_new and not seen_definition(context, path, key.name):
            remark = f"a new migration changes {key.name}"
            yield addition_finding(role, Region(path, now, key.rows), remark)


@lru_cache(maxsize=1024)  # asked of each changed file, for each word
def _is_data(path: str) -> bool:
    return language_of(path) in DATA and lockfiles.format_of(path) is None


class _KeyMatcher:
    """Tells which of the keys that are spelled like a word the edit means by it."""

    def __init__(self, word: str, grounding: Grounding) -> None:
        self.word, self._grounding = word, grounding
        self._is_compound = len(_PIECE.findall(word)) > 1 or not word.isalpha()

    def match_unseen(self, path: str, source: Source) -> list[Symbol]:
        """Return the matching keys of a file that the agent has not read, by stricter rules."""
        language = source.language
        if not language or len(source.text) > language.parsed_bytes or self.word not in source.text:
            return []
        keys = [symbol for symbol in source.outline.symbols.values() if symbol.leaf == self.word]
        return self.match(path, source.outline, keys, was_seen=False)

    def match(
        self, path: str, outline: Outline, keys: Sequence[Symbol], was_seen: bool = True
    ) -> list[Symbol]:
        if not keys:
            return []
        name = path.rpartition("/")[2]
        stem, is_sql = name.lstrip(".").partition(".")[0], language_of(path) == "sql"
        if not (self._is_compound or self._stands_alone or (is_sql and self._is_in_query)):
            return []
        if (name in MANIFESTS or _TOOL_FILE.search(path)) and not is_sql and not self._opens(name):
            return []  # a tool reads these, and its keys are the names of packages and commands
        placed = [
            key
            for key in keys
            if any(self._is_near(parent or stem) for parent in _parents(key, outline))
            or (is_sql and not key.parent and self._is_in_query)
        ]
        if placed or (is_sql and self._is_in_query):
            return placed  # a query names its table
        if self._is_compound:
            return list(keys)
        is_rare = was_seen and self.word.lower() not in _COMMON
        return [key for key in keys if is_rare and (len(self.word) > _SHORT or not key.parent)]

    @cached_property
    def _references(self) -> list[Reference]:
        return [reference for _, reference in self._grounding.references]

    @cached_property
    def _stands_alone(self) -> bool:
        """Whether the word is a string without spaces, or an attribute that is not called."""
        own = (r for r in self._references if r.chain[-1] == self.word)
        return any(len(r.chain) == 2 if r.chain[0] == TEXT else not r.called for r in own)

    @cached_property
    def _is_in_query(self) -> bool:
        texts = [r for r in self._references if r.chain[0] == TEXT]
        scopes = {r.scope for r in texts if r.chain[-1].lower() in _SQL}
        return any(r.chain[-1] == self.word and r.scope in scopes for r in texts)

    @cached_property
    def _nearby_stems(self) -> set[str]:
        names = {name for reference in self._references for name in reference.chain}
        return {stem for name in names - {self.word} for stem in _stems(name)}

    def _is_near(self, name: str) -> bool:
        """Whether the edit names this: `orders` by `Order`, or `settings` by `load_settings`."""
        stems = _stems(name)
        return bool(stems) and stems <= self._nearby_stems

    def _opens(self, file: str) -> bool:
        words = {r.chain[-1] for r in self._references if r.chain[0] == TEXT}
        return words >= set(filter(None, file.split(".")))


def _parents(key: Symbol, outline: Outline) -> Iterator[str]:
    """Yield the last name before a key's own, and that of each map that merges its map in."""
    parents, holder = [key.parent], outline.symbols.get(key.parent)
    if holder and holder.type:
        parents += (s.parent for s in outline.symbols.values() if holder.type in s.bases)
    for parent in parents:
        yield re.sub(r"\.?\[.*?\]", "", parent).rpartition(".")[2]


def _stems(name: str) -> set[str]:
    pieces = () if name.startswith("<") else _PIECE.findall(name)
    return {re.sub(r"(?:ies|y|e?s|e)$", "", piece.lower()) or piece for piece in pieces}
