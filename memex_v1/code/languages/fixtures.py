"""Read what pytest's fixtures are called, and which of them a function asks for.

A fixture is known by a symbol of its own, `fixture <name>`, that leads to its function as an export
does. So to give it another `name=`, or to take its decorator away, is a removal.
"""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from memex_v1.code.language import Files
from memex_v1.code.nodes import ancestors, code_children, parent_type, select, text_of
from memex_v1.code.outline import FIXTURE, SELF, STAR, Chain, module
from memex_v1.util.paths import folders_above

_FIXTURE = re.compile(r"@\s*(?:\w+\.)*(?:yield_)?fixture\b")
_COLLECTED = re.compile(r"(?:^|/)(?:conftest|test_[^/]*|[^/]*_test)\.py$")
_AMONG_TESTS = re.compile(r"(?<![a-z])(?:conf|unit)?test|Test")
_WORD = re.compile(r"[^\W\d]\w*")
_PLUGIN = re.compile(r"""["']([^\W\d][\w.]*)["']""")


def declared(node: Node) -> Iterator[tuple[str, Chain, Node]]:
    """List the fixture that a decorated function is, or the modules in `pytest_plugins`."""
    function = select(node, "definition")
    if function is None:
        for plugin in _PLUGIN.findall(re.sub("#.*", "", text_of(node))):
            yield STAR + module(plugin), (module(plugin),), node
        return
    name = text_of(select(function, "name") or function)
    for decorator in filter(_is_fixture, _decorators(function)):
        given = _arguments(decorator).get("name")
        alias = "".join(_words(given)) if given and given.type == "string" else name
        yield FIXTURE + alias, (SELF, name) if _class_of(function) else (name,), decorator


def requested(parameters: Node) -> Iterator[tuple[str, Node]]:
    """List the fixtures that a test or a fixture takes, each with the node that names it."""
    function = parameters.parent
    name = function and function.child_by_field_name("name")
    if function is None or name is None:
        return
    is_test = text_of(name).startswith("test")
    if not is_test and not any(map(_is_fixture, _decorators(function))):
        return
    names = [
        first
        for child in code_children(parameters)
        if (first := select(child, 0) if child.type == "typed_parameter" else child)
        and first.type == "identifier"
        and text_of(first) not in ("self", "cls")
    ]
    given: set[str] = set()
    for decorator in [*_decorators(function), *(_outer_marks(function) if is_test else ())]:
        arguments, callee = _arguments(decorator), text_of(decorator).partition("(")[0]
        if callee.endswith("usefixtures"):
            is_own = decorator.parent == function.parent
            for argument in arguments.values():
                yield from ((word, argument if is_own else name) for word in _words(argument))
        elif callee.endswith("parametrize"):
            given |= _parametrized(arguments)
        elif callee.endswith("given"):  # Hypothesis
            given.update(key for key in arguments if isinstance(key, str))
        elif callee.endswith(("patch", "patch.object")):
            place_of_new = 2 if callee.endswith("object") else 1
            names = names if arguments.keys() & {place_of_new, "new"} else names[1:]
    yield from ((text_of(node), node) for node in names if text_of(node) not in given)


def is_collected(path: str) -> bool:
    """Whether pytest reads a file by its name alone."""
    return bool(_COLLECTED.search(path))


def takes_fixtures(path: str, files: Files) -> bool:
    """Whether a file is named or placed as tests are, or has fixtures of its own."""
    return bool(_AMONG_TESTS.search(path) or _FIXTURE.search(files.text(path)))


def files_for(origin: str, files: Files) -> Iterator[str]:
    """Yield the files whose fixtures a file's tests can take, the nearest first."""
    yield origin
    if takes_fixtures(origin, files):
        paths = (posixpath.join(folder, "conftest.py") for folder in folders_above(origin))
        yield from (path for path in paths if path != origin and files.exists(path))


def _outer_marks(test: Node) -> Iterator[Node]:
    """Yield the decorators of a test's class, and the `pytestmark` that opens it or the module."""
    if owner := _class_of(test):
        yield from _decorators(owner)
    for body in (each for each in ancestors(test) if each.type in ("module", "block")):
        node: Node | None = body.child(0)
        while node and not node.type.endswith("_definition"):
            assignment = select(node, 0) if node.type == "expression_statement" else None
            value = select(assignment, "right") if assignment else None
            if value and text_of(node).startswith("pytestmark"):
                yield from [value] if value.type == "call" else code_children(value)
            node = node.next_sibling


def _parametrized(arguments: dict[int | str, Node]) -> set[str]:
    """Return the arguments that `parametrize` gives to the test itself, and not to a fixture."""
    names, indirect = arguments.get(0) or arguments.get("argnames"), arguments.get("indirect")
    if names is None or (indirect and indirect.type == "true"):
        return set()
    return set(_words(names)) - set(_words(indirect) if indirect else ())


def _is_fixture(decorator: Node) -> bool:
    return bool(_FIXTURE.match(text_of(decorator)))


def _decorators(definition: Node) -> list[Node]:
    parent = definition.parent
    children = parent.children if parent and parent.type == "decorated_definition" else []
    return [child for child in children if child.type == "decorator"]


def _class_of(function: Node) -> Node | None:
    whole = function.parent if parent_type(function) == "decorated_definition" else function
    block = whole and whole.parent
    return block.parent if block and parent_type(block) == "class_definition" else None


def _arguments(decorator: Node) -> dict[int | str, Node]:
    """Return the arguments of a decorator or a mark, by position or keyword."""
    call = select(decorator, 0) if decorator.type == "decorator" else decorator
    listed = select(call or decorator, "arguments")
    found: dict[int | str, Node] = {}
    for index, node in enumerate(code_children(listed) if listed else ()):
        key = select(node, "name") if node.type == "keyword_argument" else None
        found[text_of(key) if key else index] = (select(node, "value") if key else None) or node
    return found


def _words(node: Node) -> list[str]:
    return _WORD.findall(text_of(node))
