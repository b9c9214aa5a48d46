"""Pair the parameters of two versions of a function, and put defaults in place of unused ones."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from memex_v1.code.behaviour import kinds
from memex_v1.code.behaviour.declared_types import is_type_of
from memex_v1.code.behaviour.effects import is_descriptive
from memex_v1.code.behaviour.pruning import prune
from memex_v1.code.behaviour.reading import Reader
from memex_v1.code.behaviour.semantics import SEMANTICS, Semantics
from memex_v1.code.behaviour.terms import (
    CALL,
    DECLARE,
    EMPTY,
    IF,
    LITERAL,
    MEMBER,
    NAME,
    OPERATION,
    Doubt,
    Term,
)
from memex_v1.code.behaviour.variables import find_variables
from memex_v1.code.language import Language
from memex_v1.code.nodes import select, text_of
from memex_v1.code.parse.definitions import Definition

_MOST_ASSIGNED = 8  # to follow one takes a pass over the body
_NAME = re.compile(r"[*.&\s]*(\$?\w+)")
# With one of these, a parameter is also a field, or is filled by its name.
_MARKED = re.compile(r"[@\[]\w|\b(?:public|private|protected|readonly|va[lr])\b")


class Input(NamedTuple):
    """A parameter, as the body sees it."""

    name: str  # or its pattern
    label: str  # what callers know it by
    type: str
    default: Term | None
    is_renamable: bool


def find_inputs(language: Language, definition: Definition, reader: Reader) -> Iterator[Input]:
    if (listed := definition.part("parameters")) is None:
        return
    found = language.parameters(listed)
    for pattern, declared, _, passing in sorted(
        found, key=lambda p: p[0].start_byte if p[0] else 0
    ):
        if pattern is None:
            continue
        whole = pattern
        while whole.parent and whole != listed and whole.parent not in (listed, listed.parent):
            whole = whole.parent
        inner = select(whole, "name") if select(whole, "external_name") else None
        plain = _NAME.fullmatch(text_of(inner or pattern))
        name = plain[1] if plain else "".join(text_of(pattern).split())
        if passing in ("rest", "options"):
            default: Term | None = Term(LITERAL, EMPTY)
        elif value := _default(whole):
            default = reader.read(value)
        else:
            missing = SEMANTICS[language.name].missing
            default = Term(LITERAL, missing) if missing else None
        declared = (select(declared, "type") or declared) if declared == whole else declared
        is_marked = _MARKED.match(text_of(whole))
        kind = text_of(declared) if declared else ""
        yield Input(name, text_of(pattern), kind, default, bool(plain) and not is_marked)


def _default(parameter: Node) -> Node | None:
    if value := select(parameter, "value") or select(parameter, "default_value"):
        return value
    signs = (node for node in (*parameter.children, parameter.next_sibling) if node)
    return next((sign.next_sibling for sign in signs if sign.type == "="), None)


def pair_up(old: Sequence[Input], new: Sequence[Input]) -> list[tuple[Input | None, Input | None]]:
    """Pair parameters by name, and one that went with one that came in its position."""
    old_names, by_name = {each.name for each in old}, {each.name: each for each in new}
    pairs: list[tuple[Input | None, Input | None]] = []
    for index, was in enumerate(old):
        now = by_name.pop(was.name, None)
        if now is None and index < len(new) and new[index].name not in old_names:
            now = by_name.pop(new[index].name, None)
            if not (now and was.is_renamable and now.is_renamable):
                raise Doubt
        pairs.append((was, now))
    return [*pairs, *((None, now) for now in by_name.values())]


def is_among(parameter: Input | None, given: Collection[str]) -> bool:
    names = {name.strip("$*.") for name in given}
    return parameter is not None and any(
        name.strip("$*.") in names for name in (parameter.name, parameter.label)
    )


def forget_new_field(body: Term, parameter: Input, old_text: str, semantics: Semantics) -> None:
    """Drop `self.limit = limit` for a new parameter, if nothing knew of such a field before."""
    name = parameter.name.strip("$_")
    if re.search(rf"(?<![^\W_]){re.escape(name)}\b", old_text):
        return
    field = re.compile(rf"(?:self\.|this\.|\$?this->|@|_)[_#]*{re.escape(name)}")
    body.children = [
        statement
        for statement in body.children
        if not (
            statement.kind in kinds.ASSIGNMENTS
            and statement.has("=")
            and field.fullmatch("".join(statement.children[0].words()))
            and parameter.name in statement.children[-1].words()
            and is_descriptive(statement.children[-1], semantics)
        )
    ]


def assume_defaults(root: Term, body: Term, unused: list[Input], semantics: Semantics) -> set[str]:
    """Put the parameters' defaults where they are read, and name those that are then not needed."""
    variables, done, assigned = find_variables(root, semantics), set(), []
    for parameter in unused:
        default, variable = parameter.default, variables[parameter.name]
        if default is None or variable.pinned:
            continue
        if variable.lent and default.text in ("null", "0", "false"):
            continue  # it may be there to take a result
        if default.kind == "object" and not default.parts and not variable.writes:
            _assume_no_options(root, variable.reads)
        elif not _is_constant(default, parameter.type, semantics):
            continue
        elif not variable.writes:
            _replace(variable.reads, default)
            done.add(parameter.name)
        elif not variable.captured:
            assigned.append((parameter, default))
    for parameter, default in assigned[:_MOST_ASSIGNED]:
        if _assume_until_assigned(body, parameter, default, semantics):
            done.add(parameter.name)
    return done


