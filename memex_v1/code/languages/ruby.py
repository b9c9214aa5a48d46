"""Ruby. A getter and its setter are one symbol, as are instance and class methods of one name."""

import posixpath
import re
from collections.abc import Iterator
from textwrap import dedent
from typing import ClassVar

import tree_sitter_ruby
from tree_sitter import Node

from memex_v1.code.language import Files, Language, Parameter, Passing
from memex_v1.code.nodes import parent_type, select, text_of
from memex_v1.code.outline import SELF, SUPER, UNKNOWN, Chain, module
from memex_v1.code.parse.shapes import spell

_ACCESS = ("private", "protected", "public")
_ATTRIBUTES = {"attr_reader": {"get"}, "attr_writer": {"set"}, "attr_accessor": {"get", "set"}}
_PASSING: dict[str, Passing] = {
    "keyword_parameter": "keyword",
    "splat_parameter": "rest",
    "hash_splat_parameter": "options",
}
_BUILTIN_MEMBERS = """
    add all? any? call class clear close collect compact concat count delete dig dup each
    each_with_index each_with_object empty? fetch filter find first flat_map flatten freeze gsub
    hash id include? index inject inspect join key? keys last length map match max merge merge! min
    name nil? open parse pop push puts read reduce reject replace select send shift size slice sort
    sort_by split strip sub sum tap to_a to_f to_h to_i to_json to_s to_sym uniq update value values
    write
"""


