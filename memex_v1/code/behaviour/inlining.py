"""Replace variables by their values, where that keeps the order and number of all effects."""

from collections.abc import Collection, Iterator
from itertools import islice, pairwise

from memex_v1.code.behaviour import kinds
from memex_v1.code.behaviour.effects import is_descriptive, is_pure
from memex_v1.code.behaviour.order import Action, Step, steps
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
    Term,
    untyped,
)
from memex_v1.code.behaviour.variables import Variable, find_variables

# Bounds on the work for one variable, and on how much a body can grow.
_STATEMENTS = 12
_STEPS = 200
_READS = 8
_REPEATED_TERMS = 40

_SELVES = ("self", "this", "$this", "cls")


class Inliner:
    """Inlines the variables of one function, from the last to the first."""

    def __init__(
        self, root: Term, parameters: Collection[str], pruned: Collection[str], semantics: Semantics
    ) -> None:
        self._root, self._parameters, self._semantics = root, parameters, semantics
        self._pruned = set(pruned)  # the names that code which is gone referred to
        self._variables = find_variables(root, semantics)

    def run(self) -> None:
        blocks = [term for term in self._root.walk() if term.kind == BLOCK]
        for block in reversed(blocks):
            statements = block.children
            for index in reversed(range(len(statements))):
                following = statements[index + 1 : index + 1 + _STATEMENTS]
                is_value = self._semantics.last_is_value and not following
                is_candidate = statements[index].kind == DECLARE and not is_value
                if is_candidate and self._inline(statements[index], following, block):
                    del statements[index]

    def _inline(self, declaration: Term, following: list[Term], block: Term) -> bool:
        name, value = declaration.children
        variable = self._variables[name.text]
        if variable.pinned or variable.writes != [name] or name.text in self._parameters:
            return False
        if not variable.reads:
            return name.text.split()[0] in self._pruned and self._drop(value)
        if len(variable.reads) > _READS or not self._can_move(value, variable, following, block):
            return False
        first, *others = variable.reads
        for read in others:
            read.become(value.copy())
            self._note_reads(read)
        if value.kind == NAME:
            self._variables[value.text].reads.remove(value)
            self._variables[value.text].reads.append(first)
        first.become(value)
        return True

    def _drop(self, value: Term) -> bool:
        if not is_descriptive(value, self._semantics):
            return False
        for term in value.walk():
            if term.kind == NAME and term in (reads := self._variables[term.text].reads):
                reads.remove(term)
                self._pruned.add(term.text.split()[0])
        return True

    def _note_reads(self, copy: Term) -> None:
        for term in copy.walk():
            if term.kind == NAME:
                self._variables[term.text].reads.append(term)

    def _can_move(self, value: Term, variable: Variable, after: list[Term], block: Term) -> bool:
        """Whether `value` is as well evaluated at each read of its variable."""
        semantics, reads = self._semantics, set(variable.reads)
        if self._is_fixed(value, variable):
            return reads <= {term for statement in after for term in statement.walk()}
        inner = list(islice(value.walk(), _STEPS))
        if len(inner) == _STEPS or any(term.binds for term in inner):
            return False
        pure, names = is_pure(value, semantics), {t.text for t in inner if t.kind == NAME}
        if len(reads) > 1 and (not pure or len(inner) > _REPEATED_TERMS):
            return False
        uses: list[Step] = []
        for step, statement in islice(self._steps(after, block), _STEPS):
            if step.term in reads and step.action is Action.LOAD:
                uses.append(step)
                if not self._fits(value, pure, step, statement, is_last=statement is after[-1]):
                    return False
                if len(uses) == len(reads):
                    return sum(map(_keeps_value, uses)) < 2 or untyped(value).kind == MEMBER
            elif not self._can_cross(step, pure, names, is_evaluated=bool(uses)):
                return False
        return False

    def _steps(self, statements: list[Term], block: Term) -> Iterator[tuple[Step, Term]]:
        for statement in statements:
            for step in steps(statement, block, self._semantics):
                yield step, statement

    def _is_fixed(self, value: Term, variable: Variable) -> bool:
        """Whether a value is the same at any time: a literal, or an unassigned parameter."""
        if variable.lent:
            return False
        if untyped(value).kind == LITERAL:
            return not (self._semantics.bare_calls and value.text.startswith('"'))
        if value.kind != NAME or value.text not in self._parameters or self._semantics.copies:
            return False
        return not (self._variables[value.text].writes or self._variables[value.text].pinned)

    def _can_cross(self, step: Step, pure: bool, names: set[str], is_evaluated: bool) -> bool:
        """Whether a value, which has `names`, is as well evaluated after `step` as before it."""
        if step.action is Action.EFFECT:
            return False
        if step.action is Action.BRANCH:
            return is_evaluated
        if step.action is Action.READ:
            return pure
        name = step.term.text
        variable = self._variables[name]
        if step.action is Action.STORE and step.parent.children[0] is step.term:
            return pure and name not in names and (is_evaluated or step.term.binds)
        if pure:
            return is_pure(step.term, self._semantics)
        if name in _SELVES or (step.term.pinned and name[0].isupper()):
            return step.parent.kind == MEMBER or name.isupper() or name in _SELVES
        if step.term.pinned:
            return step.parent.kind == MEMBER and not self._semantics.bare_calls
        is_reassigned = len(variable.writes) > (name not in self._parameters)
        if is_reassigned and (variable.captured or name in names or self._semantics.copies):
            return False
        return not (self._semantics.copies and name in names)

    def _fits(self, value: Term, pure: bool, use: Step, statement: Term, is_last: bool) -> bool:
        """Whether a value means the same in the place of a read as its variable did."""
        semantics, parent, core = self._semantics, use.parent, untyped(value)
        is_receiver = parent.kind == MEMBER or parent.kind in kinds.SUBSCRIPTS
        is_lent = parent.kind == "reference_expression" or (
            semantics.by_reference and parent.kind.startswith("argument")
        )
        if parent.kind == CALL or (is_receiver and {"?.", "?", "?->"} & set(core.words())):
            return False
        is_place = core.kind in (NAME, MEMBER) or core.kind in kinds.SUBSCRIPTS
        may_change = is_lent or (is_receiver and _is_called(parent, statement))
        if semantics.copies and is_place and may_change:
            return False
        outlives = semantics.destructors and not (pure or is_last)
        if outlives and (is_receiver or is_lent or semantics.by_reference or parent.kind == BLOCK):
            return False
        return not semantics.unordered or _is_alone(use.term, pure, statement, semantics)


