"""Go's syntax. gomod.py finds its packages."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import ClassVar

import tree_sitter_go
from tree_sitter import Node

from memex_v1.code.language import ANY, Files, Language, ModuleFiles, Parameter, Type
from memex_v1.code.languages.go import gomod
from memex_v1.code.nodes import ancestors, code_children, parent_type, select, text_of
from memex_v1.code.outline import CALL, EACH, LITERAL, MANY, MODULE, STAR, UNKNOWN, Chain, module
from memex_v1.code.parse.shapes import spell

_ELEMENTS = {
    "slice_type": "element",
    "array_type": "element",
    "implicit_length_array_type": "element",
    "map_type": "value",
    "channel_type": "value",
}
_BASIC = re.compile(r"bool|byte|rune|string|error|u?int(?:\d*|ptr)|(?:float|complex)\d+")
_PREDECLARED = re.compile(
    rf"{_BASIC.pattern}|_|any|comparable|append|cap|close|delete|len|make|new|panic|recover"
)
_STREAMS = "*os.File *bytes.Buffer net.Conn io.ReadWriter io.ReadWriteCloser"
_IMPLEMENTED_BY = {
    "io.Reader": f"{_STREAMS} io.ReadCloser io.ReadSeeker *bufio.Reader *strings.Reader",
    "io.Writer": f"{_STREAMS} io.WriteCloser *bufio.Writer *strings.Builder http.ResponseWriter",
    "testing.TB": "*testing.T *testing.B *testing.F",
}
_SYNONYMS = {"byte": "uint8", "rune": "int32", "any": "interface_type( interface { } )"}


class Go(Language):
    grammar = staticmethod(tree_sitter_go.language)
    names = frozenset({"identifier", "type_identifier", "package_identifier"})
    members: ClassVar = {
        "selector_expression": ("operand", "field"),
        "qualified_type": ("package", "name"),
    }
    calls: ClassVar = {"call_expression": "function", "composite_literal": "type"}
    through: ClassVar = {
        "parenthesized_expression": 0,
        "parenthesized_type": 0,
        "pointer_type": 0,
        "generic_type": "type",
        "type_instantiation_expression": "type",
        "type_assertion_expression": "type",
        "type_conversion_expression": "type",
        "slice_expression": "operand",
    }
    literals = frozenset(
        {"interpreted_string_literal", "raw_string_literal", "int_literal", "float_literal"}
    )
    selves = supers = frozenset()
    by_name = fields_see_fields = False
    packages = True
    builtin_members = frozenset(
        {"Error", "String", "Close", "Read", "Write", "Lock", "Unlock", "Len", "Get", "Set", "Add"}
        | {"Done", "Err", "Wait", "Name", "Value", "Type", "Run", "Reset", "Bytes", "Next"}
    )
    punctuation = Language.punctuation | {"\n", "\0"}
    transparent = Language.transparent | {"parenthesized_type"}
    verbatim = frozenset({"interpreted_string_literal", "raw_string_literal"})

    locate = staticmethod(gomod.locate)

    def chain(self, node: Node | None) -> Chain:
        if node is None:
            return (UNKNOWN,)
        match node.type:
            case kind if kind in _ELEMENTS:
                return (*self.chain(select(node, _ELEMENTS[kind])), MANY)
            case "type_identifier" if _BASIC.fullmatch(text_of(node)):
                return (LITERAL,)
            case "parameter_list":  # of results
                first = select(node, 0)
                return self.chain(first and select(first, "type"))
            case "index_expression":
                return (*self.chain(select(node, "operand")), EACH)
            case "unary_expression":
                operand = self.chain(select(node, "operand"))
                return (*operand, EACH) if node.children[0].type == "<-" else operand
            case "call_expression":
                return self._call(node)
        return super().chain(node)

    def _call(self, node: Node) -> Chain:
        function, arguments = select(node, "function"), select(node, "arguments")
        if function and arguments and text_of(function) in ("new", "make", "append"):
            return self.chain(select(arguments, 0))
        if function and function.type == "index_expression":  # `New[T]()`
            return (*self.chain(select(function, "operand")), CALL)
        return super().chain(node)

    def implied(self, node: Node) -> Chain:
        """Read a literal's key: a field in a struct, and an expression in a map or an array."""
        literal = next(islice(ancestors(node), 2, None), None)  # the braces, three levels up
        written = _type_of_literal(literal) if literal else None
        if written and written.type in _ELEMENTS:
            return (text_of(node),)
        if written and written.type == "struct_type":
            return (LITERAL,)
        return (*self.chain(written), text_of(node))

    def parameters(self, node: Node) -> Iterator[Parameter]:
        for child in code_children(node):
            declared = child.child_by_field_name("type")
            is_variadic = child.type == "variadic_parameter_declaration"
            names: list[Node | None] = [*child.children_by_field_name("name")]
            for name in names or [None]:
                yield Parameter(name, declared, is_variadic, "rest" if is_variadic else "position")

    def traits(self, definition: Node) -> Iterator[str]:
        """Give a definition's traits. Type arguments are inferred for a function, not a type."""
        declared = select(definition, "type_parameters")
        if declared and definition.type != "function_declaration":
            yield f"{len(list(self.parameters(declared)))} type parameters"

    def grants(self, definition: Node) -> Iterator[str]:
        if self._unnamed(select(definition, "result")):
            yield "result"

    def order_matters(self, definition: Node) -> bool:
        return True  # to literals without keys, and to encodings

    def imports(self, node: Node) -> Iterator[tuple[str, Chain, Node]]:
        path, alias = text_of(select(node, "path") or node)[1:-1], select(node, "name")
        name = text_of(alias) if alias else gomod.usual_name(path)
        yield {".": STAR + path, "_": f"_ {path}"}.get(name, name), (module(path),), node

    def spelling(self, node: Node) -> str | None:
        """Ignore what gofmt changes, with `-s` too."""
        match node.type:
            case "int_literal" | "float_literal" | "imaginary_literal":
                return re.sub(r"^[0_]+(?=\d[\d_]*i$)", "", text_of(node).lower())
            case "type_identifier":
                return _SYNONYMS.get(text_of(node))
            case "empty_statement":
                return ""
            case "statement_list" | "var_declaration" | "const_declaration" | "type_declaration":
                holder = node.named_children[0] if node.named_children else node
                holder = holder if holder.type == "var_spec_list" else node
                return None if _statements(holder) else ""
            case "parameter_list" if node.parent and select(node.parent, "result") == node:
                results = list(self.parameters(node))
                if len(results) < 2 and not any(result.pattern for result in results):
                    return "".join(spell(self, r.type) for r in results if r.type)
            case "for_clause":
                parts = [select(node, part) for part in ("initializer", "condition", "update")]
                before, condition, after = (spell(self, part) if part else "" for part in parts)
                return f"{before} ; {condition} ; {after}" if before or after else condition
            case "range_clause":
                return self._range(node)
            case "slice_expression":
                return self._slice(node)
            case "literal_element":
                return self._element(node)
        return None

    def _range(self, node: Node) -> str:
        left = select(node, "left")
        names = [spell(self, name) for name in _statements(left)] if left else []
        while names[-1:] == ["_"]:
            names.pop()
        operator = [child.type for child in node.children if names and "=" in child.type]
        return " ".join([*names, *operator, "range", spell(self, select(node, "right") or node)])

    def _slice(self, node: Node) -> str:
        parts = [select(node, part) for part in ("operand", "start", "end", "capacity")]
        operand, start, end, capacity = (spell(self, part) if part else "" for part in parts)
        if not capacity and end == f"call_expression( len argument_list( {operand} ) )":
            end = ""
        return f"slice( {operand} [ {start} : {end} : {capacity} ] )"

    def _element(self, node: Node) -> str | None:
        """Spell an element of a literal without its type, if the literal's own type gives that."""
        value, pointer = select(node, 0), ""
        if value and value.type == "unary_expression" and value.children[0].type == "&":
            value, pointer = select(value, "operand"), "pointer_type( * {} )"
        if value is None or value.type != "composite_literal":
            return None
        written, body, expected = select(value, "type"), select(value, "body"), _expected(node)
        if not (written and body and expected):
            return None
        is_needless = spell(self, expected) == (pointer or "{}").format(spell(self, written))
        return f"literal_element( {spell(self, body)} )" if is_needless else None

    def type_spelling(self, node: Node) -> Type:
        """Spell a type. An `any` result cannot narrow: only an interface takes an assertion."""
        spelled = re.sub(r"qualified_type\( (\w+) \. (\w+) \)", r"\1.\2", self._unnamed(node))
        is_parameter = parent_type(node).endswith("parameter_declaration")
        if is_parameter and spelled == _SYNONYMS["any"]:
            return frozenset({ANY})
        others = _IMPLEMENTED_BY.get(spelled, "").split() if is_parameter else []
        return frozenset(
            {spelled, *(re.sub(r"^\*(.*)", r"pointer_type( * \1 )", o) for o in others)} - {""}
        )

    def _unnamed(self, node: Node | None) -> str:
        """Spell a type without the names of its parameters and results, which no use depends on."""
        if node and node.type == "function_type":
            parts = (self._unnamed(select(node, part)) for part in ("parameters", "result"))
            return "func({}) ({})".format(*parts)
        if node and node.type == "parameter_list":
            types = ((p.optional, self._unnamed(p.type)) for p in self.parameters(node))
            return ", ".join(f"...{type}" if is_variadic else type for is_variadic, type in types)
        return spell(self, node) if node else ""

    def module_named(self, name: str, origin: str, files: Files) -> ModuleFiles | None:
        if _PREDECLARED.fullmatch(name):
            return None
        for symbol in files.outline(origin).children(""):
            path = symbol.type[0].removeprefix(MODULE) if symbol.type else ""
            if symbol.type == (module(path),) and symbol.name == gomod.usual_name(path):
                found = gomod.locate(path, origin, files)
                if found and found.paths and gomod.package_of(found.paths[0], files) == name:
                    return found
        return None

    def may_offer(self, name: str, path: str, files: Files) -> bool:
        text, end = files.text(path), 0
        while (at := text.find(name, end)) >= 0 and name:  # the pattern is too slow for all lines
            start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at) + 1 or len(text)
            if re.search(_declaration(name), text[start:end]):
                return True
        return False

    def neighbours(self, name: str, origin: str, files: Files) -> Iterator[str]:
        if not _PREDECLARED.fullmatch(name):
            siblings = gomod.siblings(origin, files)
            yield from (path for path in siblings if self.may_offer(name, path, files))

    def extenders(self, name: str, origin: str, files: Files) -> Iterator[str]:
        receiver = re.compile(rf"func\s*\([\w\s*]*\b{re.escape(name)}\b")
        return (p for p in gomod.siblings(origin, files) if receiver.search(files.text(p)))


def _declaration(name: str) -> str:
    """Make a pattern for where `name` is declared, alone or in a group. It matches little else."""
    word = re.escape(name)
    declared = rf"(?:^|\b(?:func|type|var|const)\b[ (]*)[ \t]*(?:\w+, *)*{word}\b(?![.:])"
    return rf"(?m){declared}|\b{word}\b.*\Z"  # a remembered text ends with the names that it had


def _statements(node: Node) -> list[Node]:
    return [child for child in code_children(node) if child.type != "empty_statement"]


def _type_of_literal(body: Node) -> Node | None:
    """Find the type of a literal's braces: written before them, or given by the literal around."""
    holder = body.parent
    if holder is None or holder.type == "composite_literal":
        return holder and select(holder, "type")
    return _expected(holder)


def _expected(element: Node) -> Node | None:
    """Find the type that a slice's, an array's or a map's literal gives to one of its elements."""
    holder, is_key = element.parent, False
    if holder and holder.type == "keyed_element":
        is_key = select(holder, "key") == element
        holder = holder.parent
    outer = _type_of_literal(holder) if holder else None
    if outer is None or outer.type not in _ELEMENTS:
        return None
    return select(outer, "key" if is_key else _ELEMENTS[outer.type])
