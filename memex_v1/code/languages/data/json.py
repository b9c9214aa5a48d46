"""JSON, also with comments and trailing commas."""

import re

import tree_sitter_json
from tree_sitter import Node

from memex_v1.code.languages.data.base import DataLanguage, number, unescaped
from memex_v1.code.nodes import text_of

_COMMENT = r"//[^\n]*+|/\*.*?\*/"
_TRAILING_COMMA = re.compile(
    rf'("(?>(?:[^"\\\n]|\\.)*)"|{_COMMENT})|,(?=(?>(?:\s|{_COMMENT})*)[\]}}])', re.DOTALL
)


class JsonLanguage(DataLanguage):
    grammar = staticmethod(tree_sitter_json.language)
    pairs = frozenset({"pair"})
    maps = frozenset({"object"})
    lists = frozenset({"array"})

    def prepare(self, text: str) -> str:
        return _TRAILING_COMMA.sub(lambda match: match[1] or " ", text)

    def scalar(self, node: Node) -> str:
        text = text_of(node)
        return unescaped(text[:-1]) if node.type == "string" else number(text)
