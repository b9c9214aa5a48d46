"""Kotlin. An extension is a member of the type that it extends."""

import posixpath
import re
from collections.abc import Iterator
from typing import ClassVar

import tree_sitter_kotlin
from tree_sitter import Node

from memex_v1.code.language import ANY, Files, Language, ModuleFiles, Parameter
from memex_v1.code.nodes import compact, has_child, select, text_of
from memex_v1.code.outline import SELF, STAR, SUPER, UNKNOWN, Chain, module

_ACCESS = ("private", "protected", "internal", "public")
_PACKAGE = re.compile(r"^package\s+([\w.]+)", re.MULTILINE)
_ONE_LINE_CLASS = re.compile(
    r'(\b(?:class|interface|object)\b[^{"\n]*\{.*[^\s{;])(?= *\}[ ),]*$)', re.MULTILINE
)
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_ANNOTATED = re.compile(rf'^(@[\w.:]+)(\((?>(?:{_STRING}|[^()"]|\([^()]*\))*)\))', re.MULTILINE)
_SOFT_MODIFIER = re.compile(
    r"^(@[\w.:]+(?:/\*#[^/]*/)?\s+)(?=(?:actual|annotation|const|data|enum|expect|value) )",
    re.MULTILINE,
)
_CODE_COMMENT = "/*#"  # opens a comment that `prepare` has made of code
_BUILTIN_MEMBERS = """
    add addAll all also any append apply clear close contains copy count equals filter find first
    firstOrNull flatMap forEach get getValue hashCode indexOf invoke isEmpty isNotEmpty iterator
    joinToString key keys last length let map name next plus put read remove replace run set size
    sorted split substring sum take to toInt toList toLong toSet toString trim use value values
    write
"""


