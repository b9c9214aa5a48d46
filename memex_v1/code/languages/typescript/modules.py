"""Read the names that `import`, `export`, `require` and `module.exports` bind.

Every export is a symbol of its own, named `export <name>`, that leads to what it exports. So a
definition keeps its symbol whichever way it is exported, and to stop exporting it is a removal.
"""

from collections.abc import Iterator

from tree_sitter import Node

from memex_v1.code.nodes import select, text_of
from memex_v1.code.outline import STAR, UNKNOWN, WHOLE, Chain, module

EXPORT = "export "

Binding = tuple[str, Chain, Node]


def bindings(node: Node) -> Iterator[Binding]:
    match node.type:
        case "import_statement":
            yield from _imported(node)
        case "import_alias":
            alias, target = select(node, 0), select(node, 1)
            if alias and target:
                yield text_of(alias), path_of(target), node
        case "export_statement":
            yield from _exported(node)
        case "variable_declarator":
            yield from _required(select(node, "name"), path_of(select(node, "value")))
        case "expression_statement":
            yield from _assigned(select(node, 0))


def path_of(node: Node | None) -> Chain:
    """Return the chain of `a.b` or `require("a").b`; none for what does more than name a thing."""
    if node is None:
        return ()
    match node.type:
        case "identifier" | "shorthand_property_identifier":
            return (text_of(node),)
        case "member_expression" | "nested_identifier":
            start, member = path_of(select(node, "object")), select(node, "property")
            return (*start, text_of(member)) if start and member else ()
        case "await_expression" | "parenthesized_expression":
            return path_of(select(node, 0))
        case "call_expression":
            function, arguments = select(node, "function"), select(node, "arguments")
            source = select(arguments, 0) if arguments else None
            if function and source and source.type == "string":
                loads = {"require": _member(source, WHOLE), "import": _member(source)}
                return loads.get(text_of(function), ())
    return ()


def exported_as(target: Node | None) -> str:
    """Return the name that an assignment to `target` exports, or "" if it is no export."""
    match path_of(target):
        case ("module", "exports"):
            return WHOLE
        case ("module", "exports", name) | ("exports", name):
            return name
    return ""


def names_in(pattern: Node) -> Iterator[Node]:
    if pattern.type in ("identifier", "shorthand_property_identifier_pattern"):
        yield pattern
    elif inner := select(pattern, "value") or select(pattern, "left"):
        yield from names_in(inner)
    else:
        yield from (name for child in pattern.named_children for name in names_in(child))


def word_of(name: Node) -> str:
    return text_of(name).strip("\"'")


def _member(source: Node, *names: str) -> Chain:
    specifier = word_of(source)
    if specifier.endswith(".json"):
        return (UNKNOWN,)  # the keys of data files are found by name
    return (module(specifier), *names)


def _specifiers(clause: Node) -> Iterator[tuple[str, str, Node]]:
    for item in clause.named_children:
        if name := select(item, "name"):
            yield word_of(name), word_of(select(item, "alias") or name), item


def _imported(statement: Node) -> Iterator[Binding]:
    source, clause = select(statement, "source"), select(statement, 0)
    if clause and (required := select(clause, "source")):
        yield text_of(select(clause, 0) or clause), _member(required, WHOLE), clause
    if source is None or clause is None or clause.type != "import_clause":
        return
    for part in clause.named_children:
        if part.type == "identifier":
            yield text_of(part), _member(source, "default"), part
        elif part.type == "namespace_import":
            yield text_of(select(part, 0) or part), _member(source), part
        for name, alias, item in _specifiers(part):
            yield alias, _member(source, name), item


def _exported(statement: Node) -> Iterator[Binding]:
    source, first = select(statement, "source"), select(statement, 0)
    words = {child.type: child for child in statement.children}
    if clause := words.get("export_clause"):
        for name, alias, item in _specifiers(clause):
            yield EXPORT + alias, _member(source, name) if source else (name,), item
    elif source and (space := words.get("namespace_export")):
        yield EXPORT + word_of(select(space, 0) or space), _member(source), space
    elif source:
        yield STAR + word_of(source), _member(source), statement
    elif declaration := select(statement, "declaration"):
        for node in _declared(declaration):
            name = word_of(node)
            yield EXPORT + ("default" if "default" in words else name), (name,), node
    elif default := words.get("default"):
        yield f"{EXPORT}default", path_of(select(statement, "value")) or ("default",), default
    elif "=" in words and (target := path_of(first)):
        yield from _whole(target, statement)


def _declared(declaration: Node) -> Iterator[Node]:
    if name := select(declaration, "name"):
        yield from names_in(name) if name.type.endswith("pattern") else [name]
    elif declaration.type.endswith("_declaration"):
        yield from (name for child in declaration.named_children for name in _declared(child))


def _required(pattern: Node | None, target: Chain) -> Iterator[Binding]:
    if pattern and pattern.type == "identifier":
        yield text_of(pattern), target, pattern
    elif pattern and pattern.type == "object_pattern":
        for part in pattern.named_children:
            for name in names_in(part):
                key = word_of(select(part, "key") or name)
                yield text_of(name), (*target, key), part


def _assigned(assignment: Node | None) -> Iterator[Binding]:
    if assignment is None or assignment.type != "assignment_expression":
        return
    left, value = select(assignment, "left"), select(assignment, "right")
    yield from _assigned(value)  # `exports = module.exports = app`
    while value and value.type == "assignment_expression":
        value = select(value, "right")
    name = exported_as(left)
    if not (name and left and value):
        return
    if name != WHOLE:
        yield EXPORT + name, path_of(value) or (name,), left
    elif value.type == "object":
        yield from _listed(value)
    else:
        own_name = select(value, "name") if value.type == "class" else None
        yield from _whole(path_of(value) or (text_of(own_name) if own_name else "exports",), left)


def _listed(exports: Node) -> Iterator[Binding]:
    for item in exports.named_children:
        key = select(item, "key") or select(item, "name") or item
        if item.type == "spread_element":
            if target := path_of(select(item, 0)):
                yield STAR + ".".join(target), target, item
        elif not item.is_extra:
            yield EXPORT + word_of(key), path_of(select(item, "value")) or (word_of(key),), key


def _whole(target: Chain, place: Node) -> Iterator[Binding]:
    yield EXPORT + WHOLE, target, place
    yield f"{EXPORT}default", target, place
    yield STAR + WHOLE, target, place
