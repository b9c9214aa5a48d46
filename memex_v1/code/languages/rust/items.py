"""Read what Rust's items declare: `use` trees, modules, attributes, and format strings."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from tree_sitter import Node

from memex_v1.code.nodes import Selector, ancestors, select, text_of
from memex_v1.code.outline import Chain, module

_PATHS: dict[str, Selector] = {
    "use_wildcard": 0,
    "use_as_clause": "path",
    "scoped_use_list": "path",
}
_DERIVE = re.compile(r"#\[\s*derive\s*\((.*)\)\s*\]", re.DOTALL)
_PLACEHOLDER = re.compile(r"\{\{|\{([^\W\d]\w*)?(?::([^{}]*))?\}")


def flatten(tree: Node | None, prefix: Sequence[str] = ()) -> Iterator[tuple[str, list[str], Node]]:
    """Yield each name that a `use` tree binds, with its whole path."""
    if tree is None or tree.is_extra:
        return
    if tree.type == "use_list":
        for item in tree.named_children:
            yield from flatten(item, prefix)
        return
    start = select(tree, _PATHS[tree.type]) if tree.type in _PATHS else tree
    path = [*prefix, *("".join(text_of(start).split()).split("::") if start else ())]
    path = path[:-1] if len(path) > 1 and path[-1] == "self" else path
    if tree.type == "scoped_use_list":
        yield from flatten(select(tree, "list"), path)
    elif any(path):
        name = text_of(alias) if (alias := select(tree, "alias")) else path[-1]
        yield "*" if tree.type == "use_wildcard" else name.removeprefix("r#"), path, tree


def declared_module(node: Node) -> Iterator[tuple[str, Chain, Node]]:
    """Bind `mod name;`, unless a function has that name: `submodule` still finds the file."""
    name, around = text_of(select(node, "name") or node), node.parent or node
    if re.search(rf"\b(?:fn\s+|{name}::(?:\{{[^}}]*\b)?){name}\b(?!::)", text_of(around)):
        return
    marks = " ".join(map(text_of, attributes(node)))
    path = re.search(r'#\[path\s*=\s*"([^"]+\.rs)"', marks)
    below = "/".join([*inline_modules(node), name.removeprefix("r#")])
    yield name.removeprefix("r#"), (module(path[1] if path else f"./{below}"),), node


@lru_cache(maxsize=8)  # each `use` of a block asks
def bound(block: Node) -> frozenset[str]:
    """Name a block's inline modules and imports, but not `parse` for `parse::parse`."""
    names = set()
    for item in block.named_children:
        if item.type == "use_declaration":
            uses = flatten(select(item, "argument"))
            names |= {name for name, path, _ in uses if name != path[0]}
        elif item.type == "mod_item" and select(item, "body"):
            names.add(text_of(select(item, "name") or item))
        elif item.type == "extern_crate_declaration":
            names.add(text_of(select(item, "alias") or item))
    return frozenset(names)


def attributes(item: Node) -> Iterator[Node]:
    node = item.prev_named_sibling
    while node and (node.is_extra or node.type == "attribute_item"):
        if not node.is_extra:
            yield node
        node = node.prev_named_sibling


def derived(item: Node) -> Iterator[str]:
    for attribute in attributes(item):
        if match := _DERIVE.match(text_of(attribute)):
            yield from re.findall(r"\b\w+\b(?!::)", re.sub(r"//.*", "", match[1]))


def deriving(trait: Node) -> Node | None:
    """Find the name of the type below the attribute that derives `trait`."""
    item = next((node for node in ancestors(trait) if node.type == "attribute_item"), None)
    while item and (item.is_extra or item.type == "attribute_item"):
        item = item.next_named_sibling
    return select(item, "name") if item else None


def captured(text: Node) -> list[str]:
    """List the names that a macro's format string takes from around it: `"{MAX:>WIDTH$}"`."""
    found = _PLACEHOLDER.findall(text_of(text))
    arguments = text.parent.parent if found and text.parent else None
    if arguments is None or arguments.type != "token_tree":
        return []
    given = re.findall(r",\s*(\w+)\s*=(?!=)", text_of(arguments))
    names = (n for value, spec in found for n in (value, *re.findall(r"([^\W\d]\w*)\$", spec)))
    return [name for name in names if name and name not in given]


def inline_modules(node: Node) -> list[str]:
    """Name the inline modules around a node, the outermost first."""
    names = (select(around, "name") for around in ancestors(node) if around.type == "mod_item")
    return [text_of(name) for name in names if name][::-1]
