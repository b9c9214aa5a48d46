"""Spell TypeScript and JavaScript the same, however Prettier has formatted them."""

import html
import re
from itertools import groupby

from tree_sitter import Node

from memex_v1.code.language import Language
from memex_v1.code.languages.typescript.definitions import alternatives
from memex_v1.code.nodes import parent_type, select, text_of, ungrouped
from memex_v1.code.parse.shapes import spell

_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_STATEMENT_LISTS = ("program", "statement_block", "switch_case", "switch_default")
_MEMBERS = {"pair", "pair_pattern", "property_signature", "method_definition", "method_signature"}
_MEMBERS |= {"abstract_method_signature", "public_field_definition", "enum_assignment", "enum_body"}
# Tags whose templates hold a language that Prettier lays out too, or a test's table.
_EMBEDDING = re.compile(
    r"(?:css|keyframes|createGlobalStyle|styled|html|gql|graphql)\b|[\w.]+\.each$"
)
_EMBEDDED_LAYOUT = re.compile(r" ?([{}():,|<>]) ?")
_JSX_SPACE = re.compile(r"\{\s*(['\"]) +\1\s*\}")


def spelling(language: Language, node: Node) -> str | None:
    match node.type:
        case "string":
            return _string(node)
        case "string_fragment" if _is_embedded(node):
            return _embedded(text_of(node))
        case "number":
            return _number(text_of(node).lower())
        case "regex_flags":
            return "".join(sorted(text_of(node)))
        case "empty_statement" if parent_type(node) in _STATEMENT_LISTS:
            return ""
        case "arguments" if select(node, 0) is None and parent_type(node) == "new_expression":
            return ""
        case "formal_parameters" if parent_type(node) == "arrow_function":
            return _lone_parameter(node)
        case "union_type" | "intersection_type":
            parts = alternatives(node, (node.type, "parenthesized_type"))
            spelled = [spell(language, part) for part in parts]
            return f"{node.type}( {' , '.join(spelled)} )" if len(parts) > 1 else spelled[0]
        case "binary_expression" if _operator(node) in ("&&", "||", "??"):
            operands = (spell(language, part) for part in _operands(node))
            return f"{_operator(node)}( {' , '.join(operands)} )"
        case "array" | "array_pattern" if _has_hole(node):
            parts = [child for child in node.children if not child.is_extra]
            return " ".join(spell(language, part) or "," for part in parts).replace(", ]", "]")
        case "spread_element" if parent_type(node) == "object":
            return _spread(language, node)
        case "jsx_element":
            return _element(language, node)
    return None


def _string(node: Node) -> str:
    text, parent = text_of(node)[1:-1], node.parent
    if parent and parent.type == "jsx_attribute":
        return repr(html.unescape(text))
    text = _ESCAPE.sub(lambda escape: escape[1] if escape[1] in "'\"" else escape[0], text)
    is_key = parent and parent.type in _MEMBERS and select(parent, "value") != node
    return text if is_key and re.fullmatch(r"[\w$]+|\d+\.\d+", text) else repr(text)


def _is_embedded(fragment: Node) -> bool:
    call = fragment.parent and fragment.parent.parent
    tag = select(call, "function") if call and call.type == "call_expression" else None
    return tag is not None and bool(_EMBEDDING.match(text_of(tag)))


def _embedded(text: str) -> str:
    words = text.replace(";", " ").replace('"', "'").split()
    return _EMBEDDED_LAYOUT.sub(r"\1", " ".join(words))


def _number(text: str) -> str:
    if text.startswith("0x"):
        return text
    text = re.sub(r"e\+?(-?)0*(?=\d)", r"e\1", text).removesuffix("e0")
    text = re.sub(r"(\.\d*?)0+(?=e|$)", r"\1", re.sub(r"^\.", "0.", text))
    return re.sub(r"\.(?=e|$)", "", text)


def _lone_parameter(parameters: Node) -> str | None:
    """Spell `(x) =>` as `x =>`."""
    only = select(parameters, 0)
    if only is None or only != select(parameters, -1):
        return None
    parts = [part for part in only.children if not part.is_extra]
    return text_of(parts[0]) if [part.type for part in parts] == ["identifier"] else None


def _operator(node: Node) -> str:
    operator = select(node, "operator") if node.type == "binary_expression" else None
    return operator.type if operator else ""


def _operands(chain: Node) -> list[Node]:
    """List the operands of `a && b && c`, however it is bracketed."""
    own = _operator(chain)
    return ungrouped(chain, lambda n: n.type == "parenthesized_expression" or _operator(n) == own)


def _has_hole(array: Node) -> bool:
    kinds = [child.type for child in array.children if not child.is_extra]
    return any(kind == "," and kinds[index] in "[," for index, kind in enumerate(kinds[1:]))


def _spread(language: Language, spread: Node) -> str:
    """Spell a spread with its position: it overrides the members before it, so order counts."""
    members = spread.parent.named_children if spread.parent else []
    before = sum(m.start_byte < spread.start_byte and not m.is_extra for m in members)
    return f"spread( {before} {spell(language, select(spread, 0) or spread.children[0])} )"


def _element(language: Language, element: Node) -> str:
    """Spell a JSX element: tags and expressions, with the text between them as it is rendered."""
    source, start = element.text or b"", element.start_byte
    pieces, at = [], start
    for child in element.named_children:
        if child.type not in ("jsx_text", "html_character_reference"):
            between = source[at - start : child.start_byte - start].decode(errors="replace")
            pieces.append((True, re.sub(r"[ \t]*\n[ \t\n]*", _line_break, between)))
            if child.type == "jsx_expression" and _JSX_SPACE.fullmatch(text_of(child)):
                pieces.append((True, " "))
            elif child.type != "jsx_expression" or select(child, 0):
                pieces.append((False, spell(language, child)))
            at = child.end_byte
    spelled = []
    for is_text, group in groupby(pieces, lambda piece: piece[0]):
        run = "".join(text for _, text in group)
        spelled.append(re.sub(" +", " ", run) if is_text else f"\0{run}\0")
    return f"jsx( {''.join(spelled)} )"


def _line_break(match: re.Match[str]) -> str:
    """Render a line break in JSX: a space between words, and nothing beside a tag."""
    return " " if match.start() > 0 and match.end() < len(match.string) else ""
