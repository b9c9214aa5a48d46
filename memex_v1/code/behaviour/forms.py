"""Give declarations, conditions, calls and operations one form, whatever the language."""

from collections.abc import Collection

from memex_v1.code.behaviour import kinds
from memex_v1.code.behaviour.semantics import SEMANTICS
from memex_v1.code.behaviour.terms import (
    BLOCK,
    CALL,
    CHOICE,
    CONVERTED,
    DECLARE,
    IF,
    LITERAL,
    MEMBER,
    NAME,
    OPERATION,
    TOKEN,
    Term,
)

_DECLARATIONS = frozenset(
    {"assignment", "assignment_expression", "short_var_declaration", "var_declaration"}
    | {"lexical_declaration", "let_declaration", "local_variable_declaration", "declaration"}
    | {"local_declaration_statement", "property_declaration", "const_declaration"}
)
_DECLARATORS = frozenset(
    {"variable_declarator", "variable_declaration", "init_declarator", "var_spec", "const_spec"}
)
_AROUND_NAMES = frozenset({"expression_list", "pattern"})
_SAY_NOTHING = frozenset({"let", "const", "var", "val", "final", "auto", ":", ";"})
_UNCHECKED_CASTS = {"as_expression": 0, "satisfies_expression": 0, "non_null_expression": 0}
_UNCHECKED_CASTS |= {"type_assertion": -1}
_ELSE_IF = ("elif_clause", "else_if_clause")


def common_form(term: Term, language: str, casts: Collection[str]) -> Term:
    """Rewrite a term whose children are in their common form already."""
    kind, parts = term.kind, term.parts
    is_erased = SEMANTICS[language].types == "erased"
    if kind in _UNCHECKED_CASTS and is_erased and parts:
        return term.children[_UNCHECKED_CASTS[kind]]
    if kind == "postfix_unary_expression" and term.has("!"):
        return term.children[0]
    if kind == "expression_statement" and len(term.children) == 1:
        return term.children[0]
    if kind in ("expression_list", "constant_pattern") and len(term.children) == 1:
        return term.children[0]
    if kind == "generic_type" and len(term.children) == 1:
        return term.children[0]  # its arguments were erased
    if any(part.kind == "for_in_clause" for part in parts):
        _set_variables_apart(term)
    if kind in _DECLARATIONS:
        return _declaration(term, is_erased) or term
    if kind in kinds.IFS and kind not in _ELSE_IF:
        return _if(term) or term
    if kind in kinds.CHOICES:
        return _choice(term, is_value_first=language == "python") or term
    if kind in kinds.CALLS:
        return _call(term, casts)
    if kind in kinds.OPERATIONS:
        return _operation(term)
    return Term(MEMBER, "", term.children) if kind in kinds.MEMBERS else term


def _set_variables_apart(comprehension: Term) -> None:
    """Give a comprehension's variables names that nothing outside it has."""
    clauses = (part for part in comprehension.parts if part.kind == "for_in_clause")
    own = {term.text for clause in clauses for term in clause.parts[0].walk() if term.binds}
    names = [term for term in comprehension.walk() if term.kind == NAME]
    own -= {name.text for name in names if name.pinned}
    for name in names:
        if name.text in own:
            name.text = f"{name.text}@{id(comprehension)}"


def _declaration(term: Term, is_erased: bool) -> Term | None:
    """Read a statement that gives one new variable its value."""
    if term.kind == "assignment" and is_erased:
        term.children = [c for c in term.children if c.place != "type" and not _is_sign(c, ":")]
    pieces = _flattened(term)
    signs = [i for i, c in enumerate(pieces) if c.kind == TOKEN and c.text in ("=", ":=")]
    if len(signs) != 1:
        return None
    left = [c.children[0] if _wraps_name(c) else c for c in pieces[: signs[0]]]
    right = [c for c in pieces[signs[0] + 1 :] if (c.kind, c.text) != (TOKEN, ";")]
    names = [c for c in left if c.kind == NAME and c.binds]
    others = [c for c in left if c not in names]
    if len(names) != 1 or len(right) != 1 or any(t.binds for c in others for t in c.walk()):
        return None
    declared = [word for c in others for word in c.words() if word not in _SAY_NOTHING]
    if {"static", "using", "mut", "lazy", "weak", "ref", "volatile", "&", ","} & {*declared[:1]}:
        return None
    value = right[0]
    if declared and not is_erased:
        value = Term(CONVERTED, " ".join(declared), [value])
    return Term(DECLARE, "", [names[0], value])


