"""Tell whether a use needs something that a definition's modifiers no longer allow."""

import re
from collections.abc import Sequence

from memex_v1.code.fit.signatures import Signature
from memex_v1.code.fit.usage import Place, Usage
from memex_v1.code.outline import SUPER
from memex_v1.code.parse.modifiers import Ability

_CONSTANT_CODE = re.compile(r"\b(?:const(?:expr|eval|init)?|static(?:_assert)?|case|enum)\b")
_CONSTANT_PLACE = re.compile(r"annotation|attribute|array_(?!access)|template_arg|type_arg|param")


def needs_lost_ability(usage: Usage, old: Sequence[Signature], new: Sequence[Signature]) -> bool:
    was, now = ([each.interface.modifiers for each in side] for side in (old, new))
    pairs = (
        zip(was, now, strict=True) if len(was) == len(now) else ((a, b) for a in was for b in now)
    )
    return any(_needs(usage, ability) for a, b in pairs for ability in a.lost_in(b))


def _needs(usage: Usage, ability: Ability) -> bool:
    match ability:
        case Ability.INHERIT:
            is_override = usage.reference.chain[0] == SUPER or not usage.reference.column
            return is_override or usage.is_inherited
        case Ability.CONSTANT:
            is_placed = any(_CONSTANT_PLACE.search(node.type) for node in usage.holders)
            return is_placed or _CONSTANT_CODE.search(usage.text_around) is not None
        case Ability.NOT_NULL:
            return usage.place is not Place.TARGET and not (usage.call and usage.call.drops_result)
        case Ability.DETACH:
            return usage.place is not Place.CALL
        case Ability.CONSTRUCT:
            is_built = any(node.type == "new_expression" for node in usage.holders[:2])
            return is_built or usage.is_inherited or usage.next_step == "prototype"
