"""Rust's syntax. cargo.py finds the files of modules, and rustfmt.py says what is cosmetic."""

import re
from collections.abc import Iterable, Iterator
from typing import ClassVar

import tree_sitter_rust
from tree_sitter import Node

from memex_v1.code.language import Captures, Files, Language, ModuleFiles, Parameter
from memex_v1.code.languages.rust import cargo, items, rustfmt, types
from memex_v1.code.nodes import ancestors, parent_type, select, text_of
from memex_v1.code.outline import CALL, EACH, MANY, SELF, STAR, UNKNOWN, Chain, Kind, module

# Types whose first argument says what members their values have, and calls that only unwrap one.
_WRAPPING = frozenset(
    {"Box", "Rc", "Arc", "Weak", "Pin", "Cow", "Option", "Result", "Some", "Ok"}
    | {"Mutex", "RwLock", "RefCell", "MutexGuard", "Ref", "RefMut", "LazyLock", "Lazy"}
)
_UNWRAPPING = frozenset(
    {"unwrap", "expect", "unwrap_or", "unwrap_or_else", "unwrap_or_default", "ok_or", "ok_or_else"}
    | {"map_err", "context", "with_context", "ok", "clone", "cloned", "lock", "upgrade"}
    | {"as_ref", "as_mut", "as_deref", "borrow", "borrow_mut", "iter", "iter_mut", "into_iter"}
)
_COLLECTIONS = frozenset({"Vec", "VecDeque", "HashSet", "BTreeSet"})
_RELATIVE = ("self", "super", "crate", "$crate")
_STANDARD = ("std", "core", "alloc")
_PRELUDE = ("String", "Vec", "Box", "Option", "Some", "None", "Ok", "Err", "Default")


