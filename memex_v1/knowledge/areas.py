"""What a caller means by a module, a scope or a symbol's name."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from memex_v1.code import quoting
from memex_v1.errors import MemexError
from memex_v1.knowledge.facts.model import Fact
from memex_v1.knowledge.graph.rows import PACKAGE, Node, Place
from memex_v1.knowledge.graph.sketch import is_indexed
from memex_v1.knowledge.outlook import Outlook, around
from memex_v1.knowledge.store import Wanted

_TEST = re.compile(
    r"(?:^|/)(?:tests?|__tests__|specs?|testdata|testing)/|(?:^|/)test_|[._-](?:test|spec)s?\.|Tests?\."
)
_INDEX = re.compile(r"(?:/(?:__init__|index|mod))?\.\w+$")
_DEEPEST = 50  # folders


class Area(NamedTuple):
    """A part of the project; all of it if there is no title."""

    title: str = ""
    prefix: str | None = None  # a file, or a folder with its slash
    paths: Collection[str] | None = None  # those of a cluster

    def has(self, path: str) -> bool:
        if self.prefix is None:
            return path in self.paths if self.paths is not None else not self.title
        return path.startswith(self.prefix) if self.prefix.endswith("/") else path == self.prefix

    def facts(self, outlook: Outlook, wanted: Wanted) -> list[Fact]:
        """With those about the folders around it, and those whose author gave it as their topic."""
        if not self.title:
            return outlook.of_each_kind(wanted)
        starts = {path[: path.rfind("/") + 1] for path in self.paths or ()} or {self.prefix or ""}
        paths = {*(self.paths or ()), *(p.path for start in starts for p in around(Place(start)))}
        wishes = [replace(wanted, topic=self.title), replace(wanted, paths=paths)]
        if self.prefix and self.prefix.endswith("/"):
            wishes.append(replace(wanted, under=self.prefix))
        return list(
            {fact.id: fact for wish in wishes for fact in outlook.of_each_kind(wish)}.values()
        )


@lru_cache(maxsize=50_000)
def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def area_named(outlook: Outlook, text: str | None) -> Area:
    """A whole path comes first, then a cluster's name or id, and then the end of a path."""
    text = (text or "").strip()
    if not text or relative(outlook, text) == ".":
        return Area()
    from memex_v1.knowledge.clusters.layout import layout_of  # which no hook should wait for

    if path := _whole_path(outlook, text):
        return Area(text, path)
    if cluster := layout_of(outlook).named(text):
        return Area(cluster.name, paths=frozenset(cluster.paths))
    return Area(text, path_named(outlook, text) or _unpublished(outlook, text))


def _unpublished(outlook: Outlook, text: str) -> str | None:
    """With no checkout, a file or folder may be known only from the facts about it."""
    if outlook.code.checkout:
        return None
    path = relative(outlook, text)
    wishes = {path: Wanted(paths=[path]), f"{path}/": Wanted(under=f"{path}/")}
    return next((at for at in wishes if outlook.store.count(outlook.project, wishes[at])), None)


def relative(outlook: Outlook, text: str) -> str:
    """As a path from the root, however it was written. It starts with `..` if it leads out."""
    path, checkout = text.strip().replace("\\", "/").replace("\0", ""), outlook.code.checkout
    if os.path.isabs(path) and checkout:
        path = os.path.relpath(os.path.realpath(path), checkout.root).replace(os.sep, "/")
    elif not checkout and (path.startswith("/") or path[1:3] == ":/"):  # on the caller's machine
        names = path.rstrip("/").split("/")[-_DEEPEST:]
        endings = ("/".join(names[start:]) for start in range(len(names)))
        path = next((each for each in endings if _as_known(outlook, each)), f"../{path}")
    return posixpath.normpath(path)


def path_to_anchor(outlook: Outlook, text: str) -> str | None:
    """With no checkout, a source file that the graph lacks may just not be published yet."""
    if (path := path_named(outlook, text)) or outlook.code.checkout:
        return path
    path = relative(outlook, text)
    return path if is_indexed(path) and not _leads_out(path) else None


def path_named(outlook: Outlook, text: str) -> str | None:
    """A file, or a folder with its slash: by its path, its dotted name or the end of either."""
    path = relative(outlook, text)
    if (whole := _whole_path(outlook, text)) or _leads_out(path):
        return whole
    endings = {f"/{path}", "/" + re.sub(r"\.|::", "/", path)}
    leaves = {ending.rpartition("/")[2] for ending in endings}
    found = set()
    for module in (p for p in outlook.graph.modules if any(leaf in p for leaf in leaves)):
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


def symbols_named(outlook: Outlook, text: str, within: str | None = None) -> list[Node]:
    """For `total`, `Cart.total()`, `shop.cart.Cart.total` or `cart.py::total`; likeliest first."""
    bare = re.sub(r"\(\*?(\w+)\)(?=\.)", r"\1", text.strip().strip("`"))  # Go's `(*DB).Update`
    name = re.sub(r"::|#|->|:", ".", bare.partition("(")[0]).strip(". ")
    leaf, area = name.rpartition(".")[2], Area(within or "", within)
    nodes = (
        [n for n in outlook.graph.nodes("leaf", leaf) if n.name and area.has(n.path)]
        if leaf
        else []
    )
    (package, _, rest), root = name.partition("."), outlook.code.name
    tests: tuple[Callable[[Node], bool], ...] = (
        lambda node: node.name == name,
        lambda node: any(full.endswith(f".{name.replace('/', '.')}") for full in _full_names(node)),
        lambda node: f".{node.name}".lower().endswith(f".{name}".lower()),
        # A package that re-exports it, as in `click.echo`.
        lambda node: node.name == rest and package in (root, *node.path.split("/")),
    )
    found = next(filter(None, ([node for node in nodes if test(node)] for test in tests)), [])
    return sorted(
        found, key=lambda n: (is_test(n.path), n.kind in ("field", "key", PACKAGE), n.path)
    )


def likeliest(nodes: list[Node]) -> list[Node]:
    """Without the namesakes in tests, and without fields, where there are others."""
    paths = _without_tests(node.path for node in nodes)
    nodes = [node for node in nodes if node.path in paths]
    return [node for node in nodes if node.kind in ("function", "class")] or nodes


def _whole_path(outlook: Outlook, text: str) -> str | None:
    path = relative(outlook, text)
    return None if _leads_out(path) else _as_known(outlook, path)


def _as_known(outlook: Outlook, path: str) -> str | None:
    if outlook.holds(path):
        return path
    return f"{path}/" if outlook.code.has_folder(outlook.view, path) else None


def _leads_out(path: str) -> bool:
    return path.startswith("../") or path in (".", "..")


def _full_names(node: Node) -> list[str]:
    return [
        f".{path}.{node.name}".replace("/", ".") for path in (_INDEX.sub("", node.path), node.path)
    ]


def _without_tests(paths: Iterable[str]) -> set[str]:
    paths = set(paths)
    return {path for path in paths if not is_test(path)} or paths
