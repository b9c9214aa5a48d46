"""Tell whether Rust code needs a trait that a type no longer derives."""

import re

from memex_v1.code.fit.signatures import grants_of, signatures_of
from memex_v1.code.fit.usage import Usage
from memex_v1.code.source import SymbolInSource

_EQUALS = r"[=!]=|assert\w*_(?:eq|ne)!|\b(?:eq|ne|contains|dedup\w*|\w+s_with|strip_\w+|unique)\b"
_ORDERS = (
    r" [<>]=? |\w[<>]=|\b(?:\w*sort\w*|\w*cmp|(?:min|max|binary_search|select_nth)\w*|clamp)\b"
    r"|\.(?:lt|le|gt|ge)\(|BTree|Heap"
)
# A map or a set may be declared elsewhere, so all that looks up a key or fills one counts.
_KEYS = (
    r"(?:Map|Set)\b|[\w)]\[\s*&|\.(?:hash\w*|insert\w*|entry|get\w*|\w*remove\w*|contains\w*|take"
    r"|replace|extend|collect|into|unique|union|intersection|\w*difference|is_su\w+|is_disjoint)\b"
)
_COPIES = (
    r"\b(?:\w*clone\w*|to_vec|to_owned|into_owned|to_mut|make_mut|resize|extend\w*|repeat\w*|fill"
    r"|concat|join|cycle|into|from|Cow)\b|vec!\[[^]]*;"
)
# What in a piece of code can call for each trait.
_SIGNS = {
    "PartialEq": _EQUALS,
    "Eq": f"{_KEYS}|{_ORDERS}",
    "PartialOrd": _ORDERS,
    "Ord": f"{_KEYS}|{_ORDERS}",
    "Hash": _KEYS,
    "Debug": r"\?\}|[(,=]\s*\?\w|assert\w*_\w+!|dbg!|\b(?:unwrap|expect)(?:_err)?\b|\.field\(",
    "Clone": _COPIES,
    "Default": r"default\b|\btake\b|\.(?:unzip|partition)\b",
    "Serialize": r"serde|[sS]erializ|json|to_(?:string|writer|value|vec)",
    "Deserialize": r"serde|[dD]eserializ|json|from_(?:str|reader|value|slice)",
}


METHODS = {"eq": "PartialEq", "partial_cmp": "PartialOrd", "cmp": "Ord", "hash": "Hash"}


def lost_traits(before: SymbolInSource, after: SymbolInSource) -> set[str]:
    """Return the traits that a type has lost, with its bases and who may no longer use it."""
    return grants_of(signatures_of(before)) - grants_of(signatures_of(after))


def needs_trait(usage: Usage, after: SymbolInSource, trait: str) -> bool | None:
    """Whether the code around a use needs a trait that its type lacks; None if it may."""
    if usage.source.format != "rust":
        return None
    name = re.escape(after.symbol.leaf)
    written_out = rf"\bimpl\b[^{{;]*\b{re.escape(trait)}\b[^{{;]*\bfor\s+{name}\b"
    if trait in grants_of(signatures_of(after)) or re.search(written_out, after.source.text):
        return False
    if trait not in _SIGNS:
        return None
    # Its name stands in a bound, or in the derive of a type that holds this one.
    return re.search(rf"\b{trait}\b|{_SIGNS[trait]}", usage.text_around) is not None