def _keeps_value(use: Step) -> bool:
    """Whether a read may keep the object, so that it would show if two reads got two."""
    is_test = use.parent.kind in (IF, CHOICE) and use.parent.children[0] is use.term
    is_operand = use.parent.kind == OPERATION and use.parent.text not in ("is", "is not", "or")
    return not (is_test or is_operand or use.parent.kind == MEMBER)


def _is_called(member: Term, statement: Term) -> bool:
    return any(t.kind == CALL and member in t.children[0].walk() for t in statement.walk())


def _is_alone(read: Term, pure: bool, statement: Term, semantics: Semantics) -> bool:
    """Whether no operand beside a read could see or change its value, in whichever order."""
    path = _path(statement, read)
    for parent, child in pairwise(path):
        if parent.kind in (IF, CHOICE, BLOCK) or parent.kind in kinds.LOOPS_OVER:
            continue
        for other in parent.parts[parent.parts.index(child) + 1 :]:
            inert = (LITERAL, *kinds.GROUPS)
            is_inert = all(
                t.kind in inert or (not t.children and not t.pinned) for t in other.walk()
            )
            if not (is_inert or (pure and is_pure(other, semantics))):
                return False
    return True


def _path(root: Term, target: Term) -> list[Term]:
    parents = {child: term for term in root.walk() for child in term.children}
    path = [target]
    while path[-1] in parents:
        path.append(parents[path[-1]])
    return path[::-1]
