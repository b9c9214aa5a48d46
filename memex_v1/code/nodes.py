"""Read tree-sitter nodes, in any language."""

import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

Selector = str | int  # a field's name, or a position among the `code_children`


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def code_children(node: Node) -> list[Node]:
    """Return the children of `node` without punctuation, keywords and comments."""
    return [child for child in node.named_children if not child.is_extra]


def select(node: Node, selector: Selector) -> Node | None:
    if isinstance(selector, str):
        return node.child_by_field_name(selector)
    children = code_children(node)
    return children[selector] if -len(children) <= selector < len(children) else None


def has_child(node: Node, kind: str) -> bool:
    return any(child.type == kind for child in node.children)


def ungrouped(node: Node, is_group: Callable[[Node], bool]) -> list[Node]:
    """List the members of nested groups in order, such as `a`, `b` and `c` for `a | (b | c)`."""
    found, stack = [], [node]
    while stack:
        node = stack.pop()
        if is_group(node):
            stack += node.named_children[::-1]
        elif not node.is_extra:
            found.append(node)
    return found


def parent_type(node: Node) -> str:
    return parent.type if (parent := node.parent) else ""


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def end_row(node: Node) -> int:
    """Return the row after a node's last. Some grammars count the closing newline into a node."""
    row, column = node.end_point
    return row + 1 if column or row == node.start_point.row else row


def split_outside_brackets(text: str, separator: str) -> list[str]:
    """Split the spelling of a type, but not inside its arguments."""
    parts, depth = [""], 0
    for piece in re.split(r"([][<>,|])", text):
        depth += (piece in ("[", "<")) - (piece in ("]", ">"))
        if piece == separator and not depth:
            parts.append("")
        else:
            parts[-1] += piece
    return parts


def compact(written: str) -> str:
    """Spell a type with no space but one between words, and no trailing comma."""
    return re.sub(r"(?<!\w) | (?!\w)|, ?(?=[>)])", "", " ".join(written.split()))
