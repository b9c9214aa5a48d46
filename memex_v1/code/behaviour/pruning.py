"""Take out of a body what cannot matter: logging, and code that the known values never reach."""

from memex_v1.code.behaviour import kinds, logs
from memex_v1.code.behaviour.constants import folded, truth
from memex_v1.code.behaviour.effects import SHORT_CIRCUITS, is_descriptive
from memex_v1.code.behaviour.semantics import Semantics
from memex_v1.code.behaviour.terms import (
    BLOCK,
    CHOICE,
    DECLARE,
    EMPTY,
    IF,
    LITERAL,
    NAME,
    OPERATION,
    TOKEN,
    Term,
)

# These count wherever they stand, even if they are never run.
_FELT_UNREACHED = frozenset({"yield", "global", "nonlocal", "goto", "case", "default", "static"})
_UNUSED_VALUE = frozenset({"function_body", "for_statement", "while_statement"})


def prune(term: Term, semantics: Semantics, is_used: bool = True, is_test: bool = False) -> None:
    """Prune a term in place. `is_used` if its value may be, and `is_test` if only its truth is."""
    last = len(term.children) - 1
    is_logic = term.kind == OPERATION and term.text in SHORT_CIRCUITS - {"??", "?:"}
    for index, child in enumerate(term.children):
        if term.kind == BLOCK:
            prune(child, semantics, is_used and index == last)
        elif term.kind in (IF, CHOICE):
            prune(child, semantics, is_used or not index, is_test=not index)
        else:
            is_idle = child.kind == BLOCK and term.kind in _UNUSED_VALUE
            is_negated = term.kind == OPERATION and term.text in ("!", "not")
            prune(child, semantics, not is_idle, is_negated or (is_logic and is_test))
    if term.kind == BLOCK:
        term.children = _statements(term.children, semantics, is_used and semantics.last_is_value)
    elif (value := folded(term, semantics, is_test)) is not term and _can_go(term):
        term.become(value)
    elif term.kind == IF and is_used:
        branch = _taken(term, semantics)
        if branch and len(branch.children) == 1 and not _declares(branch):
            term.become(branch.children[0])


def _statements(statements: list[Term], semantics: Semantics, has_value: bool) -> list[Term]:
    kept: list[Term] = []
    for index, statement in enumerate(statements):
        is_last = index == len(statements) - 1
        branch = _taken(statement, semantics) if statement.kind == IF else None
        if branch and _can_open(branch, semantics, is_last, has_value):
            kept += branch.children
            if _ends(branch) and all(map(_can_go, statements[index + 1 :])):
                break
        elif (is_last and has_value) or not _is_idle(statement, semantics):
            logs.forget_wording(statement)
            kept.append(statement)
    return kept


def _can_open(branch: Term, semantics: Semantics, is_last: bool, has_value: bool) -> bool:
    """Whether a branch's statements mean the same in the block around it."""
    if is_last:
        return bool(branch.children) or not has_value
    return not (semantics.block_scopes and _declares(branch))


def _taken(condition: Term, semantics: Semantics) -> Term | None:
    """Return the branch that always runs, if there is one."""
    test, then, otherwise = condition.children
    holds = truth(test, semantics)
    if holds is None or not _can_go(otherwise if holds else then):
        return None
    return then if holds else otherwise


def _is_idle(statement: Term, semantics: Semantics) -> bool:
    if statement.kind == IF:
        test, then, otherwise = statement.children
        if then.children or otherwise.children:
            return False
        return logs.is_level_check(test) or is_descriptive(test, semantics)
    if statement.kind == "if_statement":  # Go's, with a declaration of its own
        return all(_is_idle_part(part, semantics) for part in statement.parts)
    if statement.kind == "defer_statement":
        is_empty = statement.words() == ["defer", "func", "(", ")", "(", ")"]
        return is_empty or any(logs.is_log(part, semantics) for part in statement.parts)
    if statement.kind in kinds.LOOPS_OVER:
        return _loops_over_nothing(statement) and _can_go(statement)
    if statement.kind == "assignment":  # Python's `total: int`
        return [child.kind for child in statement.children] == [NAME]
    if statement.kind == "import_statement":
        return statement.words() == ["import", "logging"]
    return logs.is_log(statement, semantics)


def _is_idle_part(part: Term, semantics: Semantics) -> bool:
    if part.kind == BLOCK:
        return not part.children
    value = part.children[1] if part.kind == DECLARE else part
    return logs.is_level_check(value) or is_descriptive(value, semantics)


def _loops_over_nothing(loop: Term) -> bool:
    header = next((part for part in loop.parts if part.kind == "range_clause"), loop)
    is_empty = any(
        p.place == "right" and (p.kind, p.text) == (LITERAL, EMPTY) for p in header.parts
    )
    return is_empty and not any(part.place == "alternative" for part in loop.parts)


def _can_go(term: Term) -> bool:
    return not any(
        inner.kind == "labeled_statement" or (inner.kind == TOKEN and inner.text in _FELT_UNREACHED)
        for inner in term.walk()
    )


def _declares(block: Term) -> bool:
    """Whether something in a block may end with it."""
    return any(term.binds or term.text == "defer" for term in block.walk())


def _ends(block: Term) -> bool:
    return bool(block.children) and block.children[-1].kind in kinds.JUMPS
