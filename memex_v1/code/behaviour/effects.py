"""Tell what evaluating an expression may do."""

import re
from itertools import pairwise

from memex_v1.code.behaviour import kinds
from memex_v1.code.behaviour.semantics import Semantics
from memex_v1.code.behaviour.terms import (
    BLOCK,
    CALL,
    CHOICE,
    CONVERTED,
    LITERAL,
    MEMBER,
    NAME,
    OPERATION,
    TOKEN,
    TYPED,
    Term,
)

SHORT_CIRCUITS = frozenset({"&&", "||", "and", "or", "??", "?:"})
COMPARISONS = frozenset({"==", "!=", "===", "!==", "is", "is not", "<", ">", "<=", ">="})
ARITHMETIC = frozenset({"+", "-", "*", "/", "%", "//", "**"})
_PURE_OPERATORS = SHORT_CIRCUITS | COMPARISONS | ARITHMETIC
_PURE_OPERATORS |= {"!", "not", "~", "^", "|", ".", "in", "not in", "typeof", "instanceof"}
_PURE_KINDS = kinds.GROUPS | kinds.STRINGS | kinds.COLLECTIONS | kinds.SUBSCRIPTS | kinds.CASTS
_PURE_KINDS |= {CHOICE, CONVERTED, LITERAL, MEMBER, TOKEN, TYPED, "value_argument_label"}

_PURE_FUNCTION = re.compile(
    r"(?:(?:[Mm]ath|std)(?:\.|::))?(?:[Mm]in|[Mm]ax|[Aa]bs|[Ff]loor|[Cc]eil|[Rr]ound|[Ss]qrt|[Pp]ow)"
    r"|minOf|maxOf|len|isinstance|strlen"
)
_PURE_METHOD = re.compile(r"(?:\.|->)(?:len|size|length|is_empty|isEmpty|min|max|abs)$")
# Those that only describe a value, or the time, for a message.
_DESCRIBING = re.compile(
    r"(?i:str|repr|type|id|len|size|length|count|name|round|format!?|s?printf|sprint|string"
    r"|to_?s(?:tring)?|c_str|stringify|dumps|json_encode|inspect|display|error|message|class"
    r"|get_class|value_?of|keys|nameof|is_?empty|hex|lower|upper|as_\w+|(?:get_?)?logger"
    r"|time|now|since|elapsed|monotonic|perf_counter|nanoTime|currentTimeMillis|seconds)"
    r"|(?:get|is|has)(?!\w*(?:And|Or|Next))[A-Z]\w*"
)
_FIELD_MAKERS = ("slog", "zap", "logrus")  # packages whose functions make a log's fields
_CHANGING = re.compile(
    r"\w+!|(?:pop|shift|next|read|gets|save|delete|destroy|clear|close|call|take|create|update"
    r"|increment|decrement|reset|run|start|stop|flush|reload|raise|exit|abort|fail)\w*"
)


def callee(call: Term) -> str:
    """Spell what a call calls, with `()` for the arguments of any call that leads to it."""
    return _spelled(call.children[0])


def _spelled(term: Term) -> str:
    if term.kind == CALL:
        return f"{callee(term)}()"
    return term.text + "".join(map(_spelled, term.children))


def arguments(call: Term) -> list[Term]:
    found = call.children[1:]
    while any(term.kind in kinds.GROUPS for term in found):
        found = [p for term in found for p in (term.parts if term.kind in kinds.GROUPS else [term])]
    return found


def only_reads(term: Term, semantics: Semantics) -> bool:
    """Whether a term changes nothing by itself, whatever its children do. It may raise."""
    if term.kind == NAME:
        return not (semantics.bare_calls and term.pinned and term.text[0].islower())
    if term.kind == OPERATION:
        return term.text in _PURE_OPERATORS
    if term.kind == CALL:
        name = callee(term)
        if name in ("min", "max") and len(arguments(term)) < 2:
            return False  # it uses up an iterator
        is_builtin = term.children[0].kind != NAME or term.children[0].pinned
        is_method = _PURE_METHOD.search(name) and len(arguments(term)) < 2
        return bool(is_method or (is_builtin and _PURE_FUNCTION.fullmatch(name)))
    return term.kind in _PURE_KINDS


def is_pure(term: Term, semantics: Semantics) -> bool:
    return all(only_reads(inner, semantics) for inner in term.walk())


def is_descriptive(term: Term, semantics: Semantics) -> bool:
    """Whether an expression only describes values: it has no evident effect, nor way to fail."""
    return all(_describes(inner, semantics) for inner in term.walk())


def _describes(term: Term, semantics: Semantics) -> bool:
    if term.kind in kinds.SUBSCRIPTS | kinds.CASTS:
        return False
    if term.kind == OPERATION and term.text in ("/", "//", "%"):
        is_format = term.children[0].text.startswith('"')
        divisor = term.children[-1]
        return is_format or (divisor.kind == LITERAL and bool(divisor.text.strip("0.")))
    if term.kind == "token_tree":
        return _are_descriptive_tokens(term.children)
    if only_reads(term, semantics):
        return True
    if term.kind == NAME:
        return not _CHANGING.fullmatch(term.text)
    if term.kind == CALL:
        return _is_describing_call(term, semantics)
    return term.kind == BLOCK or (term.kind == "reference_expression" and len(term.children) == 2)


def _is_describing_call(call: Term, semantics: Semantics) -> bool:
    words = re.findall(r"[\w!?]+", callee(call)) or [""]
    if semantics.bare_calls and len(call.children) == 1:
        return not _CHANGING.fullmatch(words[-1])  # it reads like a field
    if words[-1] == "join":
        return any(argument.kind == LITERAL for argument in arguments(call))
    if words[0] in _FIELD_MAKERS:
        return not re.match(r"Set|Fatal|D?Panic|Exit|Replace", words[-1])
    if words[-1] in ("printf", "Printf", "error"):
        return False
    return bool(_DESCRIBING.fullmatch(words[-1]))


def _are_descriptive_tokens(tokens: list[Term]) -> bool:
    """Judge a Rust macro's arguments, which the grammar leaves as bare tokens."""
    if tokens[0].text != "(":
        return False
    for before, token in pairwise(tokens):
        is_call = token.kind == "token_tree" and re.fullmatch(r"\w+|!|>", before.text)
        if is_call and not _DESCRIBING.fullmatch(before.text):
            return False
        is_early_return = token.text == "?" and before.text not in ("(", ",", "=")
        is_assignment = re.fullmatch(r"[-+*/%^&|]=|<<=|>>=", token.text)
        if is_early_return or is_assignment or token.text in ("await", "return", "mut", "/"):
            return False
    return True
