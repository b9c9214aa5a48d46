"""Java. A class is found by its file name, under the source roots of Maven and Gradle."""

import posixpath
import re
import textwrap
from collections.abc import Iterator
from itertools import takewhile
from typing import ClassVar

import tree_sitter_java
from tree_sitter import Node

from memex_v1.code.language import ANY, Files, Language, ModuleFiles, Parameter
from memex_v1.code.nodes import ancestors, compact, has_child, parent_type, select, text_of
from memex_v1.code.outline import EACH, MANY, SELF, STAR, SUPER, UNKNOWN, Chain, module
from memex_v1.code.parse.shapes import spell

_BUILD_FILES = ("pom.xml", "build.gradle", "build.gradle.kts")
_PACKAGE = re.compile(r"^\s*package\s+([\w.]+)\s*;", re.MULTILINE)
_WILDCARD = re.compile(r"^\s*import\s+([a-z][a-z\d_.]*)\.\*\s*;", re.MULTILINE)
_PLATFORM = ("java.", "javax.")
_LANG = {"String", "StringBuilder", "Integer", "Long", "Double", "Boolean", "Math", "System"}
_COLLECTION = re.compile(r"(?:List|Set|Collection|Iterable)<")
_ACCESS = ("package", "protected", "public")
_NOISE = re.compile(r"@[\w.]+(?:\([^)]*\))?|\b[a-z]\w*\.(?=\w)|/\*.*?\*/")
_PROMOTED = {"long": ("int",)}  # not to a fraction, which divides and prints otherwise


