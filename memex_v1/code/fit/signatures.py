"""Read what a definition says outside its body. That is its interface, and all that lies beside."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from memex_v1.code.fit.conventions import Conventions, conventions_of
from memex_v1.code.language import Language
from memex_v1.code.nodes import ancestors, select, text_of
from memex_v1.code.outline import Kind
from memex_v1.code.parse import generics
from memex_v1.code.parse.definitions import Definition, ParsedText
from memex_v1.code.parse.shapes import Interface, offered, spell, spell_all
from memex_v1.code.source import Source, SymbolInSource

_COMPARED_ELSEWHERE = ("name", "local", "parameters", "type", "body", "base", "trait", "grant")
_DECORATORS = {"decorator", "attribute_item", "annotation", "marker_annotation", "attribute_list"}
_DECORATORS |= {"attribute", "attribute_declaration", "attribute_specifier", "noexcept"}
_PUNCTUATION = {*",;:={}()", "->"}
_PATH = re.compile(r"\w+(?:(?:\.|::)\w+)*")
_FIXED = re.compile(r"\b(?:final|readonly|const|val|let|Final)\b")


class Signature(NamedTuple):
    """One definition of a symbol. A function with overloads has several."""

    interface: Interface
    spelling: str  # of all of it, and of the implementation behind it
    body: str
    marks: tuple[str, ...]  # its modifiers, decorators and value, but for the inert ones
    decorators: tuple[str, ...]  # likewise, as they are written
    defaults: Mapping[str, str]  # by parameter; those in a pattern are "0.name"
    fields: Mapping[str, tuple[str, ...]]  # the marks of a class's fields
    bases: frozenset[str]  # by their last names
    takes_receiver: bool  # its first parameter is what stands before the dot
    hides_receiver: bool  # it has such a parameter, which its interface leaves out
    takes_fields: bool  # it is a class whose call gives values to its fields
    is_function: bool  # a field may have a method of the same name
    is_enum: bool
    wrapper: str  # the calls around a function, which may alter it
    is_fixed: bool  # it cannot be assigned to
    type_paths: frozenset[tuple[str, ...]]  # the names in its types, each after its qualifiers


def signatures_of(defined: SymbolInSource) -> tuple[Signature, ...]:
    """Return a symbol's signatures; none if it is no code, or is not parsed in full."""
    return () if defined.symbol.damaged else _signatures(defined.source, defined.symbol.name)


def grants_of(signatures: Iterable[Signature]) -> set[str]:
    return {grant for each in signatures for grant in each.interface.grants}


@lru_cache(maxsize=16)
def _signatures(source: Source, name: str) -> tuple[Signature, ...]:
    shape, outline = source.shapes([name]).get(name), source.outline
    if shape is None or not shape.interfaces or outline.symbols[name].kind is Kind.KEY:
        return ()
    tree = source.parsed(outline.own_rows(outline.symbols[name]))
    own = [d for d in tree.definitions if name in d.names and d.role != "extension"] if tree else []
    if tree is None or len(visible := offered(tree.language, own)) != len(shape.interfaces):
        return ()
    behind = [node for d in own if d not in visible for node in d.extent]
    rest = spell_all(tree.language, behind)
    pairs = zip(visible, shape.interfaces, strict=True)
    return tuple(_signature(tree, name, d, interface, rest) for d, interface in pairs)


def _signature(
    tree: ParsedText, name: str, definition: Definition, interface: Interface, rest: str
) -> Signature:
    language, node, symbol = tree.language, definition.node, tree.symbols[name]
    conventions, header = conventions_of(language), list(_header(language, definition))
    marks = _marks(language, header)
    decorators = tuple(text_of(part) for part in header if part.type in _DECORATORS)
    listed = definition.part("parameters")
    written = text_of(listed) if listed else ""
    first = (definition.part("body") or definition.part("value") or node).start_byte
    words = (node.text or b"")[: first - node.start_byte or None].decode(errors="replace")
    is_variable = definition.role in ("variable", "field", "attribute")
    return Signature(
        interface,
        f"{spell_all(language, definition.extent)} {rest}",
        f"{spell_all(language, definition.parts.get('body', []))} {rest}",
        (*marks, rest) if is_variable else marks,
        decorators,
        dict(_defaults(language, listed)) if listed else {},
        _fields(tree, name) if symbol.kind is Kind.CLASS else {},
        bases=frozenset(base[-1] for base in symbol.bases),
        takes_receiver=bool(re.match(conventions.listed_receiver, written)),
        hides_receiver=bool(re.match(conventions.hidden_receiver, written)),
        takes_fields=symbol.kind is Kind.CLASS and language.built_from_fields(node),
        is_function=definition.role == "function",
        is_enum=bool(re.search(r"\benum\b|Enum\b", words)),
        wrapper=_wrapper(language, definition),
        is_fixed=bool(_FIXED.search(words)),
        type_paths=_type_paths(language, definition),
    )


