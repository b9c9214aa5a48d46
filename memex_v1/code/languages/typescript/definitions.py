"""Classify definitions where the syntax does not say: a `const` can be a function or a class."""

from collections.abc import Iterator

from tree_sitter import Node

from memex_v1.code.language import Captures
from memex_v1.code.languages.typescript.modules import exported_as, names_in, path_of
from memex_v1.code.languages.typescript.wrappers import (
    CASTS,
    FUNCTIONS,
    is_component,
    loaded_by,
    objects_in,
    result_of,
    takes_parameters,
    without_casts,
    wrapped_function,
)
from memex_v1.code.nodes import select, text_of, ungrouped
from memex_v1.code.outline import MODULE, UNKNOWN, WHOLE

_HOLDERS = ("variable_declarator", "pair", "public_field_definition", "export_statement")
_TYPE_LISTS = ("union_type", "intersection_type", "parenthesized_type")
_NAMED_TYPES = ("type_identifier", "nested_type_identifier", "generic_type")
_UNIONS = ("union_type", "parenthesized_type")


def refine(captures: Captures) -> Captures:
    role = next((r for r in ("variable", "function", "field", "class") if r in captures), None)
    if role is None:
        # An export that holds no code is an import of what it names.
        exports = captures.get("export", [])[:1]
        return {"import": exports} if exports and select(exports[0], "source") else captures
    node = captures[role][0]
    if role == "class":
        return captures | _class_parts(node)
    if (outer := node.parent) and outer.type in ("object", "object_type"):
        holder = _holder(outer)
        is_listed = holder and exported_as(select(holder, "left")) == WHOLE
        if holder is None or (is_listed and path_of(select(node, "value") or node)):
            return {"scope": [node]} if role == "function" else {}
    elif outer and (around := outer.parent) and around.type == "class" and not _holder(around):
        return {"scope": [node]}
    if is_private(node):
        captures["private"] = [node]
    return _refine_variable(node, captures) if role == "variable" else captures


def _refine_variable(node: Node, captures: Captures) -> Captures:
    name, written = captures["name"][0], captures.get("value", [None])[0]
    value, path = without_casts(written), path_of(written)
    if node.type == "variable_declarator" and path and path[0].startswith((MODULE, UNKNOWN)):
        return {"import": [node]}
    if name.type.endswith("_pattern"):
        return {"variable": [node], "name": list(names_in(name)), "pattern": [name]}
    if name.type == "default" and path:
        return {}
    if node.type == "assignment_expression":
        naming = _naming(node, value, is_alias=bool(path))
        if naming is None:
            return {}
        captures |= naming
    return by_value(node, captures)


def by_value(node: Node, captures: Captures, is_held: bool = False) -> Captures:
    """Capture a variable as the function or the class that its value is, if it is either."""
    value = without_casts(captures.get("value", [None])[0])
    kept: Captures = {p: captures[p] for p in ("name", "owner", "private") if p in captures}
    if value is None:
        return captures
    if value.type == "class":
        return {"class": [node], **kept, **_class_parts(value), **parts_of(value, body="body")}
    if value.type == "object":
        return {"class": [node], "body": [value], "base": captures.get("type", []), **kept}
    if value.type in FUNCTIONS:
        return {"function": [node], **kept, **function_parts(value)}
    function = wrapped_function(value)
    if function is None or loaded_by(function) or any(by for _, by in objects_in(value)):
        return captures
    if text_of(captures["name"][0])[:1].isupper():
        result = result_of(function)
        if result and result.type == "object":
            return captures  # it gives a component's styles or options, and is not the component
    # A callback without parameters most often gives a result, as in `computed(() => …)`.
    if is_held or is_component(node) or (takes_parameters(function) and "type" not in captures):
        parts = function_parts(function)
        return {"function": [node], **kept, **parts, "value": [value], "wrapper": [value]}
    return captures


def function_parts(function: Node) -> Captures:
    parts = parts_of(function, parameters="parameters", type="return_type", body="body")
    return parts | parts_of(function, parameters="parameter")


def _naming(assignment: Node, value: Node | None, is_alias: bool) -> Captures | None:
    """Name what an assignment defines: an export, or a function that it adds to something."""
    left = select(assignment, "left")
    if value is None or is_alias or value.type == "assignment_expression":
        return None
    if name := exported_as(left):
        if name == WHOLE and value.type == "object":
            return None  # its members are the module's
        return parts_of(value, name="name") if name == WHOLE and value.type == "class" else {}
    owner = select(left, "object") if left else None
    if owner and text_of(owner).endswith(".prototype"):
        owner = select(owner, "object")
    is_method = owner and owner.type == "identifier" and value.type in FUNCTIONS
    return {"owner": [owner]} if owner and is_method else None


def parts_of(node: Node, **fields: str) -> Captures:
    return {part: [child] for part, field in fields.items() if (child := select(node, field))}


def _class_parts(node: Node) -> Captures:
    if node.type != "type_alias_declaration":
        return {"base": list(_bases(node))}
    value = select(node, "value") or node
    if value.type == "object_type":
        return {"value": [], "body": [value]}
    named = [part for part in alternatives(value, _TYPE_LISTS) if part.type in _NAMED_TYPES]
    signature = parts_of(value, parameters="parameters") if value.type == "function_type" else {}
    return {"type": [value], "base": named, **signature}


def _bases(node: Node) -> Iterator[Node]:
    for child in node.named_children:
        if child.type == "class_heritage":
            yield from _bases(child)
        elif child.type in ("extends_clause", "implements_clause", "extends_type_clause"):
            listed = child.named_children
            yield from (base for base in listed if base.type not in ("type_arguments", "comment"))


def _holder(literal: Node) -> Node | None:
    """Find the definition that names an object, an object type or a class expression."""
    node = literal.parent
    while node and node.type in (*CASTS, "intersection_type"):
        node = node.parent
    if node is None or node.type == "type_alias_declaration":
        return node
    if node.type == "assignment_expression" and exported_as(select(node, "left")):
        return node if without_casts(select(node, "right")) == literal else None
    if node.type not in _HOLDERS or without_casts(select(node, "value")) != literal:
        return None
    return node if node.type != "pair" or (node.parent and _holder(node.parent)) else None


def alternatives(node: Node, kinds: tuple[str, ...] = _UNIONS) -> list[Node]:
    return ungrouped(node, lambda part: part.type in kinds or part.type == "type_annotation")


def visibility(member: Node) -> str:
    modifier = next((c for c in member.children if c.type == "accessibility_modifier"), None)
    return text_of(modifier) if modifier else "public"


def is_private(member: Node) -> bool:
    if member.type != "public_field_definition":
        return False
    name = text_of(select(member, "name") or member)  # which is empty where the parser made it up
    return visibility(member) == "private" or name.startswith("#")
