"""C. Macros are not expanded, and every branch of an `#if` is read as code."""

import posixpath
import re
from collections.abc import Iterator
from itertools import groupby
from typing import ClassVar

import tree_sitter_c
from tree_sitter import Node

from memex_v1.code.language import Captures, Files, Language, Parameter
from memex_v1.code.languages.c_text import COMMENT, QUOTED, header_places, private_words
from memex_v1.code.nodes import compact, parent_type, select, text_of
from memex_v1.code.outline import Chain, Kind, module
from memex_v1.code.parse.shapes import spell, spell_all

_REST_OF_LINE = r"(?:/\*.*?\*/|\\.|[^\n])*"
_CONDITION = r"\#[ \t]*(?:if|el|endif|pragma|undef)"
_MACRO = r"_*[A-Z][A-Z0-9_]{2,}\b"
_ARGUMENTS = r"(?:[ ]?\((?:[^()]|\([^()]*\))*\))?"
_TYPE = r"(?>(?:const\s+)?)(?!(?:and|or|final|const|volatile)\b)[A-Za-z_][\w:]*+(?:<[^;(){}]*>)?"
_SUFFIXES = (  # words in the macros that annotate a declaration from behind
    r"GUARDED|LOCKS_|LOCK_FUNC|(?:SIVE|RED)_LOCK|ATTR|NOEXCEPT|[_O]THROW\b|DEPRECATED|NONNULL"
    r"|NORETURN|PRINTF\w*\(\d"
)

