"""C#. An extension method is a member of its own class, and is found by its name."""

import posixpath
import re
from collections.abc import Iterator
from typing import ClassVar

import tree_sitter_c_sharp
from tree_sitter import Node

from memex_v1.code.language import ANY, Files, Language, Parameter
from memex_v1.code.nodes import compact, has_child, select, text_of
from memex_v1.code.outline import LITERAL, STAR, UNKNOWN, Chain, module

_ACCESS = ("private", "protected", "internal", "public")
_AWAITED = re.compile(r"(?:Task|ValueTask|Nullable)\s*<")
_KEYWORDS = {"String": "string", "Int32": "int", "Int64": "long", "Boolean": "bool"}
_KEYWORDS |= {"Double": "double", "Decimal": "decimal", "Object": "object"}
_BUILTIN_MEMBERS = """
    Add AddRange All Any Append Clear Close Contains ContainsKey CopyTo Count Create Dispose
    EndsWith Equals Find First FirstOrDefault Flush Format Get GetEnumerator GetHashCode GetType
    IndexOf Insert Invoke Join Key Keys Last Length Max Min Name OrderBy Parse Read Remove Replace
    Reset Run Select Single Skip Sort Split Start StartsWith Stop Sum Take ToArray ToDictionary
    ToList ToString Trim TryAdd TryGetValue TryParse Value Values Where Write WriteLine
"""


class CSharp(Language):
    grammar = staticmethod(tree_sitter_c_sharp.language)
    scaffolding = r"(?m)^[ \t]*#.*"
    records = frozenset({"record_declaration"})
    names = frozenset({"identifier", "implicit_parameter"})
    members: ClassVar = {
        "member_access_expression": ("expression", "name"),
        "member_binding_expression": ("expression", "name"),
        "qualified_name": ("qualifier", "name"),
    }
    calls: ClassVar = {"invocation_expression": "function", "object_creation_expression": "type"}
    through: ClassVar = {
        "parenthesized_expression": 0,
        "await_expression": 0,
        "postfix_unary_expression": 0,
        "conditional_access_expression": -1,
        "cast_expression": "type",
        "as_expression": "right",
        "generic_name": 0,
        "nullable_type": "type",
        "primary_constructor_base_type": "type",
    }
    supers = frozenset({"base"})
    implicit_self = True
    builtin_members = frozenset(_BUILTIN_MEMBERS.split())
    subtypes: ClassVar = {
        "IEnumerable": "IReadOnlyCollection ICollection",
        "IReadOnlyCollection": "IReadOnlyList HashSet",
        "ICollection": "IList ISet",
        "IReadOnlyList": "List",
        "IList": "List",
        "ISet": "HashSet",
        "IDictionary": "Dictionary",
        "IReadOnlyDictionary": "Dictionary",
    }
    punctuation = Language.punctuation - {";"}
    synonyms: ClassVar = {"=>": "get"}  # which is what it means in a property
    verbatim = frozenset({"string_literal", "verbatim_string_literal", "character_literal"})

    def prepare(self, text: str) -> str:
        """Drop `#region` lines, which mean no more than comments."""
        return re.sub(r"(?m)^[ \t]*#[ \t]*(?:end)?region\b.*", "", text)

    def chain(self, node: Node | None) -> Chain:
        if node is None:
            return (UNKNOWN,)
        if node.type == "generic_name" and _AWAITED.match(text_of(node)):
            return self.chain(select(node.named_children[-1], 0))
        owner = _implied_owner(node)
        return (*self.chain(owner), *super().chain(node)) if owner else super().chain(node)

    def parameters(self, node: Node) -> Iterator[Parameter]:
        for child in node.named_children:
            if child.type == "parameter":
                optional = has_child(child, "=")
                yield Parameter(select(child, "name"), select(child, "type"), optional, "either")
        if rest := select(node, "name"):
            yield Parameter(rest, select(node, "type"), True, "rest")

    def type_spelling(self, node: Node) -> frozenset[str]:
        """Spell a type so that `T?` is `T` or null, and `out T` is not `T`."""
        siblings = node.parent.children if node.parent else []
        passed = [text_of(sibling) for sibling in siblings if sibling.text in (b"out", b"ref")]
        short = re.sub(r"global::|\w+\.(?=\w)", "", compact(text_of(node)))
        written = " ".join([*passed, re.sub(r"\w+", lambda w: _KEYWORDS.get(w[0], w[0]), short)])
        if written.rstrip("?") == "object":
            return frozenset({ANY})
        if match := re.fullmatch(r"I(?:Enumerable|ReadOnly\w+|Collection|List)<(.+)>", written):
            return frozenset({written, f"{match[1]}[]"})
        return frozenset({written[:-1], "null"} if written.endswith("?") else {written})

    def imports(self, node: Node) -> Iterator[tuple[str, Chain, Node]]:
        named = select(node, -1)
        if named is None:
            return
        is_ours = not text_of(named).startswith(("System", "Microsoft"))
        target = self.chain(named)[-1:] if is_ours else (LITERAL,)
        if alias := select(node, "name"):
            yield text_of(alias), target, node
        elif has_child(node, "static"):
            yield STAR + text_of(named), target, node
        else:
            yield f"using {text_of(named)}", (module(text_of(named)),), node

    def spelling(self, node: Node) -> str | None:
        if node.type.startswith("preproc_"):
            return "".join(text_of(node).partition("//")[0].split())
        if node.type == "modifier" and text_of(node) == "private":
            return ""  # the default, which some styles write out
        return None

    def is_required(self, field: Node, definition: Node) -> bool:
        return "required" in _modifiers(field)

    def grants(self, definition: Node) -> frozenset[str]:
        modifiers, body = _modifiers(definition), definition.parent
        holder = body.parent if body else None
        is_hidden = holder is not None and holder.type.startswith(("class", "struct", "record"))
        default = "private" if is_hidden and definition.type != "parameter" else "internal"
        access = max(modifiers & set(_ACCESS) or {default}, key=_ACCESS.index)
        grants = set(_ACCESS[: _ACCESS.index(access) + 1])
        if accessors := select(definition, "accessors"):
            for accessor in accessors.named_children:
                if (name := select(accessor, "name")) and not _modifiers(accessor):
                    grants |= {"init", "set"} if name.type == "set" else {name.type} - {"get"}
        if definition.type in ("field_declaration", "property_declaration"):
            grants.add("static" if modifiers & {"static", "const"} else "member")
        return frozenset(grants)

    def neighbours(self, name: str, origin: str, files: Files) -> Iterator[str]:
        """Find the files named after a type, those in the same folder first."""
        beside = posixpath.join(posixpath.dirname(origin), f"{name}.cs")
        if name[:1].isupper() and files.exists(beside):
            yield beside
        yield from files.changed(name)


def _implied_owner(node: Node) -> Node | None:
    """Find what `Total` is a member of, in `cart?.Total` and in `new Cart { Total = 1 }`."""
    parent = node.parent
    if node.type == "member_binding_expression":
        while parent:
            receiver = select(parent, "condition")
            is_access = parent.type == "conditional_access_expression"
            if is_access and receiver and receiver.end_byte <= node.start_byte:
                return receiver
            parent = parent.parent
    elif parent and parent.type == "assignment_expression" and select(parent, "left") == node:
        block = parent.parent
        if block and block.type == "initializer_expression" and block.parent:
            return select(block.parent, "type") or block
    return None


def _modifiers(definition: Node) -> set[str]:
    return {text_of(child) for child in definition.children if child.type == "modifier"}