class Java(Language):
    grammar = staticmethod(tree_sitter_java.language)
    names = frozenset({"identifier", "type_identifier", "explicit_constructor_invocation"})
    members: ClassVar = {
        "field_access": ("object", "field"),
        "scoped_type_identifier": (0, -1),
        "scoped_identifier": ("scope", "name"),
        "method_reference": (0, -1),
    }
    calls: ClassVar = {"method_invocation": "name", "object_creation_expression": "type"}
    through: ClassVar = {
        "parenthesized_expression": 0,
        "generic_type": 0,
        "annotated_type": -1,
        "cast_expression": "type",
    }
    literals = frozenset({"string_literal", "class_literal"})
    records = frozenset({"record_declaration"})
    implicit_self = True
    by_name = False
    builtin_members = frozenset(
        """equals hashCode toString getClass compareTo length size isEmpty get put add addAll remove
        contains containsKey clear iterator next hasNext stream map filter collect forEach toList
        getKey getValue getName getMessage name values valueOf of append close read write run apply
        """.split()  # noqa: SIM905
    )
    subtypes: ClassVar = {
        "Iterable": "Collection",
        "Collection": "List Set Queue Deque",
        "List": "ArrayList LinkedList ImmutableList",
        "Set": "HashSet LinkedHashSet TreeSet SortedSet ImmutableSet",
        "Map": "HashMap LinkedHashMap TreeMap SortedMap ConcurrentHashMap ImmutableMap",
        "CharSequence": "String StringBuilder StringBuffer",
        "Appendable": "StringBuilder StringBuffer Writer",
        "Number": "Integer Long Double Float BigDecimal BigInteger",
        "Throwable": "Exception",
        "Exception": "RuntimeException IOException",
    }
    transparent = frozenset(
        {"parenthesized_expression", "inferred_parameters", "enum_body_declarations"}
    )

    def chain(self, node: Node | None) -> Chain:
        if node is None:
            return (UNKNOWN,)
        match node.type:
            case "identifier" if (call := node.parent) and select(call, "name") == node:
                receiver = select(call, "object") if call.type == "method_invocation" else None
                return (*(self.chain(receiver) if receiver else ()), text_of(node))
            case "field_access" | "scoped_type_identifier" | "scoped_identifier":
                return self._dotted(node)
            case "method_reference" if node.children[-1].type == "new":
                return self.chain(select(node, 0))
            case "explicit_constructor_invocation":
                return self._constructor(node)
            case "array_type":
                return (*self.chain(select(node, "element")), MANY)
            case "array_access":
                return (*self.chain(select(node, "array")), EACH)
            case "type_identifier" if text_of(node) in ("var", "Object"):
                return (UNKNOWN,)
            case "type_identifier" | "identifier" if text_of(node) in _LANG:
                return (module("java.lang"), text_of(node))
            case "generic_type" if _COLLECTION.match(text_of(node)) and (given := select(node, 1)):
                return (*self.chain(select(given, 0)), MANY)
        return super().chain(node)

    def _dotted(self, node: Node) -> Chain:
        chain = super().chain(node)
        if chain[-1] == "this":
            return chain[:-1]
        package = list(takewhile(str.islower, chain[:-1]))
        is_class = chain[-1][:1].isupper() and not chain[-1].isupper()
        if is_class and 0 < len(package) == len(chain) - 1 and "<" not in "".join(package):
            return (module(".".join(chain)), chain[-1])
        return chain

    def _constructor(self, call: Node) -> Chain:
        """Name what `this(...)` or `super(...)` runs: the member that has its class's name."""
        holder = call
        while holder.parent and not select(holder, "name"):
            holder = holder.parent
        if text_of(select(call, "constructor") or call) == "this":
            return (SELF, text_of(select(holder, "name") or holder))
        owner = holder.parent and holder.parent.parent
        extends = select(owner, "superclass") if owner else None
        return (SUPER, self.chain(select(extends, 0))[-1]) if extends else (UNKNOWN,)

    def implied(self, node: Node) -> Chain:
        """Give what an override overrides, and the enum that a `case RED` belongs to."""
        name, around = text_of(node), [node, *ancestors(node)]
        if around[1].type == "method_declaration":
            is_anonymous = around[3].type == "object_creation_expression"
            return (*(self.chain(select(around[3], "type")) if is_anonymous else [SUPER]), name)
        if re.search(rf"\b{re.escape(name)}\s*=(?!=)|\.{re.escape(name)};", text_of(around[-1])):
            return (name,)  # a constant that the file defines or imports
        return (*self.chain(select(around[4], "condition")), name)

    def parameters(self, node: Node) -> Iterator[Parameter]:
        for child in node.named_children:
            if child.type == "formal_parameter":
                yield Parameter(select(child, "name"), select(child, "type"))
            elif child.type == "spread_parameter" and (declarator := select(child, -1)):
                yield Parameter(select(declarator, "name"), select(child, -2), True, "rest")
            elif child.type == "identifier":
                yield Parameter(child)

    def imports(self, node: Node) -> Iterator[tuple[str, Chain, Node]]:
        """Bind imported names. `neighbours` finds a wildcard's classes, and reads only one."""
        names = "".join(text_of(select(node, 0) or node).split()).split(".")
        package = list(takewhile(lambda name: not name[:1].isupper(), names))
        target = (module(".".join(names[: len(package) + 1])), *names[len(package) :])
        yield STAR + ".".join(names) if has_child(node, "asterisk") else names[-1], target, node

    def spelling(self, node: Node) -> str | None:
        match node.type:
            case "modifiers":
                return " ".join(sorted(filter(None, (spell(self, c) for c in node.children))))
            case "for_statement":
                words = (";" if c.type == ";" else spell(self, c) for c in node.children)
                return f"for({' '.join(filter(None, words))} )"
            case "string_literal" | "binary_expression":
                return _string(node)
            case "decimal_integer_literal" | "hex_integer_literal":
                return text_of(node).lower().replace("_", "")
        return None

    def type_spelling(self, node: Node) -> frozenset[str]:
        text = compact(_NOISE.sub("", text_of(node)))
        if text == "Object":
            return frozenset({ANY})
        if re.fullmatch(r"[A-Z]\w*[a-z]\w*", text):
            return frozenset({f"{text}<_>"})  # if it is generic, it is raw and takes any arguments
        is_taken = parent_type(node) == "formal_parameter"
        return frozenset({text, *(_PROMOTED.get(text, ()) if is_taken else ())})

    def grants(self, definition: Node) -> frozenset[str]:
        """List who may use it. A static member can be used as the others can, not the reverse."""
        modifiers = (c for c in definition.children if c.type == "modifiers")
        words = {word.type for node in modifiers for word in node.children}
        if parent_type(definition) == "interface_body":
            words.add("public")
        access = next((word for word in reversed(_ACCESS) if word in words), "package")
        levels = () if "private" in words else _ACCESS[: _ACCESS.index(access) + 1]
        return frozenset({*levels, *words & {"static"}})

    def is_required(self, field: Node, definition: Node) -> bool:
        return field.type == "formal_parameter"

    def locate(self, specifier: str, origin: str, files: Files) -> ModuleFiles | None:
        """Find the file of one class, which is what a module is in Java."""
        package, _, name = specifier.rpartition(".")
        if specifier.startswith(_PLATFORM) or not name[:1].isupper():
            return None
        is_ours = False
        for folder in _folders(package, origin, files, everywhere=True):
            entries = files.entries(folder)
            if f"{name}.java" in entries:
                return ModuleFiles((posixpath.join(folder, f"{name}.java"),))
            is_ours = is_ours or bool(entries)
        elsewhere = tuple(_changed_in(package, name, files))
        return ModuleFiles(elsewhere) if elsewhere or is_ours else None

    def neighbours(self, name: str, origin: str, files: Files) -> Iterator[str]:
        if not name[:1].isupper():
            return
        package = _package_of(origin, files)
        for folder in _folders(package, origin, files, everywhere=False):
            if files.exists(path := posixpath.join(folder, f"{name}.java")):
                yield path
        for imported in _WILDCARD.findall(files.text(origin)):
            if found := self.locate(f"{imported}.{name}", origin, files):
                yield from found.paths
        yield from _changed_in(package, name, files)


