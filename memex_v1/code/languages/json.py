"""JSON, also with comments and trailing commas."""

import re

import tree_sitter_json
from tree_sitter import Node

from memex_v1.code.language import text_of
from memex_v1.code.languages.data import Data, number, unescaped

_COMMENT = r"//[^\n]*+|/\*.*?\*/"
_TRAILING_COMMA = re.compile(
    rf'("(?>(?:[^"\\\n]|\\.)*)"|{_COMMENT})|,(?=(?>(?:\s|{_COMMENT})*)[\]}}])', re.DOTALL
)


class Json(Data):
    name = "json"
    pairs = frozenset({"pair"})
    maps = frozenset({"object"})
    lists = frozenset({"array"})

    def grammar(self) -> object:
        return tree_sitter_json.language()

    def prepare(self, text: str) -> str:
        return _TRAILING_COMMA.sub(lambda match: match[1] or " ", text)

    def scalar(self, node: Node) -> str:
        text = text_of(node)
        return unescaped(text[:-1]) if node.type == "string" else number(text)


LANGUAGE = Json()
