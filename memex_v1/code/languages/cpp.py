"""C++, and every header: the grammar reads those of C too."""

import re
from collections.abc import Iterator
from typing import ClassVar

import tree_sitter_cpp
from tree_sitter import Node

from memex_v1.code.language import Captures
from memex_v1.code.languages.c import C, is_static
from memex_v1.code.nodes import has_child, parent_type, select, text_of
from memex_v1.code.outline import LITERAL, STAR, Chain

_ACCESS = ("private", "protected", "public")
# Templates whose first argument says what members their values have.
_POINTER = re.compile(r"(?:std::)?(?:(?:unique|shared)_ptr|make_(?:unique|shared)|optional)\s*<")
_BUILTIN_MEMBERS = """
    append assign at back begin c_str capacity clear close compare contains count emplace
    emplace_back empty end erase fill find first front get has_value insert join load lock open pop
    pop_back pop_front push push_back push_front read release remove reserve reset resize second
    store str substr swap top unlock wait what write
"""


class Cpp(C):
    grammar = staticmethod(tree_sitter_cpp.language)  # type: ignore[assignment]
    queries = "c cpp"
    # What a namespace holds is seldom indented, so its closing brace follows another or a gap.
    scaffolding = (
        rf"{C.scaffolding}|^(?:inline )?namespace\b[^=;{{}}]*\{{[^{{}}\n]*$"
        r"|^\};? *(?://|/\*) *(?:end |anonymous )*(?:namespace|extern).*"
        r"|(?:(?<=\n\n)|(?<=\n\}\n))\}$"
    )
    wrappers = C.wrappers | {"template_declaration"}
    names = C.names | {"namespace_identifier"}
    members: ClassVar = {**C.members, "qualified_identifier": ("scope", "name")}
    calls: ClassVar = {**C.calls, "new_expression": "type", "compound_literal_expression": "type"}
    through: ClassVar = {
        **C.through,
        "optional_parameter_declaration": "type",
        "class_specifier": "name",
        "template_type": "name",
        "template_function": "name",
    }
    selves = frozenset({"this"})
    implicit_self = True
    sections = True
    builtin_members = C.builtin_members | set(_BUILTIN_MEMBERS.split())
    punctuation = C.punctuation | {":"}
    verbatim = C.verbatim | {"raw_string_literal"}

    def refine(self, captures: Captures) -> Captures:
        captures = super().refine(captures)
        name = next(iter(captures.get("name", ())), None)
        while name and name.type == "qualified_identifier":
            if scope := select(name, "scope"):
                captures["owner"] = [scope]
            name = select(name, "name")
        if name and name.type == "operator_cast" and "variable" in captures:
            captures["function"] = captures.pop("variable")
        for field in captures.get("variable", ()):
            if field.type == "field_declaration" and "protected" not in self.grants(field):
                captures["private"] = [field]
        return captures

    def chain(self, node: Node | None) -> Chain:
        if node is None or node.type not in ("qualified_identifier", "template_type"):
            return super().chain(node)
        while node.parent and node.parent.type == node.type:
            node = node.parent  # `a::b::c` nests to the right, and `b::c` means nothing alone
        is_pointer, names = _POINTER.match(text_of(node)), []
        while node.type == "qualified_identifier" and (rest := select(node, "name")):
            if scope := select(node, "scope"):
                names.append(self.chain_word(scope))
            node = rest
        if is_pointer and (arguments := select(node, "arguments")):
            return self.chain(select(arguments, 0))
        return (LITERAL,) if names[:1] == ["std"] else (*names, self.chain_word(node))

    def chain_word(self, member: Node) -> str:
        while member.type in ("qualified_identifier", "nested_namespace_specifier"):
            member = member.named_children[-1]
        if member.type in ("operator_name", "operator_cast", "destructor_name"):
            return "".join(text_of(member).split()).removesuffix("const").removesuffix("()")
        return super().chain_word(member).strip()

    def imports(self, node: Node) -> Iterator[tuple[str, Chain, Node]]:
        if node.type == "preproc_include":
            yield from super().imports(node)
        elif named := select(node, -1):
            target = tuple(re.findall(r"\w+", text_of(named).partition("<")[0]))
            target = (LITERAL, *target) if target[:1] == ("std",) else target
            if alias := select(node, "name"):
                yield text_of(alias), target, node
            elif node.children[1].type == "namespace":
                yield STAR + "::".join(target), target, node
            elif target and parent_type(node) != "field_declaration_list":
                yield target[-1], target, node

    def spelling(self, node: Node) -> str | None:
        is_label = node.type == "access_specifier" and node.next_sibling
        if is_label and parent_type(node) == "field_declaration_list":
            return ""  # it counts in the grants of the members below it
        return super().spelling(node)

    def grants(self, definition: Node) -> frozenset[str]:
        member = definition
        while member.parent and member.parent.type in self.wrappers:
            member = member.parent
        if member.parent is None or member.parent.type != "field_declaration_list":
            return super().grants(definition)
        if has_child(definition, "delete_method_clause"):
            return frozenset()
        grants = set(_ACCESS[: _ACCESS.index(_access(member, member.parent)) + 1])
        grants.add("static" if is_static(definition) else "member")
        declarator = select(definition, "declarator")
        if declarator and re.search(r"\)\s*const\b[^()]*$", text_of(declarator)):
            grants.add("const")
        return frozenset(grants)


def _access(member: Node, body: Node) -> str:
    access = "private" if parent_type(body) == "class_specifier" else "public"
    for child in body.named_children:
        if child == member:
            break
        access = text_of(child) if child.type == "access_specifier" else access
    return access
