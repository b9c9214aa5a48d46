"""Reduce a name to a key that its derived spellings share, and tell how distinctive it is."""

import re
from functools import lru_cache

_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_SEPARATOR = re.compile(r"[\W_]+")
_ACCESSOR = re.compile(
    r"(?:[Gg]et|[Ss]et|[Ii]s|[Hh]as|[Cc]lear|[Ww]ith|find_by|findBy)(?:_|(?=[A-Z]))"
)
DJANGO_SUFFIX = re.compile(r"_(?:id|set|display)$")
_PARAMETER = re.compile(r"[$#]?\{|[<:*%\[($]|\d+$")
_MAX_SEGMENTS = 12


@lru_cache(maxsize=8192)
def key_of(name: str) -> str:
    """Return what `buyer_name`, `buyerName`, `BuyerName` and `buyer-name` have in common."""
    return _SEPARATOR.sub("", name).lower()


def without_accessor(name: str) -> str:
    """Return `BuyerName` for `getBuyerName`, `buyer` for `buyer_id`, and others as they are."""
    prefix = _ACCESSOR.match(name)
    return DJANGO_SUFFIX.sub("", name[prefix.end() :] if prefix else name)


def is_compound(name: str) -> bool:
    return len(_PIECE.findall(name)) > 1


def spellings(name: str) -> set[str]:
    """Return the usual ways to write the definition of a name."""
    pieces = [piece.lower() for piece in re.findall(rf"(?:{_PIECE.pattern})\d*", name)]
    titled = [piece.title() for piece in pieces]
    joined = "_".join(pieces), "-".join(pieces), "".join(titled), "".join(pieces[:1] + titled[1:])
    return {name, *joined} - {""}


@lru_cache(maxsize=4096)
def stems(text: str) -> frozenset[str]:
    """Return the words in names, without their endings: `orders` and `Order` have the same."""
    pieces = (piece.lower() for piece in _PIECE.findall(text))
    return frozenset(re.sub(r"(?:ies|y|e?s|e)$", "", piece) or piece for piece in pieces)


def route_keys(path: str) -> list[str]:
    """Return the key of a URL's path, and then of each shorter end of it: a prefix may be added.

    All parameters are spelled alike, so `/orders/<id>` and `/orders/${id}` are `/orders/*`.
    """
    segments = ["*" if _PARAMETER.match(s) else s for s in path.split("/") if s][-_MAX_SEGMENTS:]
    ends = (segments[start:] for start in range(len(segments)))
    return ["/" + "/".join(end) for end in ends if set(end) != {"*"}]
