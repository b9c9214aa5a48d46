"""Whether a word in an edit names a key of a data file, or only happens to be spelled like one.

`timeout_ms` names its key wherever it stands. `retries` does so as a whole string or an attribute,
and not in a sentence. `name` and `id` also need their parent, or their file, to be named nearby.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache

from memex_v1.code import lockfiles
from memex_v1.code.changes import Change
from memex_v1.code.languages import DATA, MANIFESTS, language_of
from memex_v1.code.outline import RETIRED, TEXT, Outline, Reference, Symbol
from memex_v1.code.resolve import Target
from memex_v1.code.source import MISSING, Source
from memex_v1.guard.grounding import seen_version
from memex_v1.guard.grounding.compare import compare_symbol
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.seen_version import seen_with_name
from memex_v1.guard.verdict.finding import Extent, Finding, Region, Role
from memex_v1.guard.verdict.policy import judge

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


class KeyMatcher:
    def __init__(self, word: str, references: Iterable[Reference]) -> None:
        self.word, self._given = word, references
        self._is_compound = len(_PIECE.findall(word)) > 1 or not word.isalpha()

    def meant(
        self, path: str, outline: Outline, keys: Sequence[Symbol], was_seen: bool = True
    ) -> list[Symbol]:
        """Which of the `keys` that the word spells it names. Of unseen ones, more is asked."""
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
        """Most words spell no key, and for those the edit is not looked through."""
        return list(self._given)

    @cached_property
    def _stands_alone(self) -> bool:
        """Whether it is a string without spaces, or an attribute that is not called."""
        own = (r for r in self._references if r.chain[-1] == self.word)
        return any(len(r.chain) == 2 if r.chain[0] == TEXT else not r.called for r in own)

    @cached_property
    def _is_in_query(self) -> bool:
        texts = [r for r in self._references if r.chain[0] == TEXT]
        scopes = {r.scope for r in texts if r.chain[-1].lower() in _SQL}
        return any(r.chain[-1] == self.word and r.scope in scopes for r in texts)

    @cached_property
    def _context(self) -> set[str]:
        names = {name for reference in self._references for name in reference.chain}
        return {piece for name in names - {self.word} for piece in _pieces(name)}

    def _is_near(self, name: str) -> bool:
        """`orders` is named by `Order`, and `settings` by `load_settings`."""
        pieces = _pieces(name)
        return bool(pieces) and pieces <= self._context

    def _opens(self, file: str) -> bool:
        words = {r.chain[-1] for r in self._references if r.chain[0] == TEXT}
        return words >= set(filter(None, file.split(".")))


def _parents(key: Symbol, outline: Outline) -> Iterator[str]:
    """The last name before a key's own; and that of each map that merges its map in."""
    parents, holder = [key.parent], outline.symbols.get(key.parent)
    if holder and holder.type:
        parents += (s.parent for s in outline.symbols.values() if holder.type in s.bases)
    for parent in parents:
        yield re.sub(r"\.?\[.*?\]", "", parent).rpartition(".")[2]


def _pieces(name: str) -> set[str]:
    pieces = () if name.startswith("<") else _PIECE.findall(name)
    return {re.sub(r"(?:ies|y|e?s|e)$", "", piece.lower()) or piece for piece in pieces}


def changed_keys(
    context: CheckContext, role: Role, word: str, references: Sequence[tuple[Role, Reference]]
) -> Iterator[Finding]:
    """The changed keys, tables and columns that `word` may name."""
    if not context.may_have_seen(word):
        return  # the agent has met neither the key nor a use of it
    mention = KeyMatcher(word, (reference for _, reference in references))
    for path in filter(_is_data, context.stale_with(word)):
        yield from _seen_keys(context, role, path, mention)
    moved = list(filter(_is_data, context.few_changed_paths))
    for path in moved if moved and context.seen_with(word) else ():
        yield from _used_keys(context, role, path, mention)
        if language_of(path) == "sql" and not path.endswith("down.sql"):
            yield from _migrated(context, role, path, mention)


def _seen_keys(
    context: CheckContext, role: Role, path: str, mention: KeyMatcher
) -> Iterator[Finding]:
    seen_symbols = {
        seen_symbol.symbol.name: seen_symbol
        for seen_symbol in seen_with_name(context, path, mention.word)
    }
    outline = context.content.source(context.seen_files[path].latest.version).outline
    for key in mention.meant(
        path, outline, [seen_symbol.symbol for seen_symbol in seen_symbols.values()]
    ):
        anchors = [s for s in outline.symbols.values() if s.type in key.bases] if key.bases else []
        shared = (seen_version.definition_seen(context, path, anchor.name) for anchor in anchors)
        for seen_symbol in filter(None, [seen_symbols[key.name], *shared]):
            yield from filter(None, [compare_symbol(context, role, path, seen_symbol)])


def _used_keys(
    context: CheckContext, role: Role, path: str, mention: KeyMatcher
) -> Iterator[Finding]:
    """Those that the agent knows only from code that names them."""
    old, word = context.worktree.source(context.start, path), mention.word
    if not _may_define(old, word):
        return
    namesakes = [symbol for symbol in old.outline.symbols.values() if symbol.leaf == word]
    for key in mention.meant(path, old.outline, namesakes, was_seen=False):
        target = Target(path, key)
        if not seen_version.definition_seen(context, *target.key):
            used = seen_version.use_seen(context, target, target, word)
            yield from filter(None, [used and compare_symbol(context, role, path, used)])


def _migrated(
    context: CheckContext, role: Role, path: str, mention: KeyMatcher
) -> Iterator[Finding]:
    """A new migration changes a table without touching the file that created it."""
    if not _may_define(context.now(path), mention.word):
        return
    now, first = context.now(path), context.worktree.source(context.start, path).outline.symbols
    namesakes = [symbol for symbol in now.outline.symbols.values() if symbol.leaf == mention.word]
    for key in mention.meant(path, now.outline, namesakes, was_seen=False):
        is_new = key.name not in first and not seen_version.definition_seen(context, path, key.name)
        if key.type == RETIRED and is_new:
            regions = Region(path, MISSING, 0), Region(path, now, key.rows)
            verdict = judge(role, Extent.USE, Change.INTERFACE)
            remark = f"a new migration changes {key.name}"
            yield Finding(role, Extent.USE, Change.INTERFACE, *regions, verdict, remark)


def _may_define(source: Source, word: str) -> bool:
    language = source.language
    return (
        language is not None and len(source.text) <= language.parsed_bytes and word in source.text
    )


@lru_cache(maxsize=1024)  # asked of each changed file, for each word
def _is_data(path: str) -> bool:
    return language_of(path) in DATA and lockfiles.format_of(path) is None
