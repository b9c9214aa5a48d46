"""Work out the expressions whose values follow from literals."""

import operator
import re
from collections.abc import Callable
from typing import Any

from memex_v1.code.behaviour import kinds
from memex_v1.code.behaviour.effects import COMPARISONS, SHORT_CIRCUITS, arguments, callee
from memex_v1.code.behaviour.semantics import Semantics
from memex_v1.code.behaviour.terms import (
    CALL,
    CHOICE,
    EMPTY,
    LITERAL,
    MEMBER,
    NAME,
    OPERATION,
    Term,
)

_NULLS = ("null", "undefined")
_INTEGER = re.compile(r"0|[1-9]\d{0,14}")
_WORDS = re.compile(r"[^\W\d][\w -]*")
_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}


def truth(term: Term, semantics: Semantics) -> bool | None:
    """Whether a condition holds; None if that depends on anything."""
    if term.kind != LITERAL:
        return None
    if term.text in ("true", "false", *_NULLS):
        return term.text == "true"
    if _INTEGER.fullmatch(term.text):
        return semantics.zero_is_true or term.text != "0"
    if term.text == EMPTY and not (semantics.zero_is_true or semantics.missing):
        return False
    return None


def is_fraction(literal: Term) -> bool:
    return literal.kind == LITERAL and bool(re.match(r"\d*\.\d|\d+[.eEfFdDmM]", literal.text))


def folded(term: Term, semantics: Semantics, is_condition: bool) -> Term:
    """Return what an expression comes to. Of a condition, only the truth is kept."""
    children = term.children
    if term.kind == CHOICE and (holds := truth(children[0], semantics)) is not None:
        kept, dropped = children[1:] if holds else children[:0:-1]
        widens = any(is_fraction(inner) or inner.kind in kinds.CASTS for inner in dropped.walk())
        return term if widens and semantics.types in ("widened", "converted") else kept
    if term.kind == CALL:
        return _folded_call(term)
    if term.kind == MEMBER and children[0].text in _NULLS and term.words()[1] in ("?.", "?->"):
        return Term(LITERAL, semantics.missing or "null") if children[0].kind == LITERAL else term
    if term.kind != OPERATION:
        return term
    if term.text in ("!", "not") and (holds := truth(children[0], semantics)) is not None:
        return _boolean(not holds)
    if term.text in SHORT_CIRCUITS:
        return _folded_logic(term, semantics, is_condition)
    if term.text in COMPARISONS and all(child.kind == LITERAL for child in children):
        holds = _compared(term.text, children[0].text, children[-1].text)
        return term if holds is None else _boolean(holds)
    return term


def _folded_call(call: Term) -> Term:
    name, given = callee(call), [term.text for term in arguments(call) if term.kind == LITERAL]
    if (name, given) in (("len", [EMPTY]), ("count", [EMPTY])):
        return Term(LITERAL, "0")
    if (name, given) in (("null.nil?", []), ("is_null", ["null"])):
        return _boolean(True)
    return _boolean(False) if (name, given) == ("isset", ["null"]) else call


def _folded_logic(term: Term, semantics: Semantics, is_condition: bool) -> Term:
    left, right = term.children
    if term.text in ("??", "?:"):
        return right if left.kind == LITERAL and left.text in _NULLS else term
    if semantics.logic_converts and not is_condition:
        return term
    decides = term.text in ("||", "or")  # the truth of an operand that settles the result
    if (holds := truth(left, semantics)) is not None:
        return left if holds == decides else right
    if is_condition and (holds := truth(right, semantics)) is not None:
        if holds != decides:
            return left
        if all(_is_plain_test(inner, semantics) for inner in left.walk()):
            return right
    return term


def _is_plain_test(term: Term, semantics: Semantics) -> bool:
    if term.kind == OPERATION:
        return term.text in COMPARISONS | SHORT_CIRCUITS | {"!", "not"}
    return term.kind == LITERAL or (term.kind == NAME and not term.pinned)


def _compared(sign: str, left: str, right: str) -> bool | None:
    are_integers = bool(_INTEGER.fullmatch(left) and _INTEGER.fullmatch(right))
    if sign in _ORDERS:
        return _ORDERS[sign](int(left), int(right)) if are_integers else None
    is_loose, both = sign in ("==", "!="), {left, right}
    if left == right:
        are_same = True
    elif both == set(_NULLS):
        are_same = is_loose
    elif both & set(_NULLS):
        if is_loose:
            return None
        are_same = False
    elif are_integers or both == {"true", "false"} or _are_other_words(left, right):
        are_same = False
    else:
        return None
    return are_same == (sign in ("==", "===", "is"))


def _are_other_words(left: str, right: str) -> bool:
    """Whether two literals are strings of plain words, spelled alike but for those words."""
    if not (left.startswith('"') and right.startswith('"')) or "\\" in left + right:
        return False
    return _WORDS.sub("w", left) == _WORDS.sub("w", right)


def _boolean(value: bool) -> Term:
    return Term(LITERAL, "true" if value else "false")
