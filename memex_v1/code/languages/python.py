"""Python, and the code cells of notebooks."""

import keyword
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import ClassVar

import tree_sitter_python
from tree_sitter import Node

from memex_v1.code.language import Language, Parameter, Passing
from memex_v1.code.languages import fixtures, python_modules
from memex_v1.code.nodes import (
    code_children,
    has_child,
    parent_type,
    select,
    split_outside_brackets,
    text_of,
)
from memex_v1.code.outline import SELF, STAR, SUPER, UNKNOWN, Chain, module
from memex_v1.code.parse.shapes import spell, spell_all

# Types whose first argument says what members their values have.
_WRAPPING = {"Optional", "Annotated", "ClassVar", "Final", "Type", "type", "Awaitable", "Required"}
_BUILTIN_TYPES = (dict, list, set, str, bytes)
_MODERN = {name: name.lower() for name in ("List", "Dict", "Set", "FrozenSet", "Tuple", "Type")}
_SHORT = 80  # bytes
_DOTTED = re.compile(r"[^\W\d][\w.]*")
_TYPE_NAME = re.compile(r"_?[A-Z]+[a-z]\w*$")
_ESCAPE = re.compile(r"\\(?:['\"]|\n|x..|u.{4}|U.{8}|.)", re.DOTALL)
_RECORD = re.compile(r"dataclass|NamedTuple|\battrs?\.|@(?:define|frozen)")
_FIELD = re.compile(r"(?:\w+\.)?(?:[fF]ield|attrib|ib)\(")
_MODEL = re.compile(r"TypedDict|BaseModel|Struct|Settings")


