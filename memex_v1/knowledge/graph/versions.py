"""The version of a symbol, as nodes and anchors both have it."""

from collections.abc import Sequence
from hashlib import blake2b

from memex_v1.code.outline import Symbol


def text_of(lines: Sequence[str], symbol: Symbol) -> str:
    return "\n".join([line for start, _, end in symbol.spans for line in lines[start:end]])


def fingerprint(text: str, leaf: str = "") -> str:
    nameless = text.replace(leaf, "") if leaf else text
    return blake2b(nameless.strip().encode(errors="replace"), digest_size=8).hexdigest()