class Rust(Language):
    grammar = staticmethod(tree_sitter_rust.language)
    prefixes = frozenset({"attribute_item"})
    names = frozenset(
        {"identifier", "type_identifier", "shorthand_field_identifier", "match_pattern"}
    )
    members: ClassVar = {
        "field_expression": ("value", "field"),
        "scoped_identifier": ("path", "name"),
        "scoped_type_identifier": ("path", "name"),
    }
    calls: ClassVar = {"call_expression": "function", "struct_expression": "name"}
    through: ClassVar = {
        **dict.fromkeys(("try_expression", "await_expression", "parenthesized_expression"), 0),
        **dict.fromkeys(("unary_expression", "bracketed_type", "generic_function"), 0),
        **dict.fromkeys(("reference_type", "pointer_type", "type_cast_expression"), "type"),
        **dict.fromkeys(("generic_type", "generic_type_with_turbofish"), "type"),
        **dict.fromkeys(("dynamic_type", "abstract_type"), "trait"),
        "reference_expression": "value",
        "qualified_type": "alias",
        "bounded_type": 0,
    }
    patterns = frozenset({"tuple_pattern", "reference_pattern", "mut_pattern", "ref_pattern"})
    literals = frozenset(
        {"string_literal", "raw_string_literal", "integer_literal", "float_literal", "char_literal"}
        | {"primitive_type", "array_expression", "range_expression"}
    )
    selves = frozenset({"self"})
    supers = frozenset()
    by_name = False
    builtin_members = _UNWRAPPING | frozenset(
        """new default from into try_from try_into from_str to_string to_owned as_str as_bytes fmt
        len is_empty get get_mut insert remove push pop clear extend contains contains_key entry
        next map filter find collect count take first last keys values join
        split parse trim replace min max cmp eq hash read write flush send recv kind path
        """.split()  # noqa: SIM905
    )
    punctuation = frozenset({",", "(", ")"})
    transparent = frozenset({"parenthesized_expression", "shorthand_field_initializer"})

    interpolated = staticmethod(items.captured)
    spelling = rustfmt.spelling

    def refine(self, captures: Captures) -> Captures:
        if "derived" not in captures:
            return captures
        owner = items.deriving(captures.pop("derived")[0])
        return captures | {"owner": [owner]} if owner else {}

    def chain(self, node: Node | None) -> Chain:
        if node is None:
            return (UNKNOWN,)
        match node.type:
            case "identifier" | "type_identifier" if parent_type(node) == "token_tree":
                return self._tokens(node)
            case "identifier" | "type_identifier":
                return self._path([text_of(node)], node)
            case "scoped_identifier" | "scoped_type_identifier" if path := _segments(node):
                return self._path(path, node)
            case "generic_type" if inner := _argument(node, _WRAPPING):
                return self.chain(inner)
            case "generic_type" if inner := _argument(node, _COLLECTIONS):
                return (*self.chain(inner), MANY)
            case "array_type":
                return (*self.chain(select(node, "element")), MANY)
            case "index_expression":
                return (*self.chain(select(node, 0)), EACH)
            case "call_expression":
                return self._result(node)
            case "trait_bounds":
                bounds = [child for child in node.named_children if "type" in child.type]
                return self.chain(bounds[0]) if len(bounds) == 1 else (UNKNOWN,)
            case "match_pattern":
                return self._matched_enum(node)
        return super().chain(node)

    def chain_word(self, member: Node) -> str:
        """Name an `impl` by the end of its type's path, and a derived `Clone` as `clone`."""
        if parent_type(member) == "token_tree":
            return text_of(member).lower()
        while member.type in self.through and (inner := select(member, self.through[member.type])):
            member = inner
        return text_of(member.child_by_field_name("name") or member).removeprefix("r#")

    def _path(self, path: list[str], place: Node) -> Chain:
        path = [segment.removeprefix("r#") for segment in path]
        if path[0] == "Self":
            block = next((n for n in ancestors(place) if n.type == "impl_item"), None)
            own = block.child_by_field_name("type") if block else None
            is_named = own is not None and "Self" not in text_of(own)
            return (*(self.chain(own) if is_named else (SELF,)), *path[1:])
        if path[0] == "std" or path[0] in _PRELUDE:
            return (module("std"), *path)
        if path[0] in _STANDARD:  # the project may have a module of this name
            return (module(path[0]), *path[1:])
        if not path[0]:  # the path starts with `::`, or the parser made up a name that is missing
            return (module(path[1]), *path[2:]) if path[1:] else (UNKNOWN,)
        if path[0] not in _RELATIVE:
            return tuple(path)
        if path[0].endswith("crate"):
            return (module("crate"), *path[1:])
        inline, ups = items.inline_modules(place), path.count("super")
        within = inline[: max(len(inline) - ups, 0)]
        file = "/".join(["self", *["super"] * (ups - len(inline))])
        return (module(file), *within, *(name for name in path if name not in _RELATIVE))

    def _result(self, call: Node) -> Chain:
        callee, arguments = self.chain(select(call, "function")), select(call, "arguments")
        if callee[-1] in _UNWRAPPING and len(callee) > 1 and callee[-2] not in _WRAPPING:
            return callee[:-1]
        if arguments and (callee[-1] in _WRAPPING or set(callee[-2:-1]) & _WRAPPING):
            return self.chain(select(arguments, 0))
        return callee if callee[-1].startswith("<") else (*callee, CALL)

    def _tokens(self, last: Node) -> Chain:
        """A macro's arguments are not parsed, so read back over the dots, colons and calls."""
        names, node = [text_of(last)], last
        is_path = True
        while (link := node.prev_sibling) and link.type in (".", "::") and len(names) < 20:
            node, is_path = link.prev_sibling or link, link.type == "::"
            is_call = node.type == "token_tree" and text_of(node).startswith("(")
            node = (node.prev_sibling or node) if is_call else node
            if node.type not in ("identifier", *_RELATIVE) and text_of(node) != "$crate":
                return (UNKNOWN, *names)
            is_method = is_call and (dot := node.prev_sibling) and dot.type == "."
            if not (is_method and text_of(node) in _UNWRAPPING):
                names[:0] = [text_of(node), CALL] if is_call else [text_of(node)]
        if names[0] == "self" and not is_path:
            return (SELF, *names[1:])
        return self._path(names, last)

    def _matched_enum(self, pattern: Node) -> Chain:
        """A `match` without a catch-all arm rests on every variant of its enum."""
        variant = pattern
        while variant.type in ("match_pattern", "or_pattern", "reference_pattern"):
            variant = select(variant, 0) or variant.children[0]
        variant = variant.child_by_field_name("type") or variant
        arms = pattern.parent and pattern.parent.parent
        if not variant.type.startswith("scoped_") or not arms or not (last := select(arms, -1)):
            return (UNKNOWN,)
        catches_all = re.match(r"\s*[a-z_]\w*\s*=>", text_of(last))
        return (UNKNOWN,) if catches_all else self.chain(variant)[:-1] or (UNKNOWN,)

    def implied(self, node: Node) -> Chain:
        """Give the trait's method that a method of its `impl` rests on."""
        block = next(n for n in ancestors(node) if n.type == "impl_item")
        return (*self.chain(select(block, "trait")), text_of(node))

    def parameters(self, node: Node) -> Iterator[Parameter]:
        if node.type == "ordered_field_declaration_list":
            yield from (Parameter(None, field) for field in node.children_by_field_name("type"))
            return
        for child in node.named_children:
            if child.type == "parameter":
                yield Parameter(select(child, "pattern"), select(child, "type"))
            elif child.type == "self_parameter":
                yield Parameter(None, child)
            elif node.type == "closure_parameters" and not child.is_extra:
                yield Parameter(child)

    def imports(self, node: Node) -> Iterator[tuple[str, Chain, Node]]:
        if node.type == "mod_item":
            yield from items.declared_module(node)
            return
        if node.type == "extern_crate_declaration":
            crate, alias = select(node, "name") or node, select(node, "alias")
            yield text_of(alias or crate), (module(text_of(crate)),), node
            return
        for name, path, place in items.flatten(select(node, "argument")):
            target = self._path(path, node)
            first = target[0]
            if first[:1].islower() and not any(first in items.bound(n) for n in ancestors(node)):
                target = (module(first), *target[1:])  # a crate, or a file below this one
            if name != "_":
                yield STAR + "::".join(path) if name == "*" else name, target, place

    def type_spelling(self, node: Node) -> frozenset[str]:
        if node.type == "parameters":
            return frozenset({"()"})  # the query gives these for a function that returns nothing
        written = text_of(node)
        text = types.plain(f"impl {written}" if parent_type(node) == "trait_bounds" else written)
        if re.search(r"\bSelf\b", text):
            text = re.sub(r"\bSelf\b", self._path(["Self"], node)[-1], text)
        if not parent_type(node).startswith(("parameter", "trait_bounds")):
            return frozenset({text})
        return types.taken_by(text, is_static="'static" in written)

    def grants(self, definition: Node) -> frozenset[str]:
        """List who may use it, and the traits that it derives."""
        marks = (text_of(c) for c in definition.children if c.type == "visibility_modifier")
        levels = {"": 0, "pub(self)": 0, "pub(super)": 1, "pub": 3}.get(next(marks, ""), 2)
        return frozenset({*("super", "crate", "pub")[:levels], *items.derived(definition)})

    def is_required(self, field: Node, definition: Node) -> bool:
        """Whether literals need a field. Other modules cannot build a struct that hides one."""
        body = definition.child_by_field_name("body")
        if field.type != "field_declaration" or body is None:
            return False
        others = (f for f in body.named_children if f.type == field.type and f != field)
        return not _is_public(definition) or all(map(_is_public, others))

    def locate(self, specifier: str, origin: str, files: Files) -> ModuleFiles | None:
        if _is_foreign(specifier):
            return None
        return cargo.locate(specifier, origin, files) or cargo.from_root(specifier, origin, files)

    def submodule(self, parent: ModuleFiles, name: str, files: Files) -> ModuleFiles | None:
        return None if parent.folder is None else cargo.child(parent.folder, name, files)

    def module_named(self, name: str, origin: str, files: Files) -> ModuleFiles | None:
        """Find a crate by its name, which needs no import."""
        is_crate = name.isidentifier() and not _is_foreign(name)
        return cargo.locate(name, origin, files) if is_crate else None

    def neighbours(self, name: str, origin: str, files: Files) -> Iterable[str]:
        """Find the files that may define a macro, which needs no import."""
        paths = () if name[:1].isupper() or name in _STANDARD else files.changed(name)
        definition = re.compile(rf"macro_rules!\s*{re.escape(name)}\b")
        return (path for path in paths if definition.search(files.text(path)))

    def extenders(self, name: str, origin: str, files: Files) -> Iterator[str]:
        """Find the files with an `impl` for this type, and not for another of the same name."""
        block = re.compile(rf"\bimpl\b[^{{;]*\b{re.escape(name)}\b")
        for path in files.changed(name):
            if path != origin and path.endswith(".rs") and block.search(files.text(path)):
                own = files.outline(path).symbols.get(name)
                if own is None or own.kind is Kind.IMPORT:
                    yield path


def _segments(node: Node | None) -> list[str]:
    """Split a path into its names; none if it starts with a type that has arguments."""
    if node is None:
        return [""]
    if not node.type.startswith("scoped_"):
        return [] if node.child_count else [text_of(node)]
    before = _segments(select(node, "path"))
    return [*before, text_of(select(node, "name") or node)] if before else []


def _argument(generic: Node, among: frozenset[str]) -> Node | None:
    outer, arguments = select(generic, "type"), select(generic, "type_arguments")
    if outer is None or arguments is None or text_of(outer).rpartition(":")[2] not in among:
        return None
    return next((a for a in arguments.named_children if a.type != "lifetime"), None)


def _is_foreign(specifier: str) -> bool:
    return specifier == "std" or specifier[:1].isupper()


def _is_public(node: Node) -> bool:
    return node.children[0].type == "visibility_modifier"
