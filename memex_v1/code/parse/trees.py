"""Get the tree of a text at a cost that follows its size, and find where it has errors."""

import re

from tree_sitter import Node

from memex_v1.code.language import Language
from memex_v1.code.lines import Rows, span
from memex_v1.code.nodes import end_row
from memex_v1.code.parse import syntax

_COMMENT_RUN = re.compile(r"\n[ \t]*+#.*+\n(?:\s*+#.*+\n){30,}")
_ENDS_STRING = re.compile("\"\"\"|'''")


def parse(language: Language, text: str) -> Node:
    if language.name == "python":
        text = _COMMENT_RUN.sub(_folded, text)
    return syntax.parse(language, text)


def _folded(run: re.Match[str]) -> str:
    """Move a run of comments to its first row: at each one, Python's grammar reads all the rest.

    The words stay, because the run may be part of a string.
    """
    end = len(run[0])
    if quotes := _ENDS_STRING.search(run[0]):
        end = run[0].rfind("\n", 0, quotes.start()) + 1
    folded, rest = run[0][1:end], run[0][end:]
    return "\n" + folded.replace("\n", " ") + "\n" * folded.count("\n") + rest


def error_spans(root: Node) -> list[range]:
    """List the rows of each of the outermost nodes that are wrong or missing."""
    found, stack = [], [root] if root.has_error else []
    while stack:
        node = stack.pop()
        if not node.is_error and (inner := [child for child in node.children if child.has_error]):
            stack += inner
        else:
            found.append(range(node.start_point.row, end_row(node)))
    return found


def error_rows(root: Node) -> Rows:
    rows = 0
    for each in error_spans(root):
        rows |= span(each.start, each.stop)
    return rows
