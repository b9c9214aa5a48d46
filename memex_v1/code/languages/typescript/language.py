"""The syntax of TypeScript, TSX and JavaScript. npm.py finds what they import."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import ClassVar

import tree_sitter_typescript
from tree_sitter import Node

from memex_v1.code.language import (
    ANY,
    Files,
    Language,
    ModuleFiles,
    Parameter,
    Slot,
    Type,
)
from memex_v1.code.languages.typescript import definitions, modules, npm, prettier, wrappers
from memex_v1.code.languages.typescript.definitions import alternatives
from memex_v1.code.languages.typescript.members import given_to, held_by
from memex_v1.code.languages.typescript.modules import EXPORT, path_of, word_of
from memex_v1.code.languages.typescript.wrappers import without_casts, wrapped_function
from memex_v1.code.nodes import ancestors, code_children, has_child, select, text_of
from memex_v1.code.outline import (
    EACH,
    GIVEN,
    LITERAL,
    MANY,
    MODULE,
    STAR,
    SUPER,
    UNKNOWN,
    WHOLE,
    Chain,
)
from memex_v1.code.parse.shapes import spell

# Generic types whose values have the members of their first argument, and those that hold many.
_WRAPPING = {"Promise", "Awaited", "Readonly", "Required", "Partial", "NonNullable", "Pick", "Omit"}
_WRAPPING |= {"PropsWithChildren", "ReturnType", "InstanceType"}
_HOLDING = {"Array", "ReadonlyArray", "Set", "ReadonlySet", "Iterable", "Record"}
_COMPONENT = re.compile(r"(?:React\.)?(?:V?FC|FunctionComponent)")
_AROUND = (*wrappers.CASTS, "arguments", "call_expression")
_OBJECT_TYPES = ("object_type", "intersection_type")
_NOTHING = ("null", "undefined", "void")
_FORWARDS = re.compile(r"export\s*(?:\*|=|type\s*\*)|module\.exports")
_IS_MODULE = re.compile(r"^\s*(?:import|export)\b|\brequire\(|\bexports\b", re.MULTILINE)
# These words go into stored digests.
_VISIBLE_TO = {"public": ("all", "heirs"), "protected": ("heirs",), "private": ()}
# What the grammar cannot read: `export type *`, and the variance of a type parameter.
_UNREADABLE = re.compile(
    r"(?<=\bexport )type(?= \*)|(?<=[<,\s])(?:in out|out)(?= [A-Z]\w*(?:[,>]| =| extends))"
)
_GENERIC = re.compile(r"^[ \t]*<(?:[A-Z]|const |$)", re.MULTILINE)
_TYPE_END = re.compile(r"(?:[\w\]}'\"]|(?<!=)>)\s*$")


class TypeScript(Language):
    grammar = staticmethod(tree_sitter_typescript.language_typescript)
    family = "typescript"
    wrappers = frozenset(
        {"export_statement", "lexical_declaration", "variable_declaration", "ambient_declaration"}
        | {"expression_statement"}
    )
    prefixes = frozenset({"decorator"})
    constructors = ("constructor",)
    overloads = frozenset({"function_signature", "method_signature"})
    names = frozenset(
        {"identifier", "type_identifier", "shorthand_property_identifier"}
        | {"shorthand_property_identifier_pattern"}
    )
    members: ClassVar = {
        "member_expression": ("object", "property"),
        "nested_identifier": ("object", "property"),
        "nested_type_identifier": ("module", "name"),
    }
    calls: ClassVar = {"call_expression": "function", "new_expression": "constructor"}
    through: ClassVar = dict.fromkeys(
        {"await_expression", "parenthesized_expression", "non_null_expression", "type_query"}
        | {"satisfies_expression", "instantiation_expression", "readonly_type"},
        0,
    )
    patterns = frozenset({"object_pattern", "array_pattern", "assignment_pattern", "rest_pattern"})
    literals = frozenset({"string", "template_string", "number", "regex", "array", "true", "false"})
    by_name = fields_see_fields = False
    structural = True
    blocks = frozenset({"statement_block"})
    export = EXPORT
    builtin_members = frozenset(
        {"length", "push", "pop", "shift", "map", "filter", "find", "forEach", "reduce", "some"}
        | {"every", "includes", "indexOf", "slice", "splice", "concat", "join", "sort", "keys"}
        | {"values", "entries", "get", "set", "has", "add", "delete", "clear", "size", "then"}
        | {"catch", "finally", "split", "replace", "trim", "match", "test", "toString", "call"}
        | {"apply", "bind", "name", "message", "value", "type", "id", "data", "next", "on", "emit"}
    )
    subtypes: ClassVar = {
        "Iterable": "ReadonlyArray ReadonlySet IterableIterator",
        "ArrayLike": "ReadonlyArray",
        "ReadonlyArray": "Array",
        "ReadonlySet": "Set",
        "ReadonlyMap": "Map",
        "PromiseLike": "Promise",
    }
    transparent = Language.transparent | {"parenthesized_type"}

    refine = staticmethod(definitions.refine)
    held = staticmethod(held_by)
    given = given_to
    locate = staticmethod(npm.locate)
    spelling = prettier.spelling

    def prepare(self, text: str) -> str:
        return _separate_signatures(_drop_unreadable(text))

    def chain(self, node: Node | None) -> Chain:
        if node is None:
            return (UNKNOWN,)
        match node.type:
            case "type_annotation" | "union_type" | "parenthesized_type":
                kinds = [part for part in alternatives(node) if text_of(part) not in _NOTHING]
                return self.chain(kinds[0] if len(kinds) == 1 else None)
            case "generic_type":
                return self._generic(node)
            case "array_type":
                return (*self.chain(select(node, 0)), MANY)
            case "predefined_type":
                return (UNKNOWN if text_of(node) in ("any", "unknown", "object") else LITERAL,)
            case "subscript_expression":
                return (*self.chain(select(node, "object")), EACH)
            case "as_expression":
                return self.chain(select(node, -1))
            case "call_expression" if (path := path_of(node)) and path[0].startswith(MODULE):
                return path
            case "call_expression" if (name := _callee(node)) and (path := wrappers.selected(node)):
                return (name, GIVEN, *path)
            case "arguments" if (call := node.parent) and (name := _callee(_outer_call(call))):
                return (name, GIVEN)
            case "member_expression" if (name := modules.exported_as(node)) not in WHOLE:
                return (name,)
        return super().chain(node)

    def imports(self, node: Node) -> Iterable[tuple[str, Chain, Node]]:
        """List what a statement binds. A loader, `() => import("./Tag")`, binds no name."""
        if node.type != "call_expression":
            return modules.bindings(node)
        loader = next(each for each in ancestors(node) if each.type == "arrow_function")
        return [(STAR, target, node)] if (target := wrappers.loaded_by(loader)) else []

    def passed(self, argument: Node) -> Iterable[Chain]:
        value = without_casts(argument) or argument
        if value.type in wrappers.FUNCTIONS:
            return filter(None, [wrappers.loaded_by(value)])
        return super().passed(value)

    def chain_word(self, member: Node) -> str:
        """Read a name, so that `["a-b"]` is `a-b` in whichever quotes."""
        key = select(member, 0) if member.type == "computed_property_name" else None
        return super().chain_word(key if key and key.type == "string" else member)

    def _generic(self, node: Node) -> Chain:
        chain, arguments = self.chain(select(node, "name")), select(node, "type_arguments")
        if arguments and chain[-1] in _WRAPPING:
            return self.chain(select(arguments, 0))
        if arguments and chain[-1] in _HOLDING:
            return (*self.chain(select(arguments, -1)), MANY)
        return chain

    def unpack(self, pattern: Node) -> Iterator[tuple[Node, Chain | None]]:
        if pattern.type == "assignment_pattern":
            yield pattern.named_children[0], ()
            return
        for part in pattern.named_children:
            if pattern.type == "object_pattern" and (key := _key(part)):
                yield select(part, "value") or key, (word_of(key),)
            else:
                yield part, None

    def implied(self, node: Node) -> Chain:
        """Give the method that one overrides or implements, which it must go on fitting."""
        if node.type == "super":
            return (SUPER, "constructor")
        body = node.parent and node.parent.parent
        heritage = body.prev_named_sibling if body else None
        inherits = heritage and heritage.type == "class_heritage"
        return (SUPER, text_of(node)) if inherits and text_of(node) != "constructor" else (UNKNOWN,)

    def parameters(self, node: Node) -> Iterator[Parameter]:
        if node.type == "identifier":
            yield Parameter(node, _props(node))
        for index, child in enumerate(code_children(node)):
            pattern, declared = select(child, "pattern"), select(child, "type")
            if pattern is None or pattern.type == "this":
                continue
            declared = declared or (None if index else _props(node))
            declared = declared or (pattern if pattern.type == "object_pattern" else None)
            is_rest = pattern.type == "rest_pattern"
            optional = is_rest or child.type == "optional_parameter" or select(child, "value")
            yield Parameter(pattern, declared, bool(optional), "rest" if is_rest else "position")

    def traits(self, definition: Node) -> Iterator[str]:
        written = select(definition, "value") or select(definition, "right")
        value, function = without_casts(written) or definition, wrapped_function(written)
        function = function or definition
        words = {child.type for node in (definition, function) for child in node.children}
        yield from words & {"static", "get", "set", "*"}
        result = select(function, "return_type")
        if "async" in words or (result and re.match(r":\s*Promise<", text_of(result))):
            yield "async"
        if definition.type in ("abstract_class_declaration", "enum_declaration"):
            yield definition.type
        if definition.type == "type_alias_declaration" and value.type not in _OBJECT_TYPES:
            yield definition.type  # no interface can stand in for it
        # A function's type arguments are inferred, and a type's must be given.
        if (declared := select(function, "type_parameters")) and not select(function, "parameters"):
            for index, parameter in enumerate(code_children(declared)):
                if parameter.type == "type_parameter" and not select(parameter, "value"):
                    yield f"type parameter {index}"

    def grants(self, definition: Node) -> Iterator[str]:
        yield from _VISIBLE_TO[definitions.visibility(definition)]
        body = select(definition, "body") or select(definition, "value")
        if body and body.type in ("interface_body", "object_type"):
            unnamed = ("call_signature", "construct_signature", "index_signature")
            yield from (spell(self, part) for part in body.named_children if part.type in unnamed)

    def order_matters(self, definition: Node) -> bool:
        return definition.type == "enum_declaration"

    def is_required(self, field: Node, definition: Node) -> bool:
        return field.type == "property_signature" and not has_child(field, "?")

    def type_spelling(self, node: Node) -> Type:
        found = {kind for part in alternatives(node) for kind in self._with_subtypes(part)}
        holder = node.parent if node.type == "type_annotation" else None
        if holder and has_child(holder, "?"):
            found.add("undefined")
        is_parameter = holder and holder.type.endswith("_parameter")
        if "unknown" in found or ("any" in found and is_parameter):
            return frozenset({ANY})
        return frozenset(() if "any" in found else found)

    def _with_subtypes(self, node: Node) -> Iterator[str | tuple[Slot, ...]]:
        inner = select(node, 0) if node.type == "readonly_type" else None
        kind = self._alternative(inner or node)
        if isinstance(kind, str) or not kind or not kind[0].name.endswith("<0>"):
            yield from {kind, self._alternative(node)}
            return
        generic = "ReadonlyArray" if inner else kind[0].name.removesuffix("<0>")
        for name in (generic, *self.all_subtypes(generic)):
            yield tuple(slot._replace(name=f"{name}<{index}>") for index, slot in enumerate(kind))

    def _alternative(self, node: Node) -> str | tuple[Slot, ...]:
        parts = code_children(node)
        match node.type:
            case "object_type" if all(part.type == "property_signature" for part in parts):
                return tuple(self._property(part) for part in parts)
            case "object_pattern":
                keys = [(word_of(key), part) for part in parts if (key := _key(part))]
                return tuple(Slot(k, frozenset(), _has_default(p), "keyword") for k, p in keys)
            case "function_type":
                return tuple(self._signature(node))
            case "tuple_type" if not any(
                part.type.startswith(("optional", "rest")) for part in parts
            ):
                return tuple(self._argument(f"[{len(parts)}]", *pair) for pair in enumerate(parts))
            case "array_type":
                return (self._argument("Array", 0, parts[0]),)
            case "generic_type":
                name, arguments = text_of(parts[0]), parts[-1].named_children
                return tuple(self._argument(name, *pair) for pair in enumerate(arguments))
            case "predefined_type" | "literal_type" if text_of(node).isalpha():
                return text_of(node)
            case "nested_type_identifier":
                return text_of(node)
        return spell(self, node)

    def _property(self, node: Node) -> Slot:
        name, declared = select(node, "name") or node, select(node, "type")
        kinds = self.type_spelling(declared) if declared else frozenset()
        return Slot(word_of(name), kinds, has_child(node, "?"), "keyword")

    def _argument(self, generic: str, index: int, node: Node) -> Slot:
        return Slot(f"{generic}<{index}>", self.type_spelling(node), False, "position")

    def _signature(self, function: Node) -> Iterator[Slot]:
        """Spell a function type's parts exactly, since one side gives what the other takes."""
        parameters = self.parameters(select(function, "parameters") or function)
        for index, (_, declared, optional, _) in enumerate(parameters):
            spelled = frozenset({spell(self, declared)} if declared else ())
            yield Slot(str(index), spelled, optional, "position")
        yield self._argument("=>", 0, select(function, "return_type") or function.children[-1])

    def submodule(self, parent: ModuleFiles, name: str, files: Files) -> ModuleFiles | None:
        """Let a CommonJS module without `module.exports =` stand for itself."""
        is_commonjs = (re.search(r"\bexports\b[.\s]", files.text(path)) for path in parent.paths)
        return parent if name == WHOLE or (name == "default" and any(is_commonjs)) else None

    def may_offer(self, name: str, path: str, files: Files) -> bool:
        text = files.text(path)
        return name in text or bool(_FORWARDS.search(text))

    def neighbours(self, name: str, origin: str, files: Files) -> Iterable[str]:
        """Scripts, unlike modules, share their names."""
        if _is_module(files.text(origin)):
            return ()
        return (path for path in files.changed(name) if not _is_module(files.text(path)))


