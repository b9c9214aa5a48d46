"""Read what a call is given, since its value may stand for that: `memo(Tag)`, `create({…})`.

No library is known by name. The syntax only says what may be wrapped, and a use decides: a value
that is called stands for a function, and one whose member is named for an object.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from memex_v1.code.languages.typescript.modules import names_in, path_of, word_of
from memex_v1.code.nodes import code_children, has_child, select, text_of
from memex_v1.code.outline import MODULE, Chain

FUNCTIONS = frozenset({"arrow_function", "function_expression", "generator_function"})
CASTS = ("as_expression", "satisfies_expression", "parenthesized_expression")
_DECLARED = ("function_declaration", "generator_function_declaration")
_LIBRARY = re.compile(r"_|[A-Z][a-z]\w*")  # as in `React.memo`, and not `rows.map`
_ITERATES = re.compile(r"(?:flatM|m)ap|filter|find\w*|reduce\w*|some|every|\w*[sS]ort\w*|then")


def without_casts(node: Node | None) -> Node | None:
    while node and node.type in CASTS:
        node = select(node, 0)
    return node


def arguments_of(call: Node | None) -> list[Node]:
    listed = select(call, "arguments") if call and call.type == "call_expression" else None
    given = code_children(listed) if listed and listed.type == "arguments" else []
    return [without_casts(argument) or argument for argument in given]


def wrapped_function(value: Node | None) -> Node | None:
    """Return the function that `value` is, or that it wraps in place: `memo((props) => …)`."""
    while (value := without_casts(value)) and value.type == "call_expression":
        callee = select(value, "function") or value
        if callee.type == "member_expression":
            owner, name = (text_of(select(callee, at) or callee) for at in (0, -1))
            if not _LIBRARY.fullmatch(owner) or _ITERATES.fullmatch(name):
                return None
        value = next((each for each in arguments_of(value) if "string" not in each.type), None)
    return value if value and value.type in FUNCTIONS else None


def is_component(definition: Node) -> bool:
    """Whether a definition is named as components are, or is a default export."""
    name = select(definition, "name") or select(definition, "key")
    return name is None or text_of(name)[:1].isupper()


def generic_tag(value: Node) -> list[Node]:
    """Split styled(Tag)<Props>`…`, which the grammar reads as comparisons, into tag and type."""
    if value.type != "binary_expression" or value.children[-1].type != "template_string":
        return []
    left = value.children[0]
    is_split = left.type == "binary_expression" and has_child(left, "<")
    return code_children(left) if is_split else []


def loaded_by(function: Node) -> Chain:
    """Return the export that a loader gives: `() => import("./x").then((m) => m.Tag)`."""
    result = result_of(function)
    path = path_of(result)
    callee = select(result, "function") if result and not path else None
    if callee and (path := path_of(callee))[1:] == ("then",):
        taken = next(map(result_of, arguments_of(result)), None)
        if taken and taken.type == "object":  # `{ default: m.Tag }`
            taken = select(select(taken, 0) or taken, "value")
        path = (path[0], *path_of(taken)[-1:])
    elif callee:
        return ()
    if not path or not path[0].startswith(MODULE):
        return ()
    return path if path[1:] else (*path, "default")


def selected(call: Node) -> Chain:
    """Return the members that a call's selector takes: `("total",)` of `use((s) => s.total)`."""
    arguments = arguments_of(call)
    selector = wrapped_function(arguments[0]) if arguments else None
    path = path_of(result_of(selector)) if selector else ()
    listed = selector and (select(selector, "parameter") or select(selector, "parameters"))
    first = listed and (select(select(listed, 0) or listed, "pattern") or listed)
    return path[1:] if first and path[:1] == (text_of(first),) else ()


def objects_in(call: Node) -> Iterator[tuple[Node, Node | None]]:
    """Yield each object that a call is given, with the callback that returns it if one does."""
    for argument in arguments_of(call):
        if argument.type == "object":
            yield argument, None
        elif argument.type in FUNCTIONS and (returned := returned_members(argument, True)):
            yield returned, argument
        else:
            yield from objects_in(argument)


def returned_members(function: Node, may_be_state: bool = False) -> Node | None:
    """Return the object that a function ends with, if it has functions, or is a store's state."""
    result = result_of(function)
    if result is None or result.type not in ("object", "identifier"):
        return None
    declared = locals_of(function)
    if result.type == "identifier" and (local := declared.get(text_of(result))):
        result = without_casts(select(local, "value"))
    if result is None or result.type != "object":
        return None
    if may_be_state and not takes_parameters(function):
        return result
    for entry in result.named_children:
        value = select(entry, "value") or entry
        value = declared.get(text_of(value), value) if "identifier" in value.type else value
        is_declared = value.type in (*_DECLARED, "method_definition")
        if is_declared or wrapped_function(select(value, "value") or value):
            return result
    return None


def takes_parameters(function: Node) -> bool:
    listed = select(function, "parameters")
    return listed is None or bool(code_children(listed))


def locals_of(function: Node) -> dict[str, Node]:
    """Return the declarations that stand directly in a function's body, by name."""
    body, found = select(function, "body"), dict[str, Node]()
    for statement in body.named_children if body and body.type == "statement_block" else ():
        is_list = statement.type in ("lexical_declaration", "variable_declaration")
        for node in code_children(statement) if is_list else [statement]:
            name = select(node, "name") if is_list or node.type in _DECLARED else None
            found |= {word_of(each): node for each in names_in(name)} if name else {}
    return found


def result_of(function: Node) -> Node | None:
    """Return the value that a function ends with."""
    body = select(function, "body")
    if body is None or body.type != "statement_block":
        return without_casts(body)
    last = next((s for s in reversed(code_children(body)) if s.type not in _DECLARED), None)
    return without_casts(select(last, 0)) if last and last.type == "return_statement" else None
