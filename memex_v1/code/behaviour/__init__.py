"""Judge whether two versions of a function's body do the same for a call.

Each version is rewritten to a normal form, by steps that keep what it returns, raises and does:

1. Its syntax tree becomes terms, without layout, annotations and unchecked casts (`reading`).
2. Parameters that the call leaves out are replaced by their defaults (`parameters`).
3. Code that is then never reached is dropped, and so is logging, unless it is all (`pruning`).
4. Variables are replaced by their values, where no effect changes its place (`inlining`).
5. The other variables are numbered, unless the program can tell their names (`variables`).

The versions behave alike if the results are equal. Syntax that no step knows is kept as it is and
taken to do anything, so what is missing from a table makes the answer no. Operators, reads of
members and a few well-known functions, such as `min`, are trusted to change nothing.
"""

from collections import Counter
from collections.abc import Collection

from memex_v1.code.behaviour.declared_types import mark_harmless_types
from memex_v1.code.behaviour.effects import is_descriptive
from memex_v1.code.behaviour.function import Function, read_functions
from memex_v1.code.behaviour.inlining import Inliner
from memex_v1.code.behaviour.logs import is_log
from memex_v1.code.behaviour.parameters import (
    Input,
    assume_defaults,
    forget_new_field,
    is_among,
    pair_up,
)
from memex_v1.code.behaviour.pruning import prune
from memex_v1.code.behaviour.semantics import SEMANTICS, Semantics
from memex_v1.code.behaviour.terms import EMPTY, NAME, Doubt, Term, are_equal
from memex_v1.code.behaviour.variables import (
    drop_unused_exceptions,
    number_variables,
    split_variables,
)
from memex_v1.code.source import SymbolInSource

_Pair = tuple[Input | None, Input | None]


def behaves_alike(
    before: SymbolInSource, after: SymbolInSource, given: Collection[str] | None
) -> bool:
    """Whether a change in a function surely cannot alter what a call returns, raises or does.

    `given` names the parameters that the call passes, and is None if they are not known. Whether
    the call still fits the signature, and its types, is not judged here.
    """
    if before.source.format != after.source.format:
        return False
    try:
        olds, news = read_functions(before), read_functions(after)
        if not olds or len(olds) != len(news):
            return False
        semantics, known = SEMANTICS[before.source.format], given if len(olds) == 1 else None
        pairs = zip(olds, news, strict=True)
        return all(_are_alike(old, new, before, known, semantics) for old, new in pairs)
    except (Doubt, RecursionError):
        return False


def _are_alike(
    old: Function,
    new: Function,
    before: SymbolInSource,
    given: Collection[str] | None,
    semantics: Semantics,
) -> bool:
    pairs = pair_up(old.inputs, new.inputs)
    is_recursive = not _is_constructor(before) and any(
        before.symbol.leaf in function.body.words() for function in (old, new)
    )
    is_direct = not (is_recursive or old.is_wrapped or new.is_wrapped)
    left_out = [pair for pair in pairs if _is_left_out(pair, old.inputs, given, is_direct)]
    for pair in pairs:
        is_given = given is not None and is_direct and any(is_among(p, given) for p in pair)
        if not (is_given or _have_same_default(*pair, semantics)):
            return False
    for was, now in left_out:
        if was is None and now and _is_constructor(before):
            forget_new_field(new.body, now, before.source.text, semantics)
    logged = [_logged(function.body, semantics) for function in (old, new)]
    for side, function in enumerate((old, new)):
        numbers = {p.name: f"<parameter {i}>" for i, pair in enumerate(pairs) if (p := pair[side])}
        unused = [parameter for pair in left_out if (parameter := pair[side])]
        _normalise(function, numbers, unused, semantics)
    if logged[0] and not old.body.children and logged[0] != logged[1]:
        return False  # to log is all that it is called for
    return are_equal(old.root, new.root)


def _logged(body: Term, semantics: Semantics) -> list[str]:
    """Return the words of a body if it logs, and otherwise none."""
    return body.words() if any(is_log(term, semantics) for term in body.walk()) else []


def _is_constructor(function: SymbolInSource) -> bool:
    language = function.source.language
    return language is not None and language.is_constructor(function.symbol)


def _is_left_out(
    pair: _Pair, old: list[Input], given: Collection[str] | None, is_direct: bool
) -> bool:
    """Whether a parameter surely has its default whenever the body runs for this call."""
    if given is None or any(is_among(parameter, given) for parameter in pair):
        return False
    if pair[0] is not None:
        return is_direct
    rest = (each for each in old if each.default and each.default.text == EMPTY)
    return not any(is_among(each, given) for each in rest)  # it may take what those took


def _have_same_default(was: Input | None, now: Input | None, semantics: Semantics) -> bool:
    if was is None or now is None:
        only = was or now
        return only is None or only.default is None or is_descriptive(only.default, semantics)
    if was.default is None:
        return True  # every call gives it
    return now.default is not None and are_equal(was.default, now.default)


def _normalise(
    function: Function, numbers: dict[str, str], unused: list[Input], semantics: Semantics
) -> None:
    root = function.root
    names, bound = _count_names(root), _bound_names(root)
    # In these languages a declaration makes its name local in all the function, reached or not.
    hoists = bool(semantics.missing) or not semantics.block_scopes
    early = _read_before_set(root) if hoists else set()
    for name in assume_defaults(root, function.body, unused, semantics):
        del numbers[name]
    prune(root, semantics)
    left = _count_names(root)
    if hoists and (bound - _bound_names(root) - numbers.keys()) & left.keys():
        raise Doubt
    types = {parameter.name: parameter.type for parameter in function.inputs}
    mark_harmless_types(root, types, function.result, semantics)
    drop_unused_exceptions(root, semantics)
    split_variables(root, numbers, semantics)
    Inliner(root, numbers, names - left, semantics).run()
    if early - _read_before_set(root):
        raise Doubt  # what was dropped may have failed
    number_variables(root, numbers, semantics)


def _count_names(root: Term) -> Counter[str]:
    return Counter(
        name
        for term in root.walk()
        for name in ([term.text] if term.kind == NAME else term.mentions)
    )


def _read_before_set(root: Term) -> set[str]:
    """Find the variables that are read above their first declaration."""
    first: dict[str, Term] = {}
    for term in root.walk():
        if term.kind == NAME:
            first.setdefault(term.text, term)
    early = {name for name, term in first.items() if term.pinned and not term.binds}
    return early & _bound_names(root)


def _bound_names(root: Term) -> set[str]:
    return {term.text for term in root.walk() if term.binds}
