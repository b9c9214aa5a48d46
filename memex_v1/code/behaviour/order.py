"""List the steps of a statement in the order in which they run."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from memex_v1.code.behaviour import kinds
from memex_v1.code.behaviour.effects import SHORT_CIRCUITS, callee, only_reads
from memex_v1.code.behaviour.semantics import Semantics
from memex_v1.code.behaviour.terms import (
    BLOCK,
    CALL,
    CHOICE,
    DECLARE,
    IF,
    LITERAL,
    MEMBER,
    NAME,
    OPERATION,
    TOKEN,
    TYPED,
    Term,
)

_OPTIONAL = ("?.", "&.", "?->", "?")
_MAY_BE_MACRO = re.compile(r"(?i:.*assert.*|precondition|sizeof|defined\?|isset|empty)|[A-Z_\d]+")
# These evaluate their parts in order, and then may do anything.
_STRICT = kinds.JUMPS | {"await", "await_expression", "try_expression", "new_expression"}
_STRICT |= {"object_creation_expression", "reference_expression", "yield", "yield_expression"}
_SILENT = kinds.GROUPS | kinds.COLLECTIONS | {BLOCK, TYPED, "expression_statement"}
_SUBJECTS = ("right", "value", "subject", "collection")
_WITH_SUBJECT = kinds.LOOPS_OVER | {"for_expression", "match_expression", "match_statement"}


class Action(Enum):
    LOAD = auto()  # of a name
    STORE = auto()  # to a name
    READ = auto()  # of something that an effect could change
    BRANCH = auto()  # what follows may not run
    EFFECT = auto()  # or anything unknown


class Step(NamedTuple):
    action: Action
    term: Term
    parent: Term


def steps(term: Term, parent: Term, semantics: Semantics) -> Iterator[Step]:
    kind, children = term.kind, term.children
    if kind == NAME:
        yield Step(Action.LOAD, term, parent)
    elif kind == TOKEN and term.text in _OPTIONAL and parent.kind != "try_expression":
        yield Step(Action.BRANCH, term, parent)
    elif kind in (TOKEN, LITERAL, "value_argument_label"):
        return
    elif kind in (IF, CHOICE) or (kind == OPERATION and term.text in SHORT_CIRCUITS):
        yield from steps(children[0], term, semantics)
        yield Step(Action.BRANCH, term, parent)
        yield from _each(children[1:], term, semantics)
    elif kind == DECLARE or (kind in kinds.ASSIGNMENTS and len(children) == 3):
        yield from _assignment(term, semantics)
    elif kind == CALL:
        yield from _call(term, parent, semantics)
    elif kind in _SILENT:
        yield from _each(children, term, semantics)
        if kind in ("interpolation", "template_substitution", "interpolated_expression"):
            yield Step(Action.READ, term, parent)
    elif only_reads(term, semantics):
        yield from _each(children, term, semantics)
        yield Step(Action.READ, term, parent)
    else:
        yield from _each(_evaluated_first(term), term, semantics)
        yield Step(Action.BRANCH if kind in kinds.JUMPS else Action.EFFECT, term, parent)


def _each(terms: list[Term], parent: Term, semantics: Semantics) -> Iterator[Step]:
    for term in terms:
        yield from steps(term, parent, semantics)


def _evaluated_first(term: Term) -> list[Term]:
    if term.kind in _STRICT:
        return [part for part in term.parts if part.place not in ("type", "constructor")]
    if term.kind in _WITH_SUBJECT:
        header = next((part for part in term.parts if part.kind == "range_clause"), term)
        return [part for part in header.parts if part.place in _SUBJECTS]
    return []


def _assignment(term: Term, semantics: Semantics) -> Iterator[Step]:
    target, value = term.children[0], term.children[-1]
    sign = "=" if term.kind == DECLARE else term.children[1].text
    if sign in ("||=", "&&=", "??="):
        yield Step(Action.EFFECT, term, term)
    # Languages differ on which side comes first. A target that may read counts on both.
    if sign not in ("=", ":="):
        yield Step(Action.READ, target, term)
    if target.kind != NAME:
        for step in steps(target, term, semantics):
            if step.term is not target:
                is_load = step.action is Action.LOAD and not step.term.binds
                yield Step(Action.STORE, step.term, term) if is_load else step
    yield from steps(value, term, semantics)
    yield Step(Action.STORE if target.kind == NAME else Action.EFFECT, target, term)


def _call(call: Term, parent: Term, semantics: Semantics) -> Iterator[Step]:
    called = call.children[0]
    if called.kind == MEMBER:  # to look up a method is no read
        yield from _each(called.children, called, semantics)
    elif not (called.kind == NAME and called.pinned):
        yield from steps(called, call, semantics)
    if call.has(*_OPTIONAL) or any(p.kind == "optional_chain" for p in call.parts):
        yield Step(Action.BRANCH, call, parent)
    is_pure = only_reads(call, semantics)
    if not is_pure and _MAY_BE_MACRO.fullmatch(callee(call)):
        yield Step(Action.EFFECT, call, parent)
    yield from _each(call.children[1:], call, semantics)
    yield Step(Action.READ if is_pure else Action.EFFECT, call, parent)