class Python(Language):
    grammar = staticmethod(tree_sitter_python.language)
    wrappers = frozenset({"decorated_definition", "expression_statement"})
    constructors = ("__init__", "__new__", "__post_init__")
    members: ClassVar = {"attribute": ("object", "attribute"), "member_type": (0, 1)}
    calls: ClassVar = {"call": "function"}
    through: ClassVar = {"await": 0, "parenthesized_expression": 0, "type": 0}
    patterns = frozenset(
        {"pattern_list", "tuple_pattern", "list_pattern", "tuple", "list"}
        | {"list_splat_pattern", "dictionary_splat_pattern"}
    )
    literals = frozenset(
        {"string", "concatenated_string", "integer", "float", "list", "dictionary", "set", "tuple"}
        | {"list_comprehension", "dictionary_comprehension", "set_comprehension"}
    )
    selves = frozenset({"self", "cls"})
    by_name = False
    needs_import = True
    builtin_members = frozenset(
        {name for builtin in _BUILTIN_TYPES for name in dir(builtin)}
        | {"read", "write", "close", "open", "name", "match", "search", "group", "send", "run"}
    )
    subtypes: ClassVar = {
        "Iterable": "Iterator Collection",
        "Collection": "Sequence AbstractSet",
        "Container": "Collection",
        "Sequence": "MutableSequence",
        "MutableSequence": "list",
        "AbstractSet": "MutableSet set frozenset",
        "Mapping": "MutableMapping",
        "MutableMapping": "dict",
        "dict": "defaultdict OrderedDict",
        "PathLike": "PurePath",
        "PurePath": "Path",
        "AnyStr": "str bytes",
        "float": "int",
    }
    punctuation = Language.punctuation | {":"}
    transparent = Language.transparent | {"case_pattern"}
    synonyms: ClassVar = {
        "expression_list": "tuple",
        "pattern_list": "tuple",
        "tuple_pattern": "tuple",
    }

    locate = staticmethod(python_modules.locate)
    submodule = staticmethod(python_modules.submodule)
    fixture_files = staticmethod(fixtures.files_for)
    fixtures = staticmethod(fixtures.requested)

    def chain(self, node: Node | None) -> Chain:
        if node is None:
            return (UNKNOWN,)
        kind = node.type
        is_short = kind in ("identifier", "attribute") and node.end_byte - node.start_byte <= _SHORT
        if is_short and (plain := _split_names(node.text or b"")):
            return plain
        if kind == "type":
            alternatives = _alternatives(text_of(node)) - {"None"}
            named = _DOTTED.match(alternatives.pop()) if len(alternatives) == 1 else None
            if named is None or named[0] in ("Any", "object"):
                return (UNKNOWN,)
            # The alternatives have no module prefixes, so take the name as it was written.
            written = re.search(rf"[\w.]*\b{named[0]}\b", text_of(node))
            names = tuple((written or named)[0].split("."))
            return (SELF,) if names[-1] == "Self" else names
        if kind == "subscript" and parent_type(node) == "argument_list":
            return self.chain(select(node, "value"))  # a generic base
        return super().chain(node)

    def parameters(self, node: Node) -> Iterator[Parameter]:
        if node.text == b"(self)":
            return
        children = code_children(node)
        passing: Passing = "position" if has_child(node, "positional_separator") else "either"
        for child in children:
            if child.type.endswith("_separator"):
                passing = "keyword" if child.type == "keyword_separator" else "either"
                continue
            name = select(child, 0) if child.type.endswith("_parameter") else child
            declared = child.child_by_field_name("type")
            if name is None or (child is children[0] and text_of(name) in self.selves):
                continue
            if name.type == "list_splat_pattern":
                passing = "keyword"
                yield Parameter(name, declared, True, "rest")
            elif name.type == "dictionary_splat_pattern":
                yield Parameter(name, declared, True, "options")
            else:
                yield Parameter(name, declared, "default" in child.type, passing)

    def imports(self, node: Node) -> Iterator[tuple[str, Chain, Node]]:
        if node.type in self.wrappers:
            yield from fixtures.declared(node)
            return
        origin = node.child_by_field_name("module_name")
        source = (module("".join(text_of(origin).split())),) if origin else None
        if source and node.named_children[-1].type == "wildcard_import":
            yield STAR + source[0], source, node
        for item in node.children_by_field_name("name"):
            alias = item.child_by_field_name("alias")
            dotted = text_of(item.child_by_field_name("name") or item)
            if source:
                yield text_of(alias or item), (*source, dotted), item
            elif alias:
                yield text_of(alias), (module(dotted),), item
            else:
                top = dotted.partition(".")[0]
                yield top, (module(top),), item

    def spelling(self, node: Node) -> str | None:
        match node.type:
            case "string" | "concatenated_string":
                return self._string(node)
            case "integer" | "float":
                number = text_of(node).lower().replace("_", "").replace("e+", "e")
                return re.sub(r"\.0*(?=e|j|$)", ".", re.sub(r"^0(?=\.)", "", number))
            case "expression_statement" if _is_docstring(node):
                return ""
            case "pass_statement":
                return ""
            case "argument_list" if parent_type(node) == "class_definition":
                return None if select(node, 0) else ""
            case "subscript" if _has_tuple_of_one(node):
                return f"{spell_all(self, node.named_children)} [,]"
            case "type":  # the grammar reads one type in two ways, depending on brackets around it
                return " ".join(self._tokens(node)).replace(" , ]", " ]")
            case "slice":
                return "".join(":" if c.type == ":" else spell(self, c) for c in node.children)
            case "tuple_pattern" if not has_child(node, ","):
                return " ".join(spell(self, child) for child in node.named_children)
        return None

    def _tokens(self, node: Node) -> Iterator[str]:
        if node.type in ("string", "concatenated_string"):
            yield self._string(node)
        elif node.child_count:
            for child in node.children:
                if not child.is_extra and child.type not in "()":
                    yield from self._tokens(child)
        else:
            yield text_of(node)

    def _string(self, node: Node) -> str:
        """Spell a string the same for any quotes, and however it is split into pieces."""
        pieces = [node] if node.type == "string" else node.named_children
        prefixes, content = set(), []
        for piece in pieces:
            if piece.type != "string":
                continue
            prefix = text_of(piece.children[0]).lower().rstrip("\"'")
            prefixes |= set(prefix) & {"b", "t"}
            for part in piece.children[1:-1]:
                if part.type == "interpolation":
                    content.append(f"\0{spell(self, part)}\0")
                    continue
                text = text_of(part)
                text = text.replace("\\", "\\\\") if "r" in prefix else _ESCAPE.sub(_unescape, text)
                if "f" in prefix:
                    text = text.replace("{{", "{").replace("}}", "}")
                content.append(text)
        return f"{''.join(sorted(prefixes))}'{''.join(content)}'"

    def type_spelling(self, node: Node) -> frozenset[str]:
        alternatives = _alternatives(text_of(node))
        sequences = (
            re.fullmatch(r"(?:Sequence|Collection|Iterable)\[(.+)]", a) for a in alternatives
        )
        tuples = {f"tuple[{match[1]},...]" for match in sequences if match}
        return frozenset(() if alternatives & {"Any", "object"} else alternatives | tuples)

    def traits(self, definition: Node) -> set[str]:
        """Make the value of a type alias its traits: it goes both ways, so any change may break."""
        name, value = (definition.child_by_field_name(side) for side in ("left", "right"))
        if name is None or value is None:
            return set()
        is_type = value.type in ("subscript", "binary_operator") and _TYPE_NAME.match(text_of(name))
        declared = text_of(definition.child_by_field_name("type") or name).endswith("TypeAlias")
        is_alias = is_type or declared or definition.type == "type_alias_statement"
        return _alternatives(text_of(value)) if is_alias else set()

    def fields_in_order(self, definition: Node) -> bool:
        return definition.type == "class_definition" and bool(_RECORD.search(_header(definition)))

    def built_from_fields(self, definition: Node) -> bool:
        return self.fields_in_order(definition) or bool(_MODEL.search(_header(definition)))

    def is_required(self, field: Node, definition: Node) -> bool:
        header, declared = _header(definition), field.child_by_field_name("type")
        if declared is None or _gives_default(select(field, "right")) or "total=False" in header:
            return False
        builds = self.built_from_fields(definition)
        return builds and not re.search("ClassVar|NotRequired|KW_ONLY", text_of(declared))