class Tsx(TypeScript):
    """TypeScript with JSX. An element is a call of its component."""

    grammar = staticmethod(tree_sitter_typescript.language_tsx)
    queries = "typescript tsx"
    calls: ClassVar = TypeScript.calls | {
        "jsx_opening_element": "name",
        "jsx_self_closing_element": "name",
    }

    def prepare(self, text: str) -> str:
        return _drop_unreadable(text)  # here a line that starts with `<` is most likely an element


class JavaScript(Tsx):
    """JavaScript, read as TSX without types, so that both are spelled and resolved alike."""

    queries = "typescript tsx javascript"


@lru_cache(maxsize=4)
def _is_module(text: str) -> bool:
    return _IS_MODULE.search(text) is not None


def _drop_unreadable(text: str) -> str:
    return _UNREADABLE.sub("", text) if "type *" in text or "out " in text else text


def _separate_signatures(text: str) -> str:
    """Put `;` before `<T>(a: T): R`, or it is taken for the type arguments of the line above."""
    if not _GENERIC.search(text):
        return text
    lines, above = text.split("\n"), ""
    for row, line in enumerate(lines):
        if _GENERIC.match(line) and _TYPE_END.search(above.partition(" //")[0]):
            lines[row] = f";{line}"
        if line.strip() and not line.lstrip().startswith(("//", "/*", "*")):
            above = line
    return "\n".join(lines)


