"""Hash and compare the text of symbols, in the same way for nodes and for anchors."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from hashlib import blake2b

from memex_v1.code.outline import Symbol

ALIKE = 0.5  # the likeness at which a namesake in another file is taken for the same code

_WORDS = 200


def text_of(lines: Sequence[str], symbol: Symbol) -> str:
    return "\n".join([line for start, _, end in symbol.spans for line in lines[start:end]])


def fingerprint(text: str, leaf: str = "") -> str:
    """Hash a definition without its own name, the first `leaf`, so that a rename keeps the hash."""
    at = text.find(leaf) if leaf else -1
    while at >= 0 and _is_inside_word(text, at, at + len(leaf)):
        at = text.find(leaf, at + 1)
    nameless = text[:at] + text[at + len(leaf) :] if at >= 0 else text
    return blake2b(nameless.strip().encode(errors="replace"), digest_size=8).hexdigest()


def likeness(one: str, other: str) -> float:
    was, now = (text.split()[:_WORDS] for text in (one, other))
    return 1 if was == now else SequenceMatcher(None, was, now, autojunk=False).ratio()


def _is_inside_word(text: str, start: int, end: int) -> bool:
    neighbours = text[start - 1 : start] + text[end : end + 1]
    return any(char.isalnum() or char == "_" for char in neighbours)
