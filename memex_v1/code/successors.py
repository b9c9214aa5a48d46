"""Find the symbol that a missing one has become: under another name, in another place, or both.

Only a symbol that is new can be a successor. It must have much the same words, and less so if it
has the same name in another style, or stands where the missing one stood.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from memex_v1.code.changes import Change
from memex_v1.code.lines import Rows, diff, pick
from memex_v1.code.outline import Kind, Symbol, qualify
from memex_v1.code.source import Source

_WORD = re.compile(r"\w+|[-+*/%<>=!&|]+")
_VALUES = {Kind.VARIABLE, Kind.FIELD}
_ALIKE = 0.75  # the share of their words that two definitions must have in common
_HINT = 0.3  # what a like name, or the same place, adds to that share
_FEW_WORDS, _SOME_WORDS, _MOST_WORDS = 5, 11, 200
_MAX_COMPARED = 50  # symbols of one file
_CLUES = 12


class FileVersions(NamedTuple):
    old: Source
    new: Source

    @property
    def gained(self) -> str:
        """The lines that only the new version has. It takes no parse."""
        return "\n".join(Counter(self.new.lines) - Counter(self.old.lines))


def find_successor(old: Source, symbol: Symbol, new: Source) -> tuple[Change, Symbol] | None:
    """Find the new symbol of the same file that a removed one most likely became."""
    added = _added(symbol, FileVersions(old, new))
    if moved := next((other for other in added if other.leaf == symbol.leaf), None):
        return Change.MOVED, moved
    if symbol.kind is not Kind.FUNCTION:
        added = [o for o in added if o.parent == symbol.parent or _is_respelled(symbol, o)]
    in_place = sum(h.added for h in diff(old.lines, new.lines) if h.removed & symbol.signature)
    _, best = _closest(old, symbol, new, added, in_place)
    if best is None:
        return None
    return Change.RENAMED if best.parent == symbol.parent else Change.MOVED, best


def find_namesake(symbol: Symbol, files: Mapping[str, FileVersions]) -> tuple[str, Symbol] | None:
    """Find the file that has gained a symbol of the same name and kind."""
    for path, versions in files.items():
        gained = versions.gained
        if not any(name in gained for name in symbol.name.split(".")):
            continue
        found = versions.new.outline.symbols.get(symbol.name)
        if found is None or found.kind is not symbol.kind:
            continue
        first = versions.old.outline.symbols.get(symbol.name)
        if first is None or first.kind is not symbol.kind:
            return path, found
    return None


def find_lookalike(
    old: Source, symbol: Symbol, files: Mapping[str, FileVersions]
) -> tuple[str, Symbol] | None:
    """Find the new symbol of another file that a removed one became under another name."""
    if symbol.kind in (Kind.FIELD, Kind.KEY):
        return None  # these go only with what they are part of
    matches = []
    for path in likely_files(old, symbol, ((path, each.gained) for path, each in files.items())):
        versions = files[path]
        likeness, best = _closest(old, symbol, versions.new, _added(symbol, versions))
        if best:
            matches.append((likeness, path, best))
    return max(matches, key=lambda match: match[0])[1:] if matches else None


def member_of(source: Source, owner: Symbol, member: Symbol) -> Symbol | None:
    """Find a member in the successor of its class."""
    if member.leaf == member.parent.rpartition(".")[2]:  # a constructor has its class's name
        return source.outline.symbols.get(qualify(owner.name, owner.leaf))
    children = source.outline.children(owner.name)
    respelled = (child for child in children if _is_respelled(member, child))
    return source.outline.symbols.get(qualify(owner.name, member.leaf)) or next(respelled, None)


def likely_files(old: Source, symbol: Symbol, texts: Iterable[tuple[str, str]]) -> list[str]:
    """List the files that have most of a symbol's longest words, best first. It takes no parse."""
    clues = sorted(set(_words(old, symbol)), key=lambda word: (-len(word), word))[:_CLUES]
    name = symbol.leaf.strip("_#")
    scores = {path: sum(c in text for c in clues) + (name in text) for path, text in texts}
    likely = (path for path, score in scores.items() if score >= len(clues) * 2 / 3)
    return sorted(likely, key=lambda path: -scores[path])


def _added(symbol: Symbol, versions: FileVersions) -> list[Symbol]:
    """List the symbols that a file has gained, and that are of a kind that `symbol` can become."""
    before = versions.old.outline.symbols
    return [
        other
        for other in versions.new.outline.symbols.values()
        if other.kind is symbol.kind or {other.kind, symbol.kind} == _VALUES
        if other.name not in before or before[other.name].kind is Kind.IMPORT
    ]


def _closest(
    old: Source, symbol: Symbol, new: Source, candidates: list[Symbol], in_place: Rows = 0
) -> tuple[float, Symbol | None]:
    """Return the candidate that is most like `symbol`, with its likeness, if any is like enough."""
    words = _words(old, symbol)
    matcher = SequenceMatcher(None, b=words, autojunk=False)

    def stands_there(other: Symbol) -> bool:
        return other.parent == symbol.parent and bool(other.signature & in_place)

    def hints(other: Symbol) -> int:
        return stands_there(other) + _is_respelled(symbol, other)

    def likeness(other: Symbol) -> float:
        matcher.set_seq1(others := _words(new, other))
        bonus = _HINT * hints(other)
        if stands_there(other) and max(len(words), len(others)) < _FEW_WORDS:
            return max(matcher.ratio() + bonus, _ALIKE)  # a key's value may change with its name
        if matcher.quick_ratio() + bonus < _ALIKE:
            return 0
        ratio = matcher.ratio()
        is_telling = len(words) > _SOME_WORDS or (len(words) >= _FEW_WORDS and ratio == 1)
        return ratio + bonus if bonus or is_telling else 0  # short definitions all look alike

    likeliest = sorted(candidates, key=lambda other: -hints(other))[:_MAX_COMPARED]
    scores = [(likeness(other), other) for other in likeliest]
    score, best = max(scores, key=lambda pair: pair[0], default=(0, None))
    return (score, best) if score >= _ALIKE else (0, None)


def _is_respelled(symbol: Symbol, other: Symbol) -> bool:
    """Whether two names differ at most in case and underscores, as `to_text` and `_toText` do."""
    return _plain(symbol.leaf) == _plain(other.leaf)


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()


def _words(source: Source, symbol: Symbol) -> list[str]:
    """List the first words of a definition, but for its name and those that tell nothing."""
    text = " ".join(pick(source.lines, symbol.rows)[:_MOST_WORDS])
    left_out = symbol.leaf, "self", "this", "="
    return [word for word in _WORD.findall(text) if word not in left_out][:_MOST_WORDS]