def _key(part: Node) -> Node | None:
    """Return the property that one part of an object pattern takes."""
    if part.type == "shorthand_property_identifier_pattern":
        return part
    return select(part, "key") or select(part, "left")


def _has_default(part: Node) -> bool:
    return (select(part, "value") or part).type.endswith("assignment_pattern")


def _callee(call: Node) -> str:
    """Return the name that a call calls, if that is a bare one."""
    function = select(call, "function")
    return text_of(function) if function and function.type == "identifier" else ""


def _outer_call(call: Node) -> Node:
    """Return the call that a wrapped selector is for: `use` in `use(shallow((s) => …))`."""
    listed = call.parent
    is_only = listed and listed.type == "arguments" and listed.named_child_count == 1
    return listed.parent or call if listed and is_only else call


def _props(parameters: Node) -> Node | None:
    """Find the type that `FC<Props>` or `forwardRef<Ref, Props>` gives a component's parameter."""
    function = parameters.parent or parameters
    holder = next((node for node in ancestors(function) if node.type not in _AROUND), None)
    call = function.parent and function.parent.parent
    if holder and call and call.type == "call_expression":
        value = select(holder, "value")
        if not wrappers.is_component(holder) or wrapped_function(value) != function:
            return None
        if arguments := select(call, "type_arguments"):
            return select(arguments, -1)
    annotation = select(holder, "type") if holder and holder.type == "variable_declarator" else None
    declared = select(annotation, 0) if annotation else None
    if declared and _COMPONENT.fullmatch(text_of(select(declared, "name") or declared)):
        return select(select(declared, "type_arguments") or declared, 0)
    return None
