"""Turn a function's syntax tree into terms."""

import re
from collections.abc import Collection

from tree_sitter import Node

from memex_v1.code.behaviour import forms, kinds
from memex_v1.code.behaviour.names import Names
from memex_v1.code.behaviour.semantics import SEMANTICS
from memex_v1.code.behaviour.terms import BLOCK, LITERAL, NAME, TOKEN, Doubt, Term
from memex_v1.code.nodes import has_child, text_of
from memex_v1.code.parse.definitions import ParsedText
from memex_v1.code.parse.shapes import spell

_DEPTH = 100
_TEXT = re.compile(r"string|heredoc|nowdoc|char|regex|rune|format_spec|interpolation$|preproc")
_MENTION = re.compile(r"[{$<]\s*([^\W\d]\w*)|([^\W\d]\w*)\$")
_WORD = re.compile(r"\w+")
_CONSTANTS = {"none": "null", "nil": "null", "nullptr": "null"}
_PARENTHESES = {"parenthesized_expression", "parenthesized_statements", "condition_clause"}
_PARENTHESES |= {"tuple_expression"}  # Swift's, if it has one part
_CHAINS = kinds.MEMBERS | kinds.CALLS | kinds.SUBSCRIPTS | {"non_null_expression"}


class Reader:
    """Reads the nodes of one function, which lies within the bytes `extent`."""

    def __init__(self, tree: ParsedText, extent: range, casts: Collection[str]) -> None:
        self._language, self._semantics = tree.language, SEMANTICS[tree.language.name]
        self._names = Names(tree, extent)
        self._casts = casts  # the functions that only inform a type checker
        self._reflection = self._semantics.reflection.split()
        self._path: list[tuple[Node, str]] = [(tree.root, "")]
        self.omitted: set[int] = set()
        self.terms: dict[int, Term] = {}  # by node

    def read(self, node: Node) -> Term:
        if node.is_error or node.is_missing or len(self._path) > _DEPTH:
            raise Doubt
        term = self._leaf(node) or self._branch(node)
        is_word = not node.child_count or term.kind == NAME
        if node.type == "dynamic_variable_name" or (is_word and self._reflects(node, term)):
            raise Doubt
        self.terms[node.id] = term
        return term

    def names_bound_in(self, nodes: Collection[Node]) -> set[str]:
        return {
            text_of(name)
            for name in self._names.bound.values()
            if name.type in self._language.names
            and any(node.start_byte <= name.start_byte < node.end_byte for node in nodes)
        }

    def _reflects(self, node: Node, term: Term) -> bool:
        is_member = term.kind == TOKEN and node.type.endswith("property_identifier")
        is_text = self._path[-1][0].type in kinds.STRINGS
        return term.text in self._reflection and not (is_member or is_text)

    def _leaf(self, node: Node) -> Term | None:
        kind, language = node.type, self._language
        if kind in kinds.CONSTANTS or (kind == "nil_literal") or self._is_constant(node):
            word = text_of(node).lower()
            return Term(LITERAL, _CONSTANTS.get(word, word))
        if not node.is_named:
            return Term(TOKEN, " ".join(text_of(node).split()))
        if kind in kinds.NUMBERS:
            return Term(LITERAL, text_of(node))
        if kind == "variable_name" or (kind in language.names and not node.child_count):
            return self._names.term(node, self._path)
        if kind in kinds.STRINGS and _is_plain(node):
            return Term(LITERAL, f'"{spell(language, node)}', mentions=_mentions(text_of(node)))
        if kind.startswith("shorthand") and not node.child_count:
            return Term(NAME, text_of(node), binds=kind.endswith("pattern"), pinned=True)
        if node.child_count or kind in kinds.BLOCKS:
            return None
        text = text_of(node)
        is_key = kind == "hash_key_symbol" and not node.next_named_sibling  # `f(total:)`
        is_text = kind == "preproc_arg" or is_key
        return Term(TOKEN, text, mentions=(*_WORD.findall(text),) if is_text else _mentions(text))

    def _is_constant(self, node: Node) -> bool:
        is_word = self._language.name == "kotlin" and node.type == "identifier"
        return is_word and node.text in (b"true", b"false", b"null")

    def _branch(self, node: Node) -> Term:
        kind, children = node.type, self._children(node)
        term = Term(kind, "", children)
        if kind in kinds.STRINGS and self._language.name == "kotlin":
            term.mentions = _mentions(text_of(node))
        if any(outer.type in kinds.CLASSES for outer, _ in self._path[1:]):
            return term  # its variables are fields, and its annotations may be read
        if kind in _PARENTHESES and len(children) == 3 and len(term.parts) == 1:
            ends_chain = self._path[-1][0].type in _CHAINS and b"?." in (node.text or b"")
            return term if ends_chain else term.parts[0]
        is_closure = kind == "block" and self._language.name == "ruby"
        if statements := _bare_statements(term, self._language.name):
            term.children[statements] = [_block(children[statements])]
        elif kind in kinds.BLOCKS and not is_closure:
            return _block(children, is_go_block=self._language.name == "go" and kind == "block")
        return forms.common_form(term, self._language.name, self._casts)

    def _children(self, node: Node) -> list[Term]:
        """Read a node's children, and any text between them that the grammar does not show."""
        terms, text, end = [], node.text or b"", 0
        is_text = bool(_TEXT.search(node.type)) and node.type != "concatenated_string"
        for index, child in enumerate([*node.children, None]):
            gap = text[end : child.start_byte - node.start_byte if child else None]
            if gap := gap if is_text else gap.strip(b" \t\r\n;\\"):
                piece = gap.decode(errors="replace")
                terms.append(Term(TOKEN, piece, mentions=_mentions(piece)))
            if child is None:
                break
            end = child.end_byte - node.start_byte
            if child.id in self.omitted or self._is_cosmetic(child):
                continue
            place = node.field_name_for_child(index) or ""
            self._path.append((node, place))
            terms.append(term := self.read(child))
            self._path.pop()
            term.place = place
        return self._without_last_separator(node, terms)

    def _is_cosmetic(self, node: Node) -> bool:
        if node.is_extra and "comment" in node.type:
            return not spell(self._language, node)  # some comments stand for code
        if self._is_annotation(node):
            return True
        is_idle = node.type in ("pass_statement", "empty_statement") or (
            node.type == "expression_statement" and self._language.name == "python"
        )
        return is_idle and self._language.spelling(node) == ""

    def _is_annotation(self, node: Node) -> bool:
        """Whether a node only informs a checker. A decorator may read a function's annotations."""
        if self._language.name == "java":
            is_erased = node.type == "type_arguments" and not any(
                has_child(outer, "class_body")  # an anonymous class knows its type arguments
                for outer, _ in self._path
            )
            return is_erased or (node.type == "modifiers" and node.text == b"final")
        if self._semantics.types != "erased" or node.type not in kinds.ANNOTATIONS:
            return False
        around = (outer.type for outer, _ in self._path[2:])
        return not any(kind in kinds.CLASSES or kind == "decorated_definition" for kind in around)

    def _without_last_separator(self, node: Node, terms: list[Term]) -> list[Term]:
        signs = [term.text if term.kind == TOKEN else None for term in terms[-2:]]
        if signs[-1:] == [";"] and self._language.name != "rust":
            return terms[:-1]
        is_list = "argument" in node.type or node.named_child_count > 1
        is_list &= node.type not in kinds.SUBSCRIPTS  # `table[key,]` looks up a tuple
        if is_list and signs in ([",", ")"], [",", "]"], [",", "}"]):
            del terms[-2]
        return terms


