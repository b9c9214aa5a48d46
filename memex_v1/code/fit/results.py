"""Tell whether code can go on using a result, or a field's value, whose type has changed."""

import re

from memex_v1.code.fit.usage import ITERATED, Usage
from memex_v1.code.language import Slot, Type
from memex_v1.code.types import narrows, widens

# What every collection has that is more than iterable, whether or not it can be changed.
_READS = re.compile(
    "length|size|isEmpty|contains|stream|iterator|forEach|map|filter|find|some|every|includes"
    "|slice|join|reduce|concat|flatMap|has|keys|values|items|entries|Count"
)


def can_be_read(usage: Usage, old: Type, new: Type) -> bool:
    """Whether what a use does with a value of the type `old`, it can do with one of `new`."""
    if narrows(old, new):
        return True
    is_same_content = {*map(_content, new)} == {*map(_content, old)} and widens(old, new)
    if not is_same_content or None in map(_content, new - old):
        return False
    is_only_iterable = re.search(r"\b(?:Iterable|IEnumerable|Container)\b", str(new - old))
    if usage.next_step == ITERATED:
        return "Container" not in str(new)
    return not is_only_iterable and _READS.fullmatch(usage.next_step) is not None


def _content(kind: str | tuple[Slot, ...]) -> object:
    """Return a generic type's arguments, or None if it has none."""
    if isinstance(kind, tuple):
        return tuple(slot.type for slot in kind) if kind and "<" in kind[0].name else None
    found = re.fullmatch(r"\w+[<\[](.+?)(?:,\.\.\.)?[>\]]|(.+)\[\]", kind)
    return found and (found[1] or found[2])
