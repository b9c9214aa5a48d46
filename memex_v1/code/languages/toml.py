"""TOML. A key has the same name whether tables, dots or braces lead to it."""

import re
from collections.abc import Iterator

import tree_sitter_toml
from tree_sitter import Node

from memex_v1.code.language import select, text_of
from memex_v1.code.languages.data import Data, number, parts, unescaped
from memex_v1.code.outline import UNKNOWN, Chain

_ELEMENT = "table_array_element"


class Toml(Data):
    name = "toml"
    pairs = frozenset({"pair"})
    maps = frozenset({"inline_table", "table", _ELEMENT})
    lists = frozenset({"array"})

    def grammar(self) -> object:
        return tree_sitter_toml.language()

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
        """The keys before the last dot, or before the label of a `[[table]]`."""
        if node is None:
            return (UNKNOWN,)
        path, table = self.word(node), node
        while table.parent and table.type not in (*self.maps, *self.pairs):
            table = table.parent
        return (path if table.type in self.pairs else self._placed(path, table),)

    def _placed(self, path: str, table: Node) -> str:
        """`[fruit.skin]` belongs to the `[[fruit]]` above it."""
        own, above = self.word(select(table, 0)), table.prev_named_sibling
        while above and table.parent and "." in own:
            header = self.word(select(above, 0)) if above.type in self.maps else own
            if header.partition(".")[0] != own.partition(".")[0]:
                break
            if above.type == _ELEMENT and own.startswith(f"{header}."):
                label = self.labels(table.parent)[above.id]
                return f"{self._placed(header, above)}.{label}{path[len(header) :]}"
            above = above.prev_named_sibling
        return path

    def titles(self, holder: Node) -> Iterator[tuple[Node, str, str]]:
        for item, _, title in super().titles(holder):
            yield item, self.word(select(item, 0)) if item.type == _ELEMENT else item.type, title


LANGUAGE = Toml()
