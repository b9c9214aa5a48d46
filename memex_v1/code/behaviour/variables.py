"""Find where a function's variables are read and assigned, and number them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from memex_v1.code.behaviour import kinds
from memex_v1.code.behaviour.semantics import Semantics
from memex_v1.code.behaviour.terms import BLOCK, DECLARE, MEMBER, NAME, OPERATION, Term

_WRITING = frozenset(
    {"update_expression", "inc_statement", "dec_statement", "delete_statement", "unset_statement"}
    | {"reference_assignment_expression", "by_ref", "pattern_list", "for_in_statement"}
)
_WRITING_SIGNS = ("++", "--", "&", "ref", "out", "mut", ">>")
_TARGETS = ("left", "target", "pattern")


@dataclass(slots=True)
class Variable:
    """All that goes by one name. Scopes are not told apart: to rename them all is as harmless."""

    reads: list[Term] = field(default_factory=list)
    writes: list[Term] = field(default_factory=list)  # its declarations too
    pinned: bool = False
    captured: bool = False  # some function within this one refers to it
    lent: bool = False  # it is given to a call that could assign to it


def find_variables(root: Term, semantics: Semantics) -> defaultdict[str, Variable]:
    found: defaultdict[str, Variable] = defaultdict(Variable)
    for name in ("_", *semantics.implicit.split()):
        found[name].pinned = True
    stack = [(child, root, False, False) for child in root.children[::-1]]
    while stack:
        term, parent, is_written, is_captured = stack.pop()
        for word in term.mentions:
            found[word].pinned = True
        if term.kind == NAME:
            variable = found[term.text]
            (variable.writes if is_written or term.binds else variable.reads).append(term)
            variable.pinned |= term.pinned
            variable.captured |= is_captured
            variable.lent |= semantics.by_reference and parent.kind.startswith("argument")
        is_captured |= term.kind in kinds.CLOSURES
        written = list(_written(term, is_written, semantics))
        stack += [
            (child, term, is_target, is_captured)
            for child, is_target in zip(term.children[::-1], written[::-1], strict=True)
        ]
    return found


def _written(term: Term, is_written: bool, semantics: Semantics) -> Iterator[bool]:
    """Say for each child whether the variables in it may be assigned to."""
    if is_written and (term.kind == MEMBER or term.kind in kinds.SUBSCRIPTS):
        # To assign to a part changes the variable itself only where it holds the object.
        yield from (semantics.copies and not index for index in range(len(term.children)))
        return
    is_unary = term.kind == OPERATION and len(term.children) == 1
    has_sign = term.has(*_WRITING_SIGNS) or (
        term.kind == OPERATION and term.text in _WRITING_SIGNS and (is_unary or term.text == ">>")
    )
    is_all = is_written or has_sign or term.kind == "token_tree"
    is_all |= term.kind in _WRITING and term.kind != "for_in_statement"
    has_targets = term.kind != OPERATION and term.kind not in kinds.OPERATIONS
    for index, child in enumerate(term.children):
        is_first = not index and (term.kind == DECLARE or term.kind in kinds.ASSIGNMENTS)
        is_target = has_targets and child.place in _TARGETS and term.kind != MEMBER
        yield is_all or is_first or (is_target and not term.kind.startswith("<"))


def drop_unused_exceptions(root: Term, semantics: Semantics) -> None:
    """Turn `except E as error` into `except E`, where nothing reads the name."""
    variables = find_variables(root, semantics)
    for clause in (term for term in root.walk() if term.kind == "except_clause"):
        for pattern in (part for part in clause.parts if part.kind == "as_pattern"):
            variable = variables[pattern.words()[-1]]
            if not (variable.reads or variable.pinned):
                pattern.become(pattern.children[0])


def split_variables(root: Term, parameters: Collection[str], semantics: Semantics) -> None:
    """Give each declaration of a name a variable of its own, if no read can see two of them."""
    variables = find_variables(root, semantics)
    seen: dict[Term, Term] = {}  # the declared name that each read sees

    def visit(term: Term, visible: dict[str, Term]) -> None:
        if term.kind == NAME and term.text in visible:
            seen[term] = visible[term.text]
        own: dict[str, Term] = {}
        for child in term.children:
            is_declaration = term.kind == BLOCK and child.kind == DECLARE
            visit(child.children[1] if is_declaration else child, visible)
            if is_declaration:
                name = child.children[0]
                if name.text in own or name.text not in visible:  # else it may assign to an outer
                    seen[name] = own[name.text] = visible[name.text] = name
        for text in own:
            del visible[text]

    visit(root, {})
    for text, variable in variables.items():
        if len(variable.writes) < 2 or variable.pinned or variable.captured or text in parameters:
            continue
        is_plain = all(seen.get(name) is name for name in variable.writes)
        if is_plain and all(read in seen for read in variable.reads):
            numbers = {name: index for index, name in enumerate(variable.writes)}
            for term in (*variable.reads, *variable.writes):
                term.text = f"{text} {numbers[seen[term]]}"


def number_variables(root: Term, parameters: Mapping[str, str], semantics: Semantics) -> None:
    """Name each variable by its first place, and each parameter as `parameters` says."""
    variables, numbers = find_variables(root, semantics), dict(parameters)
    for term in root.walk():
        is_named = term.kind == NAME and variables[term.text].pinned
        if is_named and term.text in parameters:
            term.text = f"{term.text} {parameters[term.text]}"
        elif term.kind == NAME and not is_named:
            term.text = numbers.setdefault(term.text, f"<{len(numbers) - len(parameters)}>")
        elif mentioned := [parameters[word] for word in term.mentions if word in parameters]:
            term.text = " ".join([term.text, *mentioned])
