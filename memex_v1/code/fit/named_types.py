"""Spell out the project's own types, where only one of two versions of a signature names them.

An alias stands for what it says, and a class for its subclasses too. So to extract an alias changes
nothing, and a parameter may go from a class to its base.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from memex_v1.code.fit.signatures import Signature, signatures_of
from memex_v1.code.language import Type
from memex_v1.code.outline import Kind
from memex_v1.code.source import SymbolInSource

_NAME = re.compile(r"(?:\w+\.)?(\w+)(?:<_>)?")
_MAX_NAMES = 8


class NamedType(NamedTuple):
    defined: SymbolInSource
    supertypes: Collection[str]


Lookup = Callable[[str], NamedType | None]


def spelled_out(
    old: Sequence[Signature], new: Sequence[Signature], lookup: Lookup
) -> tuple[list[Signature], list[Signature]]:
    spellings = sorted(kind for kind in _differing(old, new) if isinstance(kind, str))
    names = {kind: match[1] for kind in spellings if (match := _NAME.fullmatch(kind))}
    aliases: dict[object, Type] = {}
    supertypes: dict[str, Collection[str]] = {}
    for kind in list(names)[:_MAX_NAMES]:
        if found := lookup(names[kind]):
            supertypes[kind] = found.supertypes
            aliases[kind] = _aliased(found.defined) or frozenset({kind})

    def rewrite(declared: Type) -> Type:
        bases = {names[kind] for kind in declared if isinstance(kind, str) and kind in names}
        below = {kind for kind, above in supertypes.items() if not bases.isdisjoint(above)}
        return frozenset(below.union(*(aliases.get(kind, {kind}) for kind in declared)))

    return [_rewritten(s, rewrite) for s in old], [_rewritten(s, rewrite) for s in new]


def _differing(old: Sequence[Signature], new: Sequence[Signature]) -> set[object]:
    """Return the alternatives that some parameter, field or result has in one version alone."""
    was, now = (
        {(place, kind) for each in side for place, kinds in _places(each).items() for kind in kinds}
        for side in (old, new)
    )
    return {kind for _, kind in was ^ now}


def _places(signature: Signature) -> Mapping[str | None, Type]:
    interface = signature.interface
    return {None: interface.type, **{slot.name: slot.type for slot in interface.slots}}


def _aliased(defined: SymbolInSource) -> Type:
    """Return what a name stands for, if it is only another name, or in TypeScript only fields."""
    signatures = signatures_of(defined)
    if len(signatures) != 1:
        return frozenset()
    [signature], (source, symbol) = signatures, defined
    interface, marks = signature.interface, signature.marks
    if signature.fields:
        is_data = len(source.outline.children(symbol.name)) == len(interface.slots)
        is_shape = source.language and source.language.structural and not signature.is_enum
        return frozenset({interface.slots} if is_data and is_shape and not symbol.bases else ())
    if symbol.kind is Kind.VARIABLE:
        is_alias = not {"type", "typedef", "typealias", "using"}.isdisjoint(marks)
        return interface.traits or (interface.type if is_alias else frozenset())
    return interface.type if "type_alias_declaration" in interface.traits else frozenset()


def _rewritten(signature: Signature, rewrite: Callable[[Type], Type]) -> Signature:
    interface = signature.interface
    slots = tuple(slot._replace(type=rewrite(slot.type)) for slot in interface.slots)
    return signature._replace(
        interface=interface._replace(slots=slots, type=rewrite(interface.type))
    )