def _bare_statements(term: Term, language: str) -> slice | None:
    """Find the statements of a term that has other parts too, and no block for them."""
    signs = [child.text if child.kind == TOKEN else child.kind for child in term.children]
    if term.kind in kinds.ARMS and ":" in signs:
        return slice(signs.index(":") + 1, None)
    if term.kind == "lambda_literal" and language == "kotlin":
        return slice(signs.index("->") + 1 if "->" in signs else 1, None)
    if term.kind in ("body_statement", "begin"):
        ends = [i for i, sign in enumerate(signs) if sign in ("rescue", "ensure", "end")]
        return slice(int(term.kind == "begin"), ends[0]) if ends else None
    return None


def _block(children: list[Term], is_go_block: bool = False) -> Term:
    signs = ("{", "}", ";", "", "then", "else")
    statements = [c for c in children if c.kind != TOKEN or c.text not in signs]
    return statements[0] if is_go_block and statements else Term(BLOCK, "", statements)


def _is_plain(string: Node) -> bool:
    """Whether a string takes in no values."""
    return all(
        _is_plain(part) if part.type in kinds.STRINGS else _is_characters(part)
        for part in string.named_children
    )


def _is_characters(part: Node) -> bool:
    return bool(re.search(r"content|fragment|escape|str_text|string_(?:start|end)", part.type))


def _mentions(text: str) -> tuple[str, ...]:
    return tuple(before or after for before, after in _MENTION.findall(text))