@lru_cache(maxsize=2_000)
def _split_names(text: bytes) -> Chain:
    """Most chains are only names and dots, and to split their text is the quickest way."""
    names = text.decode(errors="replace").split(".")
    if not all(map(str.isidentifier, names)) or keyword.iskeyword(names[0]):
        return ()
    if names[0] in Python.selves:
        return (SELF, *names[1:])
    return (SUPER, *names[1:]) if names[0] in Python.supers else tuple(names)


def _alternatives(annotation: str) -> set[str]:
    """Split a type into the set of what it can be, however its unions are spelled."""
    text = re.sub(r"#.*|[\s\"'()]|\b\w+\.(?=\w)", "", annotation).replace(",]", "]")
    found: set[str] = set()
    for part in split_outside_brackets(text, "|"):
        head, bracket, rest = part.partition("[")
        arguments = split_outside_brackets(rest[:-1], ",")
        if head == "Union":
            found = found.union(*map(_alternatives, arguments))
        elif head in _WRAPPING and bracket:
            found |= _alternatives(arguments[0]) | ({"None"} if head == "Optional" else set())
        elif head == "Literal":
            found |= {f"{head}[{argument}]" for argument in arguments}
        else:
            inner = ",".join("|".join(sorted(_alternatives(a))) for a in arguments if bracket)
            found.add(_MODERN.get(head, head) + (f"[{inner}]" if bracket else ""))
    return found


def _unescape(match: re.Match[str]) -> str:
    escape = match[0]
    if escape[1] in "'\"\n":
        return escape[1].strip()
    return escape.lower() if escape[1] in "xuU" else escape


def _gives_default(value: Node | None) -> bool:
    """Whether what is assigned to a field is a default, and not just `field(repr=False)`."""
    if value is None or not _FIELD.match(text_of(value)):
        return value is not None
    given = [text_of(argument) for argument in code_children(select(value, "arguments") or value)]
    return any(re.match(r"default|factory|init\b|(?!\.\.\.|\w+\s*=)", text) for text in given)


def _has_tuple_of_one(subscript: Node) -> bool:
    """`d[*keys]` is a tuple with or without its comma."""
    keys = subscript.children_by_field_name("subscript")
    is_single = len(keys) == 1 and not text_of(keys[0]).startswith("*")
    return is_single and has_child(subscript, ",")


def _is_docstring(statement: Node) -> bool:
    kinds = [child.type for child in statement.named_children]
    return kinds in (["string"], ["concatenated_string"], ["ellipsis"])


def _header(definition: Node) -> str:
    """Return the text of a class's decorators and bases."""
    parent = definition.parent
    decorators = parent.children[:-1] if parent and parent.type == "decorated_definition" else []
    bases = definition.child_by_field_name("superclasses")
    return " ".join(text_of(node) for node in (*decorators, bases) if node)