# What the grammar cannot place. Comments, strings and macro bodies are matched to pass over them.
_UNREADABLE = re.compile(
    rf"""
      (?P<comment>
        ^\#[ \t]*if[^\n]*__cplusplus[^\n]*\s+(?:extern\s+"C"\s*\{{|\}})[^\n]*\s+\#[ \t]*endif[^\n]*
      | ^[ \t]*{_CONDITION}{_REST_OF_LINE}
      | (?<=[\w)\]])\s+(?=[A-Z_]*(?:{_SUFFIXES})){_MACRO}{_ARGUMENTS}(?=\s*[;{{:])  # int n GUARDED;
      | \b(?=[A-Z_]{{3}})(?:
          (?P<lead>{_MACRO})(?=\s+{_TYPE}[\s*&]+[A-Za-z_~])  # API int f()
        | (?:(?<=class[ ])|(?<=struct[ ])){_MACRO}(?=\s+\w+\s*(?:[:{{]|final\b))  # class API Cart
        | (?:Q_OBJECT|\w*(?:BEGIN|END)_(?:C_)?(?:DECLS|NAMESPACE))\b(?![ ]?\()
      ))
    | ^[ \t]+(?P<loop>\w*(?:for_?each|FOR_?EACH)\w*[ ]?(?=\(){_ARGUMENTS})(?!\s*[;.),])
    | {COMMENT} | {QUOTED} | ^[ \t]*\#{_REST_OF_LINE}
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_INNER_COMMENT = re.compile(rf"({QUOTED}|<\S*>)|{COMMENT}", re.DOTALL)
_CODE_COMMENT = "/*#"  # opens a comment that `prepare` has made of code
_TOKEN = re.compile(rf"{COMMENT}|\\\n|({QUOTED}|\w+|\+\+|--|&&|\S)", re.DOTALL)
_CONTROLS = ("if_", "else_", "for_", "while_", "do_")  # around whose bodies braces are optional


class C(Language):
    grammar = staticmethod(tree_sitter_c.language)
    family = "c"
    redeclares = True
    scaffolding = rf"(?m)^[ \t]*{_CONDITION}(?:.*\\\n)*.*|^[ \t]*\w+:$|^extern \"C\" \{{$"
    introduces = r"\s*\w[\w\s:<>,*&]*(?<![:,])$"  # a return type on a line of its own
    wrappers = frozenset({"type_definition", "enum_specifier"})
    names = frozenset({"identifier", "type_identifier"})
    members: ClassVar = {"field_expression": ("argument", "field")}
    calls: ClassVar = {"call_expression": "function"}
    through: ClassVar = {
        "parenthesized_expression": 0,
        "pointer_expression": "argument",
        "subscript_expression": "argument",
        "cast_expression": "type",
        "type_descriptor": "type",
        "parameter_declaration": "type",
        "struct_specifier": "name",
        "union_specifier": "name",
        "enum_specifier": "name",
    }
    literals = frozenset({"primitive_type", "sized_type_specifier", "string_literal"})
    selves: ClassVar[frozenset[str]] = frozenset()
    supers = frozenset()
    builtin_members = frozenset({"data", "size", "len", "length", "next", "type", "name", "value"})
    punctuation = Language.punctuation - {";"}
    verbatim = frozenset({"char_literal"})

    def prepare(self, text: str) -> str:
        """Turn conditions and annotating macros into comments, which `spelling` still counts."""
        return _UNREADABLE.sub(_readable, text)

    def refine(self, captures: Captures) -> Captures:
        """Find the name at the bottom of a declarator. The layer next to it says what it is."""
        layers = list(_layers(next(iter(captures.pop("declarator", ())), None)))
        if not layers:
            return captures
        captures["name"] = layers[-1:]
        around = [layer for layer in layers[:-1] if layer.type != "parenthesized_declarator"]
        if around and (parameters := select(around[-1], "parameters")):
            captures["parameters"] = [parameters]
            captures["function"] = captures.pop("variable", []) or captures["function"]
        return captures

    def chain_word(self, member: Node) -> str:
        return super().chain_word(declared_name(member) or member)

    def parameters(self, node: Node) -> Iterator[Parameter]:
        for child in node.children:
            if child.type == "..." or child.type.startswith("variadic"):
                yield Parameter(declared_name(select(child, "declarator")), None, True, "rest")
            elif child.type == "identifier":
                yield Parameter(child)
            elif child.type.endswith("declaration") and text_of(child) != "void":
                name = declared_name(select(child, "declarator"))
                yield Parameter(name, child, child.type.startswith("optional"))

    def imports(self, node: Node) -> Iterator[tuple[str, Chain, Node]]:
        path = text_of(select(node, "path") or node)
        yield f"#include {path}", (module(path),), node

    def spelling(self, node: Node) -> str | None:
        match node.type:
            case "comment" if text_of(node).startswith(_CODE_COMMENT):
                return _tokens(text_of(node)[len(_CODE_COMMENT) : -2])
            case "preproc_arg":
                return _tokens(text_of(node))
            case "string_literal":
                return text_of(node)
            case "concatenated_string":
                return self._joined(node)
            case "compound_statement" if parent_type(node).startswith(_CONTROLS):
                return spell_all(self, node.named_children) or ";"
        return None

    def _joined(self, node: Node) -> str:
        """Join the pieces into which a formatter splits a long string."""
        pieces = filter(None, (spell(self, child) for child in node.named_children))
        runs = groupby(pieces, key=lambda piece: piece.startswith('"'))
        return " ".join(
            f'"{"".join(piece[1:-1] for piece in run)}"' if quoted else " ".join(run)
            for quoted, run in runs
        )

    def type_spelling(self, node: Node) -> frozenset[str]:
        """Spell a type from both sides of the name, as in `const char *names[]`."""
        whole = node if node.type.endswith("declaration") else node.parent or node
        base = select(whole, "type") or node
        base = select(base, "name") or base if select(base, "body") else base
        qualifiers = [text_of(c) for c in whole.children if text_of(c) in ("const", "volatile")]
        spellings = set()
        declarators: list[Node | None] = [*whole.children_by_field_name("declarator")]
        for declarator in declarators or [None]:
            marks = "".join(self._marks(declarator))
            # A constant passed by value is the same to a caller as a variable.
            name = compact(re.sub(r"\b\w+::", "", text_of(base)))
            spellings.add(" ".join([*(qualifiers if marks else ()), name, marks]))
            if whole.type.endswith("parameter_declaration"):
                spellings |= _also_taken(name, marks, "const" in qualifiers)
        return frozenset(spellings)

    def _marks(self, declarator: Node | None) -> Iterator[str]:
        for layer in _layers(declarator):
            slots, inner = select(layer, "parameters"), select(layer, "declarator")
            if "pointer" in layer.type or "array" in layer.type:
                yield "*"
            elif "reference" in layer.type:
                yield layer.children[0].type
            elif slots and inner and "*" in text_of(inner):  # a pointer to a function
                types = (self.type_spelling(p.type) for p in self.parameters(slots) if p.type)
                yield f"({','.join(map(min, types))})"

    def order_matters(self, definition: Node) -> bool:
        """Order sets the layout, and what `{1, 2}` means."""
        return True

    def grants(self, definition: Node) -> frozenset[str]:
        return frozenset({"static" if is_static(definition) else "shared"})

    def neighbours(self, name: str, origin: str, files: Files) -> Iterator[str]:
        """Try headers first: they have the default arguments, and are what a caller sees."""
        changed = files.changed(name)
        yield from filter(_is_header, changed)
        yield from _likely_headers(name, origin, files)
        yield from (p for p in changed if not _is_header(p) and not _is_private_to(p, name, files))


def _also_taken(name: str, marks: str, is_constant: bool) -> set[str]:
    """List the other types that a parameter takes: a copy is as good as a constant reference."""
    if is_constant and marks == "*":
        return {f"{name} *"}
    if marks and not (is_constant and marks == "&"):
        return set()
    names = (name, "string") if name == "string_view" else (name,)
    return {form for each in names for form in (f"{each} ", f"const {each} &")}


def declared_name(declarator: Node | None) -> Node | None:
    return next((n for n in _layers(declarator) if not n.type.endswith("_declarator")), None)


def is_static(definition: Node) -> bool:
    return any(child.text == b"static" for child in definition.children[:5])


def _layers(declarator: Node | None) -> Iterator[Node]:
    """Walk from a declarator in to its name, if it has one."""
    while declarator:
        yield declarator
        if not declarator.type.endswith("_declarator"):
            return
        has_no_field = re.search("reference|parenthesized|variadic|attributed", declarator.type)
        declarator = select(declarator, 0 if has_no_field else "declarator")


def _readable(match: re.Match[str]) -> str:
    if match["lead"]:
        return f"[[{match[0]}]]"  # a comment here would be no part of the definition
    if match["loop"]:
        return f"while ({match['loop']})"
    if match[0].lstrip().startswith("#") and not match["comment"]:
        # The grammar ends a macro at its first comment.
        line = _INNER_COMMENT.sub(lambda m: m[1] or " " + "\\\n" * m[0].count("\n"), match[0])
        return line.rstrip(" \t")
    if match["comment"] is None:
        return match[0]
    words = _tokens(match[0]).replace("*/", "")
    return _CODE_COMMENT + words + "\n" * match[0].count("\n") + "*/"


def _tokens(text: str) -> str:
    return " ".join(filter(None, _TOKEN.findall(text)))


def _is_header(path: str) -> bool:
    return posixpath.splitext(path)[1].startswith((".h", ".i"))


def _is_private_to(path: str, name: str, files: Files) -> bool:
    """Whether a source file has `name` for itself alone."""
    return name in private_words(files.text(path))


def _likely_headers(name: str, origin: str, files: Files) -> Iterator[str]:
    """Find the included headers that are named after `name`, or after the file itself."""
    stems = _stem(name), _stem(origin)
    for symbol in files.outline(origin).children(""):
        included = symbol.name.partition('"')[2][:-1] if symbol.kind is Kind.IMPORT else ""
        if included and _stem(included) in stems:
            yield from filter(files.exists, header_places(included, posixpath.dirname(origin)))


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0].replace("_", "").lower()