class Kotlin(Language):
    grammar = staticmethod(tree_sitter_kotlin.language)
    constructors = ("constructor",)
    names = frozenset({"identifier", "user_type"})
    members: ClassVar = {"navigation_expression": (0, -1)}
    calls: ClassVar = {"call_expression": 0, "constructor_invocation": 0}
    through: ClassVar = {
        "parenthesized_expression": 0,
        "unary_expression": "argument",
        "as_expression": "right",
        "nullable_type": 0,
    }
    implicit_self = True
    packages = True
    builtin_members = frozenset(_BUILTIN_MEMBERS.split())
    subtypes: ClassVar = {
        "Iterable": "Collection",
        "Collection": "List Set",
        "List": "MutableList",
        "MutableList": "ArrayList",
        "Set": "MutableSet HashSet",
        "Map": "MutableMap HashMap",
        "CharSequence": "String StringBuilder",
        "Number": "Int Long Double Float",
    }
    verbatim = frozenset({"character_literal"})

    def prepare(self, text: str) -> str:
        """Work around the grammar's bugs.

        It takes an annotated top-level definition for an expression where it can. So the arguments
        become a comment that still counts, and a modifier that could be a name gets `public` first.
        And it wants a line end or a semicolon after a class's last member. It never finishes
        an annotation that runs to the very end of the text.
        """
        text = text if text.endswith("\n") else f"{text}\n"
        text = _ANNOTATED.sub(lambda m: f"{m[1]}{_CODE_COMMENT}{m[2].replace('/', '|')}*/", text)
        text = text.replace("actual constructor", "constructor")  # unreadable on a line of its own
        return _ONE_LINE_CLASS.sub(r"\1;", _SOFT_MODIFIER.sub(r"\1public ", text))

    def chain(self, node: Node | None) -> Chain:
        if node is None:
            return (UNKNOWN,)
        match node.type:
            case "this_expression":
                return (SELF,)
            case "super_expression":
                return (SUPER,)
            case "user_type":
                names = [text_of(c) for c in node.children if c.type == "identifier"]
                return _named(names) if len(names) > 1 and names[0].islower() else tuple(names)
            case "identifier" if (call := node.parent) and call.type == "infix_expression":
                if select(call, 1) == node:
                    return *self.chain(select(call, 0)), text_of(node)
        return super().chain(node) or (UNKNOWN,)

    def parameters(self, node: Node) -> Iterator[Parameter]:
        """Read a function's parameters, whose modifiers and defaults are sibling nodes."""
        groups: list[list[Node]] = [[]]
        for child in node.children:
            if child.type == ",":
                groups.append([])
            elif not child.is_extra:
                groups[-1] += child.children if child.type.endswith("parameter") else [child]
        for parts in groups:
            kinds = [part.type for part in parts]
            if ":" in kinds[1:-1]:
                colon = kinds.index(":")
                is_rest = any("vararg" in text_of(part).split() for part in parts[:colon])
                name, declared = parts[colon - 1], parts[colon + 1]
                optional = is_rest or "=" in kinds
                yield Parameter(name, declared, optional, "rest" if is_rest else "either")

    def type_spelling(self, node: Node) -> frozenset[str]:
        written = compact(re.sub(r"\b[a-z]\w*\.(?=\w)", "", text_of(node)))
        if written == "Any?":
            return frozenset({ANY})
        return frozenset({written[:-1], "null"} if node.type == "nullable_type" else {written})

    def imports(self, node: Node) -> Iterator[tuple[str, Chain, Node]]:
        path, alias = select(node, 0), select(node, 1)
        names = [self.chain_word(name) for name in path.named_children] if path else []
        if has_child(node, "*"):
            dotted = ".".join(names)
            yield STAR + dotted, (module(dotted),) if dotted.islower() else _named(names), node
        elif names:
            yield text_of(alias) if alias else names[-1], _named(names), node

    def spelling(self, node: Node) -> str | None:
        match node.type:
            case "block_comment" if text_of(node).startswith(_CODE_COMMENT):
                return "".join(re.findall(rf"{_STRING}|[^\s,]", text_of(node)))
            case "multiline_string_literal":
                return re.sub(r"\n[ \t]*", "\n", text_of(node))
            case "visibility_modifier" | "modifiers" if text_of(node) == "public":
                return ""
            case "class_body" if not select(node, 0):
                return ""
        return None

    def fields_in_order(self, definition: Node) -> bool:
        return has_child(definition, "primary_constructor")

    def grants(self, definition: Node) -> frozenset[str]:
        modifiers = next((c for c in definition.children if c.type == "modifiers"), None)
        written = [text_of(child) for child in modifiers.children] if modifiers else []
        access = next((word for word in _ACCESS if word in written), "public")
        levels = frozenset(_ACCESS[: _ACCESS.index(access) + 1])
        return levels | {"set"} if has_child(definition, "var") else levels

    def locate(self, specifier: str, origin: str, files: Files) -> ModuleFiles | None:
        package, _, name = specifier.partition(":")
        return ModuleFiles(tuple(_in_package(package, name, origin, files))) if name else None

    def neighbours(self, name: str, origin: str, files: Files) -> Iterator[str]:
        """Find where a bare name may be defined: in its own package, or one imported whole."""
        starred = (star.name.removeprefix(STAR) for star in files.outline(origin).star_imports)
        for package in (_package(origin, files), *starred):
            yield from _in_package(package, name, origin, files)


def _named(names: list[str]) -> Chain:
    """Turn a dotted name into a chain. The package ends at a class, or else at the last name."""
    first = next((i for i, name in enumerate(names) if name[:1].isupper()), len(names) - 1)
    return module(f"{'.'.join(names[:first])}:{names[first]}"), *names[first:]


def _in_package(package: str, name: str, origin: str, files: Files) -> Iterator[str]:
    """Yield the files that may define a name: the one named after it, and others of `package`."""
    here, there = (f"/{p}".replace(".", "/") for p in (_package(origin, files), package))
    usual = posixpath.normpath(f"{origin}/../{posixpath.relpath(there, here)}/{name}.kt")
    paths = list(files.changed(name))
    if name[:1].isupper() and not usual.startswith("..") and files.exists(usual):
        paths.insert(0, usual)
    for path in paths:
        if path.endswith((".kt", ".kts")) and _package(path, files) == package:
            yield path


def _package(path: str, files: Files) -> str:
    return match[1] if (match := _PACKAGE.search(files.text(path))) else ""
