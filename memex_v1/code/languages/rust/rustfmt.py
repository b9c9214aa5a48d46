"""Ignore what rustfmt may change beyond layout: braces, some semicolons, and sorted lists."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from memex_v1.code.language import Language
from memex_v1.code.languages.rust.items import flatten
from memex_v1.code.nodes import code_children, has_child, parent_type, select, text_of
from memex_v1.code.parse.shapes import spell

_JUMPS = ("return_expression", "break_expression", "continue_expression")
_LOOPS = ("for_expression", "while_expression")
_BRACES_OPTIONAL_IN = ("match_arm", "closure_expression", "block", "expression_statement")
_CONTINUATION = re.compile(r"(\\\\)|\\\n\s*")


def spelling(language: Language, node: Node) -> str | None:
    match node.type:
        case "string_literal":
            return _CONTINUATION.sub(r"\1", text_of(node))
        case "raw_string_literal":
            return text_of(node)
        case "integer_literal" | "float_literal":
            return re.sub(r"\.0*$", ".", text_of(node).lower().replace("_", ""))
        case "empty_statement":
            return ""
        case "extern_modifier":
            return "extern " + (text_of(abi) if (abi := select(node, 0)) else '"C"')
        case "attribute_item" | "inner_attribute_item":
            # What an item derives is among its grants, in any order.
            return "" if re.match(r"#!?\[\s*(?:derive|doc)\b", text_of(node)) else None
        case "use_declaration":
            return _uses(node)
        case "token_tree":
            return " ".join(_tokens(language, node))
        case "expression_statement" | "block" if only := _sole_expression(node):
            return spell(language, only)
        case "or_pattern" | "tuple_pattern" | "tuple_type" if node.named_child_count == 1:
            return None if has_child(node, ",") else spell(language, node.named_children[0])
        case "field_initializer" if len(set(map(text_of, code_children(node)[-2:]))) == 1:
            return " ".join(spell(language, child) for child in code_children(node)[:-1])
    return None


def _sole_expression(node: Node) -> Node | None:
    """Return what a block or a statement holds, if the braces or the semicolon say nothing."""
    inner = [child for child in code_children(node) if child.type != "empty_statement"]
    if len(inner) != 1:
        return None
    is_needless = inner[0].type in (*_JUMPS, *_LOOPS) or node.children[-1].type != ";"
    if node.type == "expression_statement":
        return inner[0] if is_needless else None
    return inner[0] if parent_type(node) in _BRACES_OPTIONAL_IN else None


def _tokens(language: Language, tree: Node) -> Iterator[str]:
    """Spell a macro's arguments, which rustfmt lays out as code if it can."""
    tokens = [token for token in tree.children[1:-1] if not token.is_extra]
    before = tree.prev_sibling.type if tree.prev_sibling else ""
    is_body = tree.children[0].type == "{" and before in ("|", "||", "=>")
    if not is_body:
        yield "(" if before == "!" else tree.children[0].type  # arguments take any brackets
    has_arms = any(token.type == "=>" for token in tokens)
    for token in tokens:
        is_last = token is tokens[-1]
        if token.type == "," and (has_arms or (is_last and not _is_single(tree, tokens))):
            continue
        if not (token.type == ";" and is_last and is_body):
            yield spell(language, token) if token.is_named else token.type
    if not is_body:
        yield ")"


def _is_single(tree: Node, tokens: Sequence[Node]) -> bool:
    """Whether `tree` is a tuple of one, which needs its comma."""
    before = tree.prev_sibling
    is_call = before is None or before.is_named or before.type in ("!", ">")
    return tree.children[0].type == "(" and not is_call and sum(t.type == "," for t in tokens) == 1


def _uses(declaration: Node) -> str:
    """Spell all of a block's `use` declarations, sorted, in place of the first."""
    beside = (declaration.parent or declaration).named_children
    every = [node for node in beside if node.type == declaration.type]
    if every[:1] != [declaration]:
        return ""
    uses = (use for node in every for use in flatten(select(node, "argument")))
    return " ".join(sorted({f"{'::'.join(path)}={name}" for name, path, _ in uses}))
