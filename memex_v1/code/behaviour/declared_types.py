"""Tell the declared types that leave a value as it is from those that may convert it."""

import re
from collections.abc import Mapping

from memex_v1.code.behaviour import kinds
from memex_v1.code.behaviour.constants import is_fraction
from memex_v1.code.behaviour.effects import ARITHMETIC, COMPARISONS, arguments, callee
from memex_v1.code.behaviour.semantics import Semantics
from memex_v1.code.behaviour.terms import (
    BLOCK,
    CALL,
    CHOICE,
    CONVERTED,
    DECLARE,
    EMPTY,
    LITERAL,
    NAME,
    OPERATION,
    TYPED,
    Term,
)

# These widen or box a number, which can also select another overload.
_NUMERIC = re.compile(
    r"(?i)(?:u?long|u?short|s?byte|char|character|u?int|integer|float|double|decimal|number|object"
    r"|dynamic)\b"
)
_KEEPS_TYPE = re.compile(r"(?i)(?:Math\.|std::)?(?:min|max|abs)")


def is_type_of(declared: str, literal: Term) -> bool:
    """Whether a literal has this type even where nothing declares it."""
    declared = "".join(declared.split()).strip("?")
    if literal.text in ("null", EMPTY):
        return True
    if literal.text in ("true", "false"):
        return declared.lower() in ("bool", "boolean")
    if literal.text.startswith('"'):
        return declared in ("string", "String", "&str", "char", "char*")
    if is_fraction(literal):
        return declared in ("double", "Double", "f64", "float64")
    return declared in ("int", "Int", "i32")


def mark_harmless_types(
    root: Term, parameters: Mapping[str, str], result: str, semantics: Semantics
) -> None:
    """Turn CONVERTED into TYPED where nothing is converted. `parameters` has their types."""
    types = dict(parameters)
    returned = {
        declaration
        for block in root.walk()
        if block.kind == BLOCK and result
        for declaration, after in zip(block.children, block.children[1:], strict=False)
        if declaration.kind == DECLARE and after.words() == ["return", declaration.words()[0]]
    }
    for term in root.walk():
        if term.kind != DECLARE:
            continue
        name, value = term.children
        declared = value.text if value.kind == CONVERTED else ""
        is_result = term in returned and declared.replace(" ", "") == result.replace(" ", "")
        if declared and (is_result or _keeps(declared, value.children[0], types, semantics)):
            value.kind = TYPED
        types[name.text] = declared if types.get(name.text, declared) == declared else ""


def _keeps(declared: str, value: Term, types: Mapping[str, str], semantics: Semantics) -> bool:
    if _has_type(declared, value, types):
        return True
    if semantics.types == "inferred":
        is_constant = all(term.kind in (LITERAL, OPERATION) for term in value.walk())
        return not is_constant and value.kind not in kinds.COLLECTIONS
    if semantics.types == "widened" and declared == "int":  # only a character would show it
        return not any("char" in (t.kind + t.text + types.get(t.text, "")) for t in value.walk())
    return semantics.types == "widened" and not _NUMERIC.match(declared)


def _has_type(declared: str, value: Term, types: Mapping[str, str]) -> bool:
    """Whether a value is made only of things of this type, by steps that keep it."""
    if value.kind == LITERAL:
        return value.text != "null" and is_type_of(declared, value)
    if value.kind == NAME:
        return types.get(value.text) == declared
    if value.kind in kinds.CASTS:
        return any(c.place == "type" and c.words() == declared.split() for c in value.children)
    if value.kind == OPERATION and value.text in COMPARISONS:
        return declared == "bool"
    if re.search(r"(?i)char|short|byte|bool|int(?:8|16)", declared):
        return False  # arithmetic widens these
    if value.kind == OPERATION and value.text in ARITHMETIC:
        operands = value.children
    elif value.kind == CHOICE:
        operands = value.children[1:]
    elif value.kind == CALL and _KEEPS_TYPE.fullmatch(callee(value)):
        operands = arguments(value)
    else:
        return False
    others = [term for term in operands if not (term.kind == LITERAL and term.text.isdigit())]
    return all(_has_type(declared, term, types) for term in others or operands)
