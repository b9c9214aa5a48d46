"""Resolve what a caller typed to a file, a folder, a symbol or a fact."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from memex_v1.code import quoting
from memex_v1.knowledge.model.fact import Fact
from memex_v1.knowledge.model.paths import is_indexed, is_test
from memex_v1.knowledge.model.rows import PACKAGE, Node, Place, enclosing
from memex_v1.knowledge.query.view import ProjectView, distinct
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.util.errors import MemexError
from memex_v1.util.paths import imported_name

_INDEX = re.compile(r"(?:/(?:__init__|index|mod))?\.\w+$")
_DEEPEST = 50  # folders


class Scope(NamedTuple):
    """A part of the project; all of it if there is no title."""

    title: str = ""
    prefix: str | None = None  # a file, or a folder with its slash
    paths: Collection[str] | None = None  # those of a cluster

    def has(self, path: str) -> bool:
        if self.prefix is None:
            return not self.title if self.paths is None else path in self.paths
        return path.startswith(self.prefix) if self.prefix.endswith("/") else path == self.prefix

    def facts(self, view: ProjectView, where: FactFilter) -> list[Fact]:
        """Return the facts about the scope or a folder around it, or with its title as topic."""
        if not self.title:
            return view.of_each_kind(where)
        starts = {path[: path.rfind("/") + 1] for path in self.paths or ()} or {self.prefix or ""}
        paths = {outer.path for start in starts for outer in enclosing(Place(start))}
        paths.update(self.paths or ())
        filters = [replace(where, topic=self.title), replace(where, paths=paths)]
        if self.prefix and self.prefix.endswith("/"):
            filters.append(replace(where, under=self.prefix))
        return distinct(fact for each in filters for fact in view.of_each_kind(each))


def fact_named(view: ProjectView, id: str) -> Fact:
    """Find a fact by its id, even if it has ended or its comment has just been removed."""
    id = id.strip(" []`").lower()
    if fact := view.fact(id):
        return fact
    for fact in view.store.facts(view.project, FactFilter(ids=[id], ended=True)):
        if not (fact.origin.is_file and view.is_hidden(fact.source)):
            return fact
    hint = "" if re.match(r"[a-z]-|[0-9a-f]+$", id) else " Calls and imports follow the code alone."
    raise MemexError(
        f"This project has no fact {quoting.name(id)}. Give an id that an answer showed "
        f"in brackets, whole, such as n-3f2a1c9b0e.{hint}"
    )


def places_named(view: ProjectView, names: Sequence[str]) -> list[Place]:
    """Resolve those of the names that can mean only one file or symbol."""
    places = []
    for name in names:
        if view.holds(path := relative(view, name)):
            places.append(Place(path))
        elif len(nodes := likeliest(symbols_named(view, name))) == 1:
            places += [n.place for n in nodes if n.leaf in name and n.kind != PACKAGE]
    return list(dict.fromkeys(places))


def path_of(view: ProjectView, module: str) -> str | None:
    """Like `path_to_anchor`, but None for an ambiguous name, which then counts as a label."""
    with suppress(MemexError):
        return path_to_anchor(view, module) if module else None
    return None


def relative(view: ProjectView, text: str) -> str:
    """Normalize a path to one from the root. It starts with `..` if it leads out."""
    path, checkout = text.strip().replace("\\", "/").replace("\0", ""), view.code.checkout
    if os.path.isabs(path) and checkout:
        path = os.path.relpath(os.path.realpath(path), checkout.root).replace(os.sep, "/")
    elif not checkout and (path.startswith("/") or path[1:3] == ":/"):  # on the caller's machine
        names = path.rstrip("/").split("/")[-_DEEPEST:]
        endings = ("/".join(names[start:]) for start in range(len(names)))
        path = next((each for each in endings if _file_or_folder(view, each)), f"../{path}")
    return posixpath.normpath(path)


def path_to_anchor(view: ProjectView, text: str) -> str | None:
    """Like `path_named`, but with no checkout also accept a file that may not be published yet."""
    if (path := path_named(view, text)) or view.code.checkout:
        return path
    path = relative(view, text)
    return path if is_indexed(path) and not _leads_out(path) else None


def path_named(view: ProjectView, text: str) -> str | None:
    """Find a file, or a folder with its slash, by its path, its dotted name or the end of one."""
    path = relative(view, text)
    if (whole := whole_path(view, text)) or _leads_out(path):
        return whole
    endings = {f"/{path}", "/" + re.sub(r"\.|::", "/", path)}
    leaves = {ending.rpartition("/")[2] for ending in endings}
    found = set()
    for module in (p for p in view.graph.modules if any(leaf in p for leaf in leaves)):
        rooted = f"/{module}"
        for ending in endings:
            if (at := rooted.find(f"{ending}/")) >= 0:
                found.add(rooted[1 : at + len(ending) + 1])
            elif rooted.endswith(ending) or _INDEX.sub("", rooted).endswith(ending):
                found.add(module)
    likely = sorted(_without_tests(found))
    if len(likely) > 1:
        choices = quoting.listed(likely, 8, quoting.name)
        raise MemexError(f"{quoting.name(text)} could mean {choices}. Give the whole path.")
    return likely[0] if likely else None


def symbols_named(view: ProjectView, text: str, within: str | None = None) -> list[Node]:
    """Find `total`, `Cart.total()`, `shop.cart.Cart.total` or `cart.py::total`, likeliest first."""
    bare = re.sub(r"\(\*?(\w+)\)(?=\.)", r"\1", text.strip().strip("`"))  # Go's `(*DB).Update`
    name = re.sub(r"::|#|->|:", ".", bare.partition("(")[0]).strip(". ")
    if not (leaf := name.rpartition(".")[2]):
        return []
    scope = Scope(within or "", within)
    nodes = [n for n in view.graph.nodes("leaf", leaf) if n.name and scope.has(n.path)]
    nodes.sort(key=lambda n: (is_test(n.path), n.kind in ("field", "key", PACKAGE), n.path))
    (package, _, rest), root = name.partition("."), view.code.name
    tests: tuple[Callable[[Node], bool], ...] = (
        lambda node: node.name == name,
        lambda node: any(full.endswith(f".{name.replace('/', '.')}") for full in _full_names(node)),
        lambda node: f".{node.name}".lower().endswith(f".{name}".lower()),
        # A package that re-exports it, as in `click.echo`.
        lambda node: node.name == rest and package in (root, *node.path.split("/")),
    )
    for test in tests:
        if found := list(filter(test, nodes)):
            return found
    # A default export without a name, as a component's, goes by the name of its file.
    defaults = (n for n in view.graph.nodes("leaf", "default") if n.name == "default")
    return [n for n in defaults if scope.has(n.path) and _component_name(n.path) == name]


def _component_name(path: str) -> str:
    """Return `PriceTag` for `PriceTag.vue` and for `price-tag.vue`."""
    words = imported_name(path).split("-")
    return "".join(word[:1].upper() + word[1:] for word in words)


def likeliest(nodes: list[Node]) -> list[Node]:
    """Drop the namesakes in tests, and then fields and variables, as long as others remain."""
    paths = _without_tests(node.path for node in nodes)
    nodes = [node for node in nodes if node.path in paths]
    return [node for node in nodes if node.kind in ("function", "class")] or nodes


def whole_path(view: ProjectView, text: str) -> str | None:
    path = relative(view, text)
    return None if _leads_out(path) else _file_or_folder(view, path)


def _file_or_folder(view: ProjectView, path: str) -> str | None:
    if view.holds(path):
        return path
    return f"{path}/" if view.code.has_folder(view.repo_view, path) else None


def _leads_out(path: str) -> bool:
    return path.startswith("../") or path in (".", "..")


def _full_names(node: Node) -> list[str]:
    paths = _INDEX.sub("", node.path), node.path
    return [f".{path}.{node.name}".replace("/", ".") for path in paths]


def _without_tests(paths: Iterable[str]) -> set[str]:
    paths = set(paths)
    return {path for path in paths if not is_test(path)} or paths
