"""Whether a word in an edit names a key of a data file, or only happens to be spelled like one.

`timeout_ms` names its key wherever it stands. `retries` does so as a whole string or an attribute,
and not in a sentence. `name` and `id` also need their parent, or their file, to be named nearby.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from memex_v1.code.languages import MANIFESTS, language_of
from memex_v1.code.outline import TEXT, Outline, Reference, Symbol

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


class Mention:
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
