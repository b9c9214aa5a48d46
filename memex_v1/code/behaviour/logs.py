"""Recognise statements that only write to a diagnostic log."""

import re

from memex_v1.code.behaviour import kinds
from memex_v1.code.behaviour.effects import callee, is_descriptive
from memex_v1.code.behaviour.semantics import Semantics
from memex_v1.code.behaviour.terms import CALL, LITERAL, MEMBER, OPERATION, TOKEN, Term

_DOT = r"(?:\??\.|\??->|::|&\.)"
_LEVEL = r"(?:trace|debug|info|information|notice|warn|warning|error|exception|critical|verbose)"
_LOGGER = (
    r"[$@\\]?(?:[ms]?_+)?(?:[skg]?log|logger|logging|logrus|tracing|spdlog|timber|lg"
    r"|get_?logger)(?:\(\))?"
)
_OWNERS = rf"(?:[$@\\]?\w+(?:\(\))?{_DOT})*"
_FIELDS = rf"(?:{_DOT}(?:with\w*|bind|v|sugar|at{_LEVEL})\(\))*"
_METHOD = rf"(?:(?:log)?{_LEVEL}(?:f|ln|w|s|context)?|log|print(?:f|ln)|fine[rs]?t?|severe|[vdiwe])"
_LOG_CALL = re.compile(
    rf"(?i:{_OWNERS}{_LOGGER}{_FIELDS}{_DOT}{_METHOD}!?"
    rf"|{_OWNERS}{_LOGGER}\.{_LEVEL}\(\)(?:\.\w+\(\))*\.msgf?"
    rf"|(?:log|pr)_?{_LEVEL})"
    rf"|{_LEVEL}!|console\.(?:log|debug|info|warn|error|trace)|syslog|error_log|os_log|NSLog"
    r"|(?:System\.Diagnostics\.)?(?:Debug|Trace)\.(?:WriteLine|Trace\w+)"
)
_LEVEL_CHECK = re.compile(rf"(?i){_OWNERS}{_LOGGER}{_DOT}(?:\w*enabled\w*!?|isLoggable|{_LEVEL}\?)")
_STREAM = re.compile(r"[DV]?LOG\((?:INFO|WARNING|ERROR|\d)\)|q(?:Debug|Info|Warning)\(\)")
# A record that the program keeps for its users, or a level that ends the program.
_NO_DIAGNOSTIC = re.compile(r"(?i)audit|journal|ledger|history|transaction|math")
_FATAL = re.compile(r"(?i)\w*(?:fatal|panic)\w*")
_LAZY = ("annotated_lambda", "lambda_literal", "block", "lambda_expression")
_NAME_LENGTH = 200


def is_log(statement: Term, semantics: Semantics) -> bool:
    """Whether a statement logs, and does nothing else that is evident."""
    values = _logged_values(statement)
    return values is not None and all(is_descriptive(value, semantics) for value in values)


def forget_wording(statement: Term) -> None:
    """Blank the message of a log statement that has to stay, for what its arguments may do."""
    for value in _logged_values(statement) or ():
        for part in value.parts if value.kind in kinds.GROUPS | {"token_tree"} else ():
            if part.kind == LITERAL and part.text.startswith('"'):
                part.text = '"'


def is_level_check(condition: Term) -> bool:
    """Whether a condition asks a logger if it is switched on."""
    return condition.kind == CALL and _matches(_LEVEL_CHECK, condition)


def _logged_values(statement: Term) -> list[Term] | None:
    """List what a log statement evaluates, or None if it is no log statement."""
    if statement.kind == "expression_statement" and len(statement.parts) == 1:
        statement = statement.parts[0]
    values: list[Term] = []
    while statement.kind == OPERATION and statement.text == "<<":
        statement, value = statement.children
        values.append(value)
    if statement.kind != CALL:
        return None
    if values:
        return values if _STREAM.fullmatch("".join(statement.words())) else None
    if not _matches(_LOG_CALL, statement):
        return None
    while statement.kind in (CALL, MEMBER):
        if statement.kind == CALL:
            values += (value for part in statement.children[1:] for value in _unwrapped(part))
        statement = statement.children[0]
    words = (term.text for value in values for term in value.walk() if term.kind != LITERAL)
    return None if any(map(_FATAL.fullmatch, words)) else values


def _unwrapped(term: Term) -> list[Term]:
    """Look into a function that makes the message only when it is needed."""
    if term.kind in _LAZY or any(part.kind in _LAZY for part in term.parts):
        inner = (part for part in term.children if part.kind not in (TOKEN, "formal_parameters"))
        return [value for part in inner for value in _unwrapped(part)]
    return [term]


def _matches(pattern: re.Pattern[str], call: Term) -> bool:
    name = callee(call)
    if len(name) > _NAME_LENGTH or not pattern.fullmatch(name):
        return False
    return not _NO_DIAGNOSTIC.search("".join(call.children[0].words()))