def _wrapper(language: Language, definition: Definition) -> str:
    calls, body = definition.part("wrapper"), definition.part("body")
    return spell(language, calls, {body.parent.id}) if calls and body and body.parent else ""


def _type_paths(language: Language, definition: Definition) -> frozenset[tuple[str, ...]]:
    listed = definition.part("parameters")
    taken = [parameter.type for parameter in language.parameters(listed)] if listed else []
    written = " ".join(text_of(node) for node in (*taken, definition.part("type")) if node)
    return frozenset(tuple(re.split(r"\.|::", path)) for path in _PATH.findall(written))


def _fields(tree: ParsedText, owner: str) -> dict[str, tuple[str, ...]]:
    fields = {s.name: s.leaf for s in tree.symbols.values() if s.parent == owner}
    return {
        fields[name]: _marks(tree.language, list(_header(tree.language, definition)))
        for definition in tree.definitions
        if definition.role in ("field", "variable")
        for name in definition.names
        if name in fields
    }


def _marks(language: Language, header: list[Node]) -> tuple[str, ...]:
    return tuple(filter(None, (spell(language, node) for node in header)))


def _header(language: Language, definition: Definition) -> Iterator[Node]:
    """Yield the words, decorators and value of a definition that nothing else compares."""
    parts, conventions = definition.parts, conventions_of(language)
    skipped = {node.id for part in _COMPARED_ELSEWHERE for node in parts.get(part, ())}
    if definition.role == "function":
        skipped |= {node.id for node in definition.node.children_by_field_name("default_value")}
    skipped |= {node.id for node in parts.get("wrapper", ())}
    if (owner := definition.part("owner")) and owner.parent:
        skipped |= {name.id for name in owner.parent.children_by_field_name("name")}
    value = definition.part("value") or select(definition.node, "value")
    is_whole = value is not None and definition.role not in ("function", "class")
    stack, passed = definition.extent[::-1], -1
    while stack:
        node = stack.pop()
        if is_whole and node == value:
            yield node
        elif node.id in skipped or _says_nothing(node, conventions):
            passed = node.end_byte
        elif node.is_extra and node.start_byte == passed:
            continue  # an annotation's arguments, which `Language.prepare` has made a comment
        elif node.type in _DECORATORS or node.is_extra or not node.child_count:
            yield node
        else:
            stack += node.children[::-1]


def _says_nothing(node: Node, conventions: Conventions) -> bool:
    if node.type in _PUNCTUATION or node.type in (*generics.LISTS, *generics.CLAUSES):
        return True
    is_one = not node.child_count or node.type in (*_DECORATORS, "visibility_modifier")
    return is_one and conventions.is_inert(text_of(node))


def _defaults(language: Language, listed: Node) -> Iterator[tuple[str, str]]:
    for index, (pattern, *_) in enumerate(language.parameters(listed)):
        if pattern is None:
            continue
        if value := _default(pattern, listed):
            yield str(index), spell(language, value)
        for part in pattern.named_children if pattern.type in language.patterns else ():
            holder = select(part, "value") or part
            if (value := select(holder, "right")) and (key := select(part, 0)):
                yield f"{index}.{text_of(key)}", spell(language, value)


def _default(pattern: Node, listed: Node) -> Node | None:
    """Find what follows a parameter's `=`, which some grammars put beside the parameter."""
    for node in (pattern, *ancestors(pattern)):
        if node.type == "keyword_parameter":
            return select(node, "value")
        after = node.next_sibling
        while after and after.type not in ("=", ",", ")"):
            after = after.next_sibling
        if after:
            return after.next_named_sibling if after.type == "=" else None
        if node.parent in (listed.parent, None):
            break
    return None
