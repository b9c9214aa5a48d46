"""What JSON, YAML and TOML share: nested keys, and lists whose maps are told apart by a label.

A key's shape is its value without the keys inside it, which are symbols of their own. A map in a
list is a symbol too: `steps.[build]` if it has a name, and `steps.[0]` if it is the first without.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from typing import ClassVar

from tree_sitter import Node

from memex_v1.code.language import Language
from memex_v1.util.digests import digest

_NAMING_KEYS = ("id", "name", "key", "repo", "path", "uses")
_LABEL_LENGTH = 60
_MANY_ESCAPES = "\\" * 64  # each list around a list doubles those in its spelling
_ESCAPE = re.compile(r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|.)", re.DOTALL)
_ESCAPED = dict(zip("bfnrt0e", "\b\f\n\r\t\0\x1b", strict=True))


class DataLanguage(Language):
    by_name = False
    parsed_bytes = 200_000  # a larger file is records that a program wrote, and not settings
    pairs: ClassVar[frozenset[str]]
    maps: ClassVar[frozenset[str]]
    lists: ClassVar[frozenset[str]]

    def scalar(self, node: Node) -> str:
        """Spell a value the same however it is quoted. A string's spelling starts with a quote."""
        raise NotImplementedError

    def content(self, node: Node) -> Node:
        """Return a value without the nodes that only wrap it."""
        return node

    def split(self, pair: Node) -> tuple[Node | None, Node | None]:
        return pair.child_by_field_name("key"), pair.child_by_field_name("value")

    def word(self, node: Node | None) -> str:
        return self.scalar(self.content(node)).removeprefix('"') if node else ""

    def chain_word(self, member: Node) -> str:
        if self.content(member).type in self.maps and member.parent:
            return labels_in(self, member.parent).get(member.id, "[]")
        return self.word(member) or '""'

    def spelling(self, node: Node) -> str | None:
        if node.type in self.pairs:
            return f"={self.value(self.split(node)[1])}"
        return self.value(node) if node.parent else None

    def value(self, node: Node | None) -> str:
        if node is None:
            return "null"
        node = self.content(node)
        if node.type in self.maps:
            return "{}"
        if node.type in self.lists:
            # A run of maps counts as one: each is compared under its own label.
            values = list(map(self.value, parts(node)))
            kept = (v for i, v in enumerate(values) if v != "{}" or values[i - 1 : i] != [v])
            spelled = ascii(list(kept))
            return digest(spelled) if _MANY_ESCAPES in spelled else spelled
        return self.scalar(node)

    def entries(self, holder: Node) -> dict[str, Node]:
        pairs = (self.split(n) for n in parts(self.content(holder)) if n.type in self.pairs)
        return {self.word(key): self.content(value) for key, value in pairs if value}

    def title(self, item: Node) -> str:
        """Return the name that a map gives itself, if any."""
        entries = self.entries(item)
        names = (entries[key] for key in _NAMING_KEYS if key in entries)
        name = next((n for n in names if n.type not in self.maps | self.lists), None)
        return " ".join(self.word(name).split())[:_LABEL_LENGTH]

    def titles(self, holder: Node) -> Iterator[tuple[Node, str, str]]:
        """Yield each map in `holder`, with the list that it is counted in and its title."""
        maps = (item for item in parts(holder) if self.content(item).type in self.maps)
        return ((item, "", self.title(item)) for item in maps)


@lru_cache(maxsize=16)  # each map of a list asks, and the answer costs the whole list
def labels_in(language: DataLanguage, holder: Node) -> dict[int, str]:
    labels: dict[int, str] = {}
    counters: dict[tuple[str, str], Iterator[int]] = {}
    for item, group, title in language.titles(holder):
        position = next(counters.setdefault((group, title), count()))
        label = title if title and not position else f"{title} {position}".lstrip()
        labels[item.id] = f"[{label}]"
    return labels


def parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def unescaped(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        escape = match[0][1:]
        return chr(int(escape[1:], 16)) if len(escape) > 1 else _ESCAPED.get(escape, escape)

    # JSON writes a character past the first plane as two escapes.
    units = _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass")
    return units.decode("utf-16", "replace")


def number(text: str) -> str:
    """Spell a number the same for `1.50` and `1.5`, and for `1_000` and `1000`."""
    try:
        return str(int(text, 0))
    except ValueError:
        try:
            return repr(float(text)) if not text.isdigit() else text  # `0755` may be octal
        except ValueError:
            return text
