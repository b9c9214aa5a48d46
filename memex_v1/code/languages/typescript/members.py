"""Find what a definition is made from, and the members of the objects that it passes or returns."""

from collections.abc import Iterator
from itertools import islice

from tree_sitter import Node

from memex_v1.code.language import Captures, Language
from memex_v1.code.languages.typescript.definitions import by_value, function_parts, parts_of
from memex_v1.code.languages.typescript.modules import names_in, word_of
from memex_v1.code.languages.typescript.wrappers import (
    arguments_of,
    generic_tag,
    locals_of,
    objects_in,
    result_of,
    returned_members,
    without_casts,
)
from memex_v1.code.nodes import code_children, parent_type, select
from memex_v1.code.outline import CALL, Chain

_ENTRIES = ("pair", "method_definition")
_MAX_ENTRIES = 300  # of an object or a pattern; a larger one is data, and is compared whole


def held_by(definition: Node, parts: Captures) -> Iterator[Captures]:
    """Yield the captures of a holder's members. Of two objects with one key, the first has it."""
    taken: set[str] = set()
    for literal, function in _objects_of(definition, parts):
        if literal.named_child_count > _MAX_ENTRIES:
            continue
        declared = locals_of(function) if function else {}
        members = filter(None, (_member(entry, declared) for entry in code_children(literal)))
        named = [(word_of(member["name"][0]), member) for member in members]
        yield from (member for name, member in named if name not in taken)
        taken.update(name for name, _ in named)


def given_to(language: Language, definition: Node, parts: Captures, leaf: str) -> Iterator[Chain]:
    """Yield what a definition is made from: arguments, type arguments, a result, a spread."""
    if pattern := parts.get("pattern"):
        value = without_casts(select(definition, "value"))
        wholes = [language.chain(each) for each in (value, *arguments_of(value))]
        for part, steps in islice(language.unpack(pattern[0]), _MAX_ENTRIES):
            if steps and word_of(part) == leaf:
                yield from ((*whole, *steps) for whole in wholes)
        return
    if definition.type == "class_declaration" and parts.get("base"):  # `Component<Props>`
        yield from _type_arguments(language, parts["base"][0].parent)[:1]
    if "body" not in parts and (value := without_casts(parts.get("value", [None])[0])):
        if tag := generic_tag(value):
            yield from (*language.passed_to(tag[0]), (*language.chain(tag[1]), CALL))
        yield from language.passed_to(value)
        yield from _type_arguments(language, value)
    elif "parameters" in parts and "type" not in parts and (body := parts.get("body")):
        result = result_of(body[0].parent or definition)  # `() => useCart(store)`
        callee = select(result, "function") if result else None
        if callee and callee.type == "identifier":
            yield language.chain(result)
    for literal, _ in _objects_of(definition, parts) if "base" not in parts else ():
        spreads = (entry for entry in literal.named_children if entry.type == "spread_element")
        yield from (language.chain(select(spread, 0)) for spread in spreads)


def _type_arguments(language: Language, node: Node | None) -> list[Chain]:
    """List a value of each. In `create<State>()(…)`, the first call has them."""
    if node is None or node.type == "new_expression":
        return []
    callee = select(node, "function") or node
    listed = select(node, "type_arguments") or select(callee, "type_arguments")
    return [(*language.chain(each), CALL) for each in code_children(listed)] if listed else []


def _objects_of(definition: Node, parts: Captures) -> Iterator[tuple[Node, Node | None]]:
    """Yield the objects that a definition holds, each with the function that returns it."""
    if body := parts.get("body"):
        if body[0].type == "object" and "parameters" not in parts:
            yield body[0], None
        elif function := body[0].parent:
            is_option = definition.type in _ENTRIES and parent_type(definition) == "object"
            if returned := returned_members(function, may_be_state=is_option):
                yield returned, function
    if parts.get("value") and (value := without_casts(parts["value"][0])):
        yield from objects_in(value)


def _member(entry: Node, declared: dict[str, Node]) -> Captures | None:
    """Capture an object's entry, or the local that it only lists."""
    key = select(entry, "key") or select(entry, "name") or entry
    value = select(entry, "value") or entry
    if key.type in ("spread_element", "computed_property_name", "ERROR"):
        return None
    if "identifier" in value.type and (local := declared.get(word_of(value))):
        return _local(local, entry, key, word_of(value))
    if entry.type == "method_definition":
        return {"function": [entry], "name": [key], **function_parts(entry)}
    return by_value(entry, {"variable": [entry], "name": [key], "value": [value]}, is_held=True)


def _local(local: Node, entry: Node, key: Node, word: str) -> Captures:
    pattern = select(local, "name") or local
    name = next(each for each in names_in(pattern) if word_of(each) == word)
    named = {"name": [name if key == entry else key], "local": [name], "entry": [entry]}
    if local.type != "variable_declarator":
        return {"function": [local], **named, **function_parts(local)}
    if pattern != name:
        return {"variable": [local], **named, "pattern": [pattern]}
    captures = {"variable": [local], **named, **parts_of(local, type="type", value="value")}
    return by_value(local, captures, is_held=True) | named
