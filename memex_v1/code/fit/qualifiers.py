"""Tell a type that is only spelled in full from its namesake in another package."""

import re
from collections.abc import Sequence

from memex_v1.code.fit.named_types import Lookup
from memex_v1.code.fit.signatures import Signature
from memex_v1.code.outline import MODULE, Kind
from memex_v1.code.source import Source, SymbolInSource

_Path = tuple[str, ...]
_TYPING = {"typing", "typing_extensions", "collections", "abc"}  # these have the same types
_OWN = ("crate", "self", "super", "Self")


def names_other_type(
    before: Source,
    old: Sequence[Signature],
    after: Source,
    new: Sequence[Signature],
    lookup: Lookup,
) -> bool:
    """Whether a type's name has stayed, with a qualifier that makes it another type."""
    was, now = ({path for each in side for path in each.type_paths} for side in (old, new))
    for path in now - was:
        namesakes = [other for other in was if other[-1] == path[-1]]
        if namesakes and not any(_is_same(before, o, after, path, lookup) for o in namesakes):
            return True
    return False


def _is_same(before: Source, old: _Path, after: Source, new: _Path, lookup: Lookup) -> bool:
    owners = _owner(before, old), _owner(after, new)
    if all(owners):
        return owners[0] == owners[1] or _TYPING.issuperset(owners)
    source, full = (after, old) if owners[0] else (before, new)
    if symbol := source.outline.symbols.get(full[-1]):
        defined = SymbolInSource(source, symbol)
    elif found := lookup(full[-1]):
        defined = found.defined
    else:
        return True  # the short name is built in, or comes with a whole package
    return full[0] in _OWN or _lies_in(defined, max(owners))


def _owner(source: Source, path: _Path) -> str:
    """Name the package or class that holds a type, if its qualifier or an import tells."""
    word = path[-2:][0]
    symbol = source.outline.symbols.get(word) if len(path) <= 2 else None
    if symbol is None or symbol.kind is not Kind.IMPORT:
        return word if len(path) > 1 else ""
    words = re.findall(r"\w+", " ".join(symbol.type).replace(MODULE, ""))
    return next((each for each in reversed(words) if each != path[-1]), path[-1])


def _lies_in(defined: SymbolInSource, owner: str) -> bool:
    declared = rf"\b(?:package|namespace)\s+[\w.:\\]*\b{owner}\b"
    is_member = owner in defined.symbol.parent.split(".")
    return is_member or re.search(declared, defined.source.text) is not None
