"""TOML. A key has the same name whether tables, dots or braces lead to it."""

import re
from collections.abc import Iterator
from functools import lru_cache

import tree_sitter_toml
from tree_sitter import Node

from memex_v1.code.languages.data.base import DataLanguage, labels_in, number, parts, unescaped
from memex_v1.code.nodes import select, text_of
from memex_v1.code.outline import UNKNOWN, Chain

_ELEMENT = "table_array_element"


class TomlLanguage(DataLanguage):
    grammar = staticmethod(tree_sitter_toml.language)
    pairs = frozenset({"pair"})
    maps = frozenset({"inline_table", "table", _ELEMENT})
    lists = frozenset({"array"})

    def split(self, pair: Node) -> tuple[Node | None, Node | None]:
        return select(pair, 0), select(pair, 1)

    def spelling(self, node: Node) -> str | None:
        return "={}" if node.type == "table" else super().spelling(node)

    def scalar(self, node: Node) -> str:
        text = text_of(node)
        if node.type == "dotted_key":
            return ".".join(map(self.word, parts(node)))
        if node.type not in ("string", "quoted_key"):
            return text if node.type == "bare_key" else number(text)
        text = text[3:-3].removeprefix("\n") if text[:3] in ('"""', "'''") else text[1:-1]
        is_literal = text_of(node).startswith("'")
        return '"' + (text if is_literal else unescaped(re.sub(r"\\\s*\n\s*", "", text)))

    def chain(self, node: Node | None) -> Chain:
        """Return the keys before the last dot, or before the label of a `[[table]]`."""
        if node is None:
            return (UNKNOWN,)
        path, table = self.word(node), node
        while (parent := table.parent) and table.type not in (*self.maps, *self.pairs):
            table = parent
        if parent is None or table.type in self.pairs:
            return (path,)
        header, element = _elements(self, parent).get(table.id, ("", ""))
        return (element + path.removeprefix(header),)

    def titles(self, holder: Node) -> Iterator[tuple[Node, str, str]]:
        for item, _, title in super().titles(holder):
            yield item, self.word(select(item, 0)) if item.type == _ELEMENT else item.type, title


@lru_cache(maxsize=4)  # each table of a file asks
def _elements(toml: TomlLanguage, document: Node) -> dict[int, tuple[str, str]]:
    """Map each table to the header and name of its element: `[fruit.skin]` is in `[[fruit]]`."""
    found: dict[int, tuple[str, str]] = {}
    around: list[tuple[str, str]] = []
    for table in (child for child in parts(document) if child.type in ("table", _ELEMENT)):
        own = toml.word(select(table, 0))
        while around and not own.startswith(f"{around[-1][0]}."):
            around.pop()
        header, element = found[table.id] = around[-1] if around else ("", "")
        if table.type == _ELEMENT:
            label = labels_in(toml, document)[table.id]
            around.append((own, f"{element}{own.removeprefix(header)}.{label}"))
    return found