def _flattened(term: Term) -> list[Term]:
    return [
        piece
        for child in term.children
        for piece in (_flattened(child) if child.kind in _DECLARATORS else [child])
    ]


def _wraps_name(term: Term) -> bool:
    return term.kind in _AROUND_NAMES and len(term.children) == 1


def _if(term: Term) -> Term | None:
    """Read a condition with its branches. One that declares something keeps its own form."""
    _test_for_null(term)
    conditions = [child for child in term.children if child.place == "condition"]
    signs = ("if", "elif", "elsif", "elseif", "unless", "end", "(", ")", ":", "{", "}")
    rest = [c for c in term.children if c not in conditions and not _is_sign(c, *signs)]
    if len(conditions) != 1 or any(c.place in ("initializer", "bound_identifier") for c in rest):
        return None
    is_else = (i for i, c in enumerate(rest) if c.place == "alternative" or _is_sign(c, "else"))
    split = next(is_else, len(rest))
    then, otherwise = rest[:split], [c for c in rest[split:] if not _is_sign(c, "else")]
    if otherwise and otherwise[0].kind in _ELSE_IF:
        chained = _if(Term(IF, "", [*otherwise[0].children, *otherwise[1:]]))
        otherwise = [chained] if chained else otherwise
    elif otherwise and otherwise[0].kind == "else_clause":
        otherwise = [c for c in otherwise[0].children if not _is_sign(c, "else", ":")]
    if len(then) > 1 or len(otherwise) > 1:
        return None
    branches = [b[0] if b and b[0].kind == BLOCK else Term(BLOCK, "", b) for b in (then, otherwise)]
    return Term(IF, "", [conditions[0], *(branches[::-1] if term.has("unless") else branches)])


def _test_for_null(term: Term) -> None:
    """Rewrite Swift's `if let name = name` as `if name != nil`."""
    if len(term.children) > 4 and term.children[1].kind == "value_binding_pattern":
        name, end = term.children[2], 5 if _is_sign(term.children[3], "=") else 3
        if name.kind == NAME and not name.binds:
            term.children[1:end] = [
                Term(OPERATION, "!=", [name, Term(LITERAL, "null")], "condition")
            ]


def _is_sign(term: Term, *signs: str) -> bool:
    return term.kind == TOKEN and term.text in signs


def _choice(term: Term, is_value_first: bool) -> Term | None:
    if len(term.children) != 5:
        return None
    first, second, third = term.children[::2]
    return Term(CHOICE, "", [second, first, third] if is_value_first else [first, second, third])


def _call(term: Term, casts: Collection[str]) -> Term:
    children = term.children
    lists = (i for i, child in enumerate(children) if i and _is_arguments(child))
    split = next(lists, len(children))
    callee = children[0] if split == 1 else Term(MEMBER, "", children[:split])
    values = children[-1].parts
    is_cast = casts and len(values) == 2 and "".join(callee.words()) in casts
    if is_cast and values[1].kind not in ("keyword_argument", "list_splat", "dictionary_splat"):
        return values[1]
    return Term(CALL, "", [callee, *children[split:]])


def _is_arguments(term: Term) -> bool:
    return term.place == "arguments" or (term.kind in kinds.ARGUMENTS and term.place != "object")


def _operation(term: Term) -> Term:
    """Read an operator with one operand after it, or one on each side."""
    match term.children:
        case [sign, operand] if sign.kind == TOKEN:
            return Term(OPERATION, sign.text, [operand])
        case [left, sign, right] if sign.text == "is" and right.words() == ["not", "null"]:
            return Term(OPERATION, "is not", [left, right.children[1]])
        case [left, sign, right] if sign.kind == TOKEN:
            return Term(OPERATION, sign.text, [left, right])
        case [left, sign, right] if len(sign.words()) == 1 and sign.kind != NAME:
            return Term(OPERATION, sign.words()[0], [left, right])
    return term