def _changed_in(package: str, name: str, files: Files) -> Iterator[str]:
    """Find a class that shares a file with another, or is under a root that nothing marks."""
    definition = re.compile(rf"\b(?:class|interface|enum|record)\s+{re.escape(name)}\b")
    for path in files.changed(name):
        defines = path.endswith(".java") and definition.search(files.text(path))
        if defines and _package_of(path, files) == package:
            yield path


def _package_of(path: str, files: Files) -> str:
    return match[1] if (match := _PACKAGE.search(files.text(path))) else ""


def _folders(package: str, origin: str, files: Files, everywhere: bool) -> Iterator[str]:
    """Yield where a package may be: under the file's own root, its project's, or any project's."""
    own, folder = _package_of(origin, files), posixpath.dirname(origin)
    root = folder.removesuffix(own.replace(".", "/")).rstrip("/")
    roots = [root]
    if match := re.fullmatch(r"((?:.*/)?src)/[^/]+/java", root):
        roots += (f"{match[1]}/{name}/java" for name in ("main", *files.entries(match[1])))
    elif posixpath.basename(root) in ("test", "tests"):
        roots.append(posixpath.join(posixpath.dirname(root), "src"))
    below = package.replace(".", "/")
    if package == own:
        yield folder
    yield from (posixpath.join(root, below) for root in dict.fromkeys(roots))
    if everywhere:
        for build in (path for name in _BUILD_FILES for path in files.manifests(name)):
            for root in ("src/main/java", "src"):
                yield posixpath.join(posixpath.dirname(build), root, below)


def _string(node: Node) -> str | None:
    """Spell a string the same however it is split into pieces, or indented as a text block."""
    pieces = []
    while node.type == "binary_expression":
        left, right = select(node, "left"), select(node, "right")
        if left is None or right is None or right.type != "string_literal":
            return None
        if text_of(select(node, "operator") or node) != "+":
            return None
        pieces.append(text_of(right))
        node = left
    if node.type != "string_literal":
        return None
    return '"{}"'.format("".join(map(_unquoted, [text_of(node), *pieces[::-1]])))


def _unquoted(literal: str) -> str:
    if not literal.startswith('"""'):
        return literal[1:-1]
    lines = textwrap.dedent(literal.partition("\n")[2]).split("\n")
    return "\n".join(line.rstrip() for line in lines)[:-3]
