"""Find the symbol that a missing one has become."""

from difflib import SequenceMatcher

from memex_v1.code.changes import Change
from memex_v1.code.lines import diff, pick
from memex_v1.code.outline import Symbol
from memex_v1.code.source import Source


def find_successor(old: Source, symbol: Symbol, new: Source) -> tuple[Change, Symbol] | None:
    """Find the new symbol of the same file that a removed one most likely became."""
    added = [
        other
        for other in new.outline.symbols.values()
        if other.kind is symbol.kind and other.name not in old.outline.symbols
    ]
    if moved := next((other for other in added if other.leaf == symbol.leaf), None):
        return Change.MOVED, moved
    old_lines, new_lines = old.lines, new.lines
    in_place = sum(h.added for h in diff(old_lines, new_lines) if h.removed & symbol.signature)
    words = _words(old_lines, symbol)

    def similarity(other: Symbol) -> float:
        ratio = SequenceMatcher(None, words, _words(new_lines, other), autojunk=False).ratio()
        if other.signature & in_place:
            return ratio + 0.3
        return ratio if len(words) > 8 else 0  # short definitions all look alike

    siblings = [other for other in added if other.parent == symbol.parent][:50]
    best = max(siblings, key=similarity, default=None)
    return (Change.RENAMED, best) if best and similarity(best) >= 0.75 else None


def _words(lines: list[str], symbol: Symbol) -> list[str]:
    return " ".join(pick(lines, symbol.rows)).replace(symbol.leaf, " _ ").split()[:200]
