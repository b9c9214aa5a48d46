"""Tell whether Rust code needs a trait that a type no longer derives."""

import re

from memex_v1.code.fit.signatures import grants_of, signatures_of
from memex_v1.code.fit.usage import Usage
from memex_v1.code.source import SymbolInSource

_EQUALS = r"[=!]=|assert_(?:eq|ne)!|\.(?:eq|ne|contains|dedup|starts_with|ends_with)\("
_ORDERS = r" [<>]=? |\.(?:sort\w*|\w*cmp|min|max|clamp|lt|le|gt|ge|binary_search)\(|BTree|Heap"
_HASHES = r"Hash(?:Map|Set)|\.(?:hash|insert|entry|get|remove|contains|contains_key)\("
# What in a piece of code can call for each trait.
_SIGNS = {
    "PartialEq": _EQUALS,
    "Eq": f"{_HASHES}|{_ORDERS}",
    "PartialOrd": _ORDERS,
    "Ord": _ORDERS,
    "Hash": _HASHES,
    "Debug": r":#?\?\}|assert_(?:eq|ne)!|dbg!|\.(?:unwrap_err|expect_err)\(",
    "Clone": r"\.(?:clone\w*|to_vec|to_owned|resize|extend_from_slice)\(|::clone\b|vec!\[[^]]*;",
    "Default": r"default\b|\btake\(",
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
