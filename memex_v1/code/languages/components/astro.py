"""Astro: its frontmatter, markup inside expressions, and props by `Props` and `Astro.props`."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from memex_v1.code.language import Language
from memex_v1.code.languages.components.braces import BraceReader
from memex_v1.code.languages.components.language import Component
from memex_v1.code.languages.components.markup import Attribute, Piece, Script
from memex_v1.code.languages.components.props import Props, declarators
from memex_v1.code.languages.typescript.modules import bindings
from memex_v1.code.nodes import select, text_of

_FRONTMATTER = re.compile(r"[\s\ufeff]*---")
_FENCE = re.compile(r"^---|\Z", re.MULTILINE)
_BEFORE_MARKUP = re.compile(r"(?:[(\[{,?:&|=>;]|\breturn|\*/|//.*\n)\s*\Z")
_MORE_MARKUP = re.compile(r"\s*<[A-Za-z!>]")
_GIVEN = re.compile(r"Astro\.props(?:\s+as\s[\s\S]*)?")
_DEEPEST = 20  # of the expressions around markup, and of the elements around a script


class _AstroReader(BraceReader):
    _depth = 0

    def frontmatter(self) -> int:
        start = _FRONTMATTER.match(self.text)
        end = _FENCE.search(self.text, start.end()) if start else None
        if start is None or end is None:
            return 0
        self.script(Script(start.end(), end.start(), is_closed=bool(end[0])))
        return end.end()

    def holds_script(self, at: int) -> bool:
        return not self._depth and len(self.stack) < _DEEPEST

    def is_raw(self, tag: str, attributes: dict[str, str | None]) -> bool:
        return "is:raw" in attributes or super().is_raw(tag, attributes)

    def value(self, name: str, at: int) -> tuple[Attribute, int]:
        end = self.find("`", at + 1, self.limit(at)) if self.text.startswith("`", at) else None
        if end is None:
            return super().value(name, at)
        return Attribute(name, at, None, (Piece(at, self.text[at : end + 1]),)), end + 1

    def nested(self, at: int) -> tuple[str, int] | None:
        if self._depth > _DEEPEST or not _BEFORE_MARKUP.search(self.text[max(at - 200, 0) : at]):
            return None
        outer, start, limit = (self.pieces, self.stack, self.counts), at, self.limit(at)
        self.pieces, self.stack, self.counts = [], [], type(self.counts)()
        self._depth += 1
        while at < limit and (self.stack or _MORE_MARKUP.match(self.text, at)):
            at = self.step(at)
        self._depth -= 1
        self.close_all(at)
        code = self.render(self.pieces, start, at)
        self.pieces, self.stack, self.counts = outer
        return f"(() => {{{code}}})", at


class Astro(Component):
    reader = _AstroReader
    declares_props = r"\bAstro\.props\b|\bProps\b|\bconst \{"

    def dialect(self, text: str) -> Language:
        return self

    def find_props(self, props: Props, statements: Sequence[Node]) -> None:
        imports = (node for node in statements if node.type == "import_statement")
        is_imported = any(name == "Props" for node in imports for name, _, _ in bindings(node))
        if "Props" in props.types:
            props.add_own_type("Props")
        elif is_imported:
            props.bases.append("Props")
        for statement in statements:
            for declarator in declarators(statement)[:1]:
                value, pattern = select(declarator, "value"), select(declarator, "name")
                if value and pattern and _GIVEN.fullmatch(text_of(value)):
                    props.hide(statement)
                    props.bind(pattern, is_typed=is_imported or "Props" in props.types)