class Ruby(Language):
    grammar = staticmethod(tree_sitter_ruby.language)
    blocks = frozenset({"do_block"})
    redeclares = True
    sections = True
    constructors = ("initialize",)
    names = frozenset(
        {"identifier", "constant", "instance_variable", "class_variable", "global_variable"}
        | {"super"}
    )
    members: ClassVar = {"scope_resolution": ("scope", "name")}
    calls: ClassVar = {"call": "method"}
    through: ClassVar = {"parenthesized_statements": -1}
    patterns = frozenset(
        {"left_assignment_list", "destructured_left_assignment", "rest_assignment"}
        | {"destructured_parameter"}
    )
    literals = frozenset({"string", "integer", "float", "array", "hash", "regex", "string_array"})
    selves = frozenset({"self"})
    implicit_self = True
    builtin_members = frozenset(_BUILTIN_MEMBERS.split())
    punctuation = Language.punctuation | {"{", "}", "do", "end", "then", "=>"}
    transparent = frozenset({"body_statement", "block_body", "parenthesized_statements"})
    synonyms: ClassVar = {"do_block": "block"}

    def chain(self, node: Node | None) -> Chain:
        if node is None:
            return (UNKNOWN,)
        parent, word = node.parent, text_of(node) if not node.named_child_count else UNKNOWN
        if node.type in ("instance_variable", "class_variable"):
            return SELF, word
        if node.type == "simple_symbol":
            return (SELF, f"@{word[1:]}") if _bare_method(parent and parent.parent) else (UNKNOWN,)
        if node.type == "super":
            name = select(_around(node, "method", "singleton_method"), "name")
            return SUPER, self.chain_word(name) if name else UNKNOWN
        if parent and parent.type == "call" and select(parent, "method") == node:
            receiver = select(parent, "receiver")
            if word == "new" or (word == "class" and receiver):
                return self.chain(receiver) if receiver else (SELF,)
            if receiver:
                return *self.chain(receiver), word
            if word[:1].islower() and _around(node, "class", "module").type == "module":
                return SELF, word  # a mixin may call the methods of whatever includes it
        return super().chain(node)

    def chain_word(self, member: Node) -> str:
        if member.type in ("scope_resolution", "setter"):
            member = select(member, "name") or member
        return text_of(member).lstrip(":")

    def parameters(self, node: Node) -> Iterator[Parameter]:
        for child in node.named_children:
            if child.type == "forward_parameter":
                yield from (Parameter(None, None, True, passing) for passing in ("rest", "options"))
            elif not child.is_extra and child.type != "block_parameter":
                passing = _PASSING.get(child.type, "position")
                optional = passing in ("rest", "options") or bool(select(child, "value"))
                yield Parameter(select(child, "name") or child, None, optional, passing)

    def imports(self, node: Node) -> Iterator[tuple[str, Chain, Node]]:
        words = " ".join(re.findall(r"[\w./-]+", text_of(node)))
        yield words, (module(words),), node

    def spelling(self, node: Node) -> str | None:
        match node.type:
            case "string" | "chained_string" | "bare_string":
                return f"'{''.join(self._content(node))}'"
            case "regex":
                pieces = "".join(self._content(node)).replace("\\/", "/")
                return f"/{pieces}/{re.sub(r'[^a-z]', '', text_of(node.children[-1]))}"
            case "heredoc_beginning":
                return "<<'" if text_of(node).endswith("'") else "<<"
            case "heredoc_body":
                return dedent(text_of(node).rstrip().rpartition("\n")[0])
            case "bare_symbol" | "hash_key_symbol":
                return f":{text_of(node)}"
            case "string_array" | "symbol_array":
                return f"array( [ {' '.join(spell(self, c) for c in node.named_children)} ] )"
            case "pair":
                return " ".join(spell(self, child) for child in node.named_children)
            case "integer":
                return text_of(node).replace("_", "")
            case "method_parameters" | "argument_list" if not select(node, 0):
                is_super = node.prev_sibling and node.prev_sibling.type == "super"
                return None if is_super else ""
            case "identifier" if text_of(node) in _ACCESS and parent_type(node) == "body_statement":
                return ""  # it counts in the grants of the methods below it
            case "call" if _bare_method(node) in _ATTRIBUTES:  # likewise
                return "" if parent_type(node) == "body_statement" else None
        return None

    def _content(self, node: Node) -> Iterator[str]:
        """Yield a string's text as if it stood in double quotes."""
        is_plain = text_of(node).startswith(("'", "%q")) or node.type == "bare_string"
        for part in node.named_children:
            if part.type == "string":
                yield from self._content(part)
            elif part.type == "interpolation":
                yield f"\0{spell(self, part)}\0"
            elif is_plain:
                yield re.sub(r"\\(['\\])", r"\1", text_of(part)).replace("\\", "\\\\")
            else:
                yield text_of(part)[1] if part.text in (b'\\"', b"\\'") else text_of(part)

    def grants(self, definition: Node) -> frozenset[str]:
        if definition.type not in ("method", "singleton_method", "simple_symbol"):
            return frozenset()
        statement, parent = definition, definition.parent
        if parent and parent.type == "argument_list" and parent.parent:
            statement = parent.parent
        method, holder = _bare_method(statement), statement.parent and statement.parent.parent
        on_class = "singleton" in definition.type or (holder and "singleton" in holder.type)
        access = "public" if "singleton" in definition.type else _access(statement)
        is_setter = (name := select(definition, "name")) and name.type == "setter"
        return frozenset(
            {*_ACCESS[: _ACCESS.index(method if method in _ACCESS else access) + 1]}
            | {"static" if on_class else "member"}
            | _ATTRIBUTES.get(method, {"set" if is_setter else "get"})
        )

    def neighbours(self, name: str, origin: str, files: Files) -> Iterator[str]:
        """Find the files named after a class: by convention `LineItem` is in line_item.rb."""
        if name[:1].isupper():
            stem = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
            if files.exists(beside := posixpath.join(posixpath.dirname(origin), f"{stem}.rb")):
                yield beside
        yield from files.changed(name)


def _bare_method(call: Node | None) -> str:
    """Return the method's name in a call that has no receiver, or else ""."""
    is_bare = call and call.type == "call" and not select(call, "receiver")
    return text_of(method) if call and is_bare and (method := select(call, "method")) else ""


def _around(node: Node, *kinds: str) -> Node:
    """Find the nearest node of one of these kinds, or else the root."""
    while node.type not in kinds and (parent := node.parent):
        node = parent
    return node


def _access(statement: Node) -> str:
    siblings = statement.parent.named_children if statement.parent else []
    above = (s for s in siblings if s.type == "identifier" and s.end_byte <= statement.start_byte)
    return ["public", *(word for word in map(text_of, above) if word in _ACCESS)][-1]