def _assume_no_options(root: Term, reads: list[Term]) -> None:
    """Make each `options.name` undefined, if nothing else is done with the default `{}`."""
    terms, targets = list(root.walk()), set(reads)
    members = [t for t in terms if t.kind == MEMBER and t.children[0] in targets]
    changing = (t for t in terms if t.kind in (CALL, "update_expression", *kinds.ASSIGNMENTS))
    changed = {inner for term in changing for inner in term.parts[0].walk()}
    if len(members) == len(reads) and changed.isdisjoint(members):
        _replace(members, Term(LITERAL, "undefined"))


def _assume_until_assigned(body: Term, parameter: Input, value: Term, semantics: Semantics) -> bool:
    """Follow a default through a body that starts like `if limit is None: limit = 10`."""
    name = parameter.name
    for statement in list(body.children):
        variable = find_variables(Term("", "", [statement]), semantics)[name]
        if not variable.writes:
            _replace(variable.reads, value)
            continue
        if statement.kind == IF:
            test = find_variables(Term("", "", statement.children[:1]), semantics)[name]
            if test.writes:
                return False
            _replace(test.reads, value)
            prune(body, semantics)
            is_settled = statement not in body.children or statement.kind != IF
            return is_settled and _assume_until_assigned(body, parameter, value, semantics)
        is_plain = statement.kind == DECLARE or (
            statement.kind in kinds.ASSIGNMENTS and statement.has("=")
        )
        if not is_plain or variable.writes != statement.children[:1] or parameter.type == "float":
            return False
        _replace(variable.reads, value)
        if semantics.types != "erased" and semantics.block_scopes:
            return False  # the parameter's type still applies
        statement.become(Term(DECLARE, "", [statement.children[0], statement.children[-1]]))
        statement.children[0].binds = True
        return True
    return True


def _is_constant(default: Term, declared: str, semantics: Semantics) -> bool:
    is_negative = default.kind == OPERATION and default.text == "-" and len(default.children) == 1
    value = default.children[0] if is_negative else default
    if value.kind == NAME:
        return value.text.isupper() and semantics.types != "converted"
    if value.kind != LITERAL or value.mentions:
        return False
    if semantics.bare_calls and value.text.startswith('"'):
        return False  # Ruby's strings can be changed
    return semantics.types == "erased" or not declared or is_type_of(declared, value)


def _replace(reads: list[Term], value: Term) -> None:
    for read in reads:
        read.become(value.copy())
