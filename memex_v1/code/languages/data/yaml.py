"""YAML. The keys of a second document, or of a Kubernetes object, stand under its label."""

import re
import textwrap
from collections.abc import Iterator

import tree_sitter_yaml
from tree_sitter import Node

from memex_v1.code.languages.data.base import DataLanguage, labels_in, number, parts, unescaped
from memex_v1.code.nodes import text_of
from memex_v1.code.outline import UNKNOWN, Chain

_WRAPPERS = {"document", "block_node", "flow_node", "block_sequence_item", "plain_scalar"}
_BREAK = re.compile(r"[ \t]*\n\s*")
_FOLD = re.compile(r"^(\S.*)\n(?=\S)", re.MULTILINE)
# The grammar crashes beyond 253 levels of blocks, and one column of indentation can hold two.
_DEEP_KEY = re.compile(r"^( {120,}(?:- )*)(?!- )[^\s#].*:(?=\n( +))", re.MULTILINE)


class YamlLanguage(DataLanguage):
    grammar = staticmethod(tree_sitter_yaml.language)
    pairs = frozenset({"block_mapping_pair", "flow_pair"})
    maps = frozenset({"block_mapping", "flow_mapping"})
    lists = frozenset({"block_sequence", "flow_sequence"})

    def prepare(self, text: str) -> str:
        """Make one literal of all that lies below a very deep key."""
        return _DEEP_KEY.sub(_as_literal, text) if " " * 120 in text else text

    def content(self, node: Node) -> Node:
        while node.type in _WRAPPERS and (inner := parts(node)):
            node = inner[-1]
        return node

    def value(self, node: Node | None) -> str:
        """Spell a value with its tag and its anchor, which other keys may refer to."""
        marks, outer = [], node
        while outer and outer.type in _WRAPPERS and (inner := parts(outer)):
            marks += [text_of(mark) for mark in inner[:-1] if mark.type in ("tag", "anchor")]
            outer = inner[-1]
        return " ".join([*marks, super().value(node)])

    def spelling(self, node: Node) -> str | None:
        if node.type == "document" and self.content(node).type in (*self.maps, "document"):
            return ""
        return super().spelling(node)

    def scalar(self, node: Node) -> str:
        text = text_of(node)
        match node.type:
            case "string_scalar":
                return f'"{_unfolded(text)}'
            case "single_quote_scalar":
                return '"' + _unfolded(text[1:-1]).replace("''", "'")
            case "double_quote_scalar":
                return '"' + unescaped(_unfolded(re.sub(r"\\\n\s*", "", text[1:-1])))
            case "block_scalar":
                return f'"{_block(text)}'
            case "null_scalar":
                return "null"
        return text.lower() if node.type == "boolean_scalar" else number(text)

    def chain(self, node: Node | None) -> Chain:
        """Return a document's label, or the name of an anchor."""
        if node is None or node.parent is None:
            return (UNKNOWN,)
        if node.type != "document":
            return (text_of(node)[1:],)
        label = labels_in(self, node.parent).get(node.id, "")
        return ("" if label == "[0]" else label,)

    def titles(self, holder: Node) -> Iterator[tuple[Node, str, str]]:
        if holder.type != "stream":
            return super().titles(holder)
        documents = (d for d in parts(holder) if self.content(d).type in self.maps)
        return ((document, "", self._object(document)) for document in documents)

    def _object(self, document: Node) -> str:
        entries = self.entries(document)
        if "kind" not in entries or "metadata" not in entries:
            return ""
        return f"{self.word(entries['kind'])} {self.title(entries['metadata'])}".strip()


def _as_literal(key: re.Match[str]) -> str:
    has_deeper_lines = len(key[2]) > len(key[1])
    return f"{key[0]} |" if has_deeper_lines else key[0]


def _unfolded(text: str) -> str:
    return _BREAK.sub(lambda match: "\n" * (match[0].count("\n") - 1) or " ", text)


def _block(text: str) -> str:
    header, _, body = text.partition("\n")
    body = textwrap.dedent(body).rstrip()
    ending = "" if "-" in header.partition("#")[0] else "\n"
    return (_FOLD.sub(r"\1 ", body) if header[0] == ">" else body) + ending
