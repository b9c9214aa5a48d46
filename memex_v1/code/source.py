"""One version of one file, and what can be worked out from its text alone.

An outline costs one parse and is kept. Shapes and references cost several times that, and a
check needs them for only a few symbols, so they come from parsing an excerpt: the text with every
other function and class blanked. A component's code is taken out of its markup; an excerpt has all
of its scripts, and the wanted rows of its template.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from tree_sitter import Node

from memex_v1.code import notebook, secrets
from memex_v1.code.language import Language
from memex_v1.code.languages import DATA, language_named, language_of
from memex_v1.code.lines import Hunk, Rows, added, map_rows, removed, span, split, union
from memex_v1.code.outline import Kind, Outline, Reference, Symbol, rows_of_symbols
from memex_v1.code.parse import failures
from memex_v1.code.parse.bounds import is_parsable
from memex_v1.code.parse.calls import CallsAndImports, find_calls_and_imports
from memex_v1.code.parse.definitions import ParsedText
from memex_v1.code.parse.embedded import EVERY_ROW, Embedded, Embedding
from memex_v1.code.parse.outlining import find_outline
from memex_v1.code.parse.references import find_declarations, find_locals, find_references
from memex_v1.code.parse.repair import blank, find_conflicts
from memex_v1.code.parse.shapes import Shape, find_shapes, plain_shape, top_level_shape
from memex_v1.code.parse.syntax import other_blocks
from memex_v1.code.parse.trees import error_rows, parse
from memex_v1.util import limits

TOP_LEVEL = ""  # stands for the statements that belong to no symbol

# What a source can be besides a language's name.
TEXT = "text"
SECRET = "secret"  # its lines are marks
UNREAD = "unread"  # binary or past a limit; its text is only a stamp that changes with it


def format_of(path: str) -> str:
    if secrets.is_secret_file(path):
        return SECRET
    return language_of(path) or TEXT


def mask(format: str, text: str) -> str:
    if format == SECRET:
        return secrets.mask_all(text)
    if format == TEXT and len(text) > limits.UNTRACKED_DATA_BYTES:
        return secrets.mask_in_blocks(text)
    return secrets.mask(text, code=format not in (TEXT, *DATA))


class Source:
    """One version of one file. `format` is a language's name, TEXT, SECRET or UNREAD."""

    __slots__ = ("_outline", "_shapes", "format", "text", "version")

    def __init__(self, format: str, text: str) -> None:
        self.format, self.text = format, text
        content = f"{format}\0{text}".encode(errors="replace")
        self.version = blake2b(content, digest_size=12).hexdigest() if format else ""
        self._outline: Outline | None = None
        self._shapes: dict[str, Shape] = {}

    @classmethod
    def of(cls, path: str, text: str | None) -> Source:
        """Return the file at `path` as if it held `text`, with its secrets masked."""
        if text is None:
            return MISSING
        format = format_of(path)
        if path.endswith(".ipynb"):
            cells = notebook.flatten(text)
            format, text = (TEXT, text) if cells is None else (format, cells)
        return cls(format, mask(format, text if text.endswith("\n") or not text else f"{text}\n"))

    def __bool__(self) -> bool:
        """Whether the file exists."""
        return bool(self.format)

    @property
    def lines(self) -> list[str]:
        return list(_split(self.text))

    @property
    def rows(self) -> Rows:
        return span(0, self.text.count("\n"))

    @property
    def language(self) -> Language | None:
        language = language_named(self.format)
        return language.dialect(self.text) if isinstance(language, Embedding) else language

    @property
    def _parser(self) -> Language | None:
        """The source's language, if the text is within its limits and has not failed to parse."""
        language = self.language
        if failures.has_failed(self.format, self.text):
            return None
        fits = language and len(self.text) <= language.parsed_bytes and is_parsable(self.text)
        return language if fits else None

    @property
    def _code_parser(self) -> Language | None:
        """The same, but not for a data file, which uses no names."""
        return None if self.format in DATA else self._parser

    @property
    def outline(self) -> Outline:
        if self._outline is None:
            with self._surviving():
                self._outline = self._find_outline()
        if self._outline is None or failures.has_failed(self.format, self.text):
            return _NO_SYMBOLS
        return self._outline

    @property
    def symbol_rows(self) -> Rows:
        """The rows that hold only symbols. A component's first may also stand for its props."""
        return rows_of_symbols(self.outline.symbols.values()) & ~self.markup_rows

    @property
    def markup_rows(self) -> Rows:
        """The rows of a component that are outside its scripts."""
        language = None if self.is_unparsed else self._parser
        embedded = self._embedded(language) if language else None
        return self.rows & ~embedded.script_rows if embedded else 0

    @property
    def is_unparsed(self) -> bool:
        """Whether the file is in a language, yet only its lines are known. It may take a parse."""
        return self.language is not None and self.outline is _NO_SYMBOLS

    def _surviving(self) -> AbstractContextManager[None]:
        return failures.surviving(self.format, self.text)

    def _find_outline(self, tree: ParsedText | None = None) -> Outline:
        language = self._parser
        if language is None:
            return _NO_SYMBOLS
        if (scanned := self._scan(language)) is not None:
            return scanned
        if embedded := self._embedded(language):
            return embedded.outline
        return find_outline(language, self.text, tree)

    def _embedded(self, language: Language) -> Embedded | None:
        return _extract(language, self.text) if isinstance(language, Embedding) else None

    def _code(self, language: Language, without: Rows = 0, rows: Rows = EVERY_ROW) -> str:
        """Return the text that the grammar reads. Of a template, only `rows` are needed."""
        if embedded := self._embedded(language):
            return blank(embedded.lines(rows), without)
        return blank(self.lines, without) if without else self.text

    def _scan(self, language: Language) -> Outline | None:
        """Find the outline, and with it all the shapes, in a language that has no grammar."""
        damage = find_conflicts(self.lines) if "<<<<<<<" in self.text else 0
        scanned = language.scan(blank(self.lines, damage) if damage else self.text)
        if scanned is None:
            return None
        self._shapes |= {symbol.name: plain_shape(spelling) for symbol, spelling in scanned}
        symbols = [symbol for symbol, _ in scanned]
        return Outline(symbols, damage | rows_of_symbols(s for s in symbols if s.damaged))

    def shapes(self, names: Collection[str]) -> dict[str, Shape]:
        """Return the shapes of those of `names` that have one."""
        with self._surviving():
            outline, parser = self.outline, self._parser
            wanted = [n for n in names if n in outline.symbols and n not in self._shapes]
            if parser and wanted:
                rows = union(outline.own_rows(outline.symbols[name]) for name in wanted)
                self._shapes |= find_shapes(self._excerpt(parser, rows), wanted)
            lacks_top_level = TOP_LEVEL in names and TOP_LEVEL not in self._shapes
            if lacks_top_level and parser and _has_grammar(parser):
                tree, embedded = ParsedText.of(parser, self._code(parser)), self._embedded(parser)
                self._shapes[TOP_LEVEL] = top_level_shape(
                    tree, embedded.markup() if embedded else ""
                )
            if parser:
                return {name: self._shapes[name] for name in names if name in self._shapes}
        return {}

    def references(self, rows: Rows) -> list[Reference]:
        with self._surviving():
            if language := self._code_parser:
                found = find_references(self._excerpt(language, rows), rows)
                return [reference for reference in found if reference.rows & rows]
        return []

    def parsed(self, rows: Rows) -> ParsedText | None:
        """Parse the definitions that reach into `rows`."""
        with self._surviving():
            if language := self._code_parser:
                return self._excerpt(language, rows)
        return None

    def syntax(self) -> Node | None:
        """Parse all of it, and find no definitions."""
        with self._surviving():
            if language := self._code_parser:
                return parse(language, self._code(language))
        return None

    def calls_and_imports(self) -> CallsAndImports:
        """Find all that the file calls and imports. The same parse gives the outline."""
        with self._surviving():
            if language := self._code_parser:
                tree = ParsedText.of(language, self._code(language), with_calls=True)
                outline = self._outline = self._outline or self._find_outline(tree)
                if damage := self._damage_to_blank(outline.damage):
                    tree = ParsedText.of(language, self._code(language, damage), with_calls=True)
                return find_calls_and_imports(tree)
        return CallsAndImports([], [])

    def local_names(self, rows: Rows) -> set[str]:
        """Find the local names of the definitions that reach into `rows`."""
        with self._surviving():
            if language := self._code_parser:
                return find_locals(self._excerpt(language, rows))
        return set()

    def declarations(self, rows: Rows) -> Rows:
        """Find the rows that declare the local names that `rows` use."""
        with self._surviving():
            if language := self._code_parser:
                return find_declarations(self._excerpt_without_callbacks(language, rows), rows)
        return 0

    def edited(self, after: Source, hunks: list[Hunk]) -> EditedSource:
        """Return the outline of `after`, and the references in the definitions that `hunks` touch.

        Only those definitions are parsed. The others are taken from this source, rows and all.
        """
        with after._surviving():
            return self._edited(after, hunks)
        return EditedSource(after.outline, [])

    def _edited(self, after: Source, hunks: list[Hunk]) -> EditedSource:
        language, symbols = after._parser, self.outline.symbols
        if language is None or not _has_grammar(language):
            return EditedSource(after.outline, [])
        lines = self.lines
        near = removed(hunks) | union(_nearest_text(lines, hunk) for hunk in hunks)
        if isinstance(language, Embedding):
            return after._parsed_anew(hunks, near)
        others = self.outline.other_definitions(near, language.constructors)
        damage = self.outline.damage & ~others
        reached = union(hunk.removed or _nearest_text(lines, hunk) for hunk in hunks)
        if damage & reached or not self._damage_to_blank(near):
            damage = 0  # the edit may mend it, or needs what is rescued from it
        left_out = map_rows(others | damage, hunks) & ~added(hunks)
        tree = ParsedText.of(language, blank(after.lines, left_out))
        if tree.root.has_error:
            return after._parsed_anew(hunks, near)
        kept = (
            symbol
            for symbol in symbols.values()
            if symbol.name not in tree.symbols and (symbol.rows & others or symbol.rows & damage)
        )
        outline = Outline([*map(_without_rows, kept), *tree.symbols.values()])
        rows = added(hunks) | _function_rows(tree.symbols.values())
        references = [] if language.name in DATA else find_references(tree, rows)
        return EditedSource(outline, references, tree)

    def _parsed_anew(self, hunks: list[Hunk], near: Rows) -> EditedSource:
        edited = self.outline.at(added(hunks) | map_rows(near, hunks))
        return EditedSource(self.outline, self.references(added(hunks) | _function_rows(edited)))

    def _excerpt(self, language: Language, rows: Rows) -> ParsedText:
        outline = self.outline
        if self.is_unparsed:
            raise failures.ParseFailure
        damage = self._damage_to_blank(rows)
        if isinstance(language, Embedding):
            return ParsedText.of(language, self._code(language, damage, rows))
        others = outline.other_definitions(rows, language.constructors)
        tree = ParsedText.of(language, blank(self.lines, others | damage))
        if error_rows(tree.root) & ~(outline.damage & ~damage):  # the whole text has none there
            return ParsedText.of(language, blank(self.lines, damage))
        return tree

    def _damage_to_blank(self, rows: Rows) -> Rows:
        """Return the damaged rows to blank: none if `rows` need a symbol rescued from them."""
        damage = self.outline.damage
        reached = self.outline.at(rows & damage) if damage else ()
        return 0 if any(symbol.signature & damage for symbol in reached) else damage

    def _excerpt_without_callbacks(self, language: Language, rows: Rows) -> ParsedText:
        """Parse an excerpt that also leaves out other callbacks, which fill most of a test file."""
        if language.blocks and not isinstance(language, Embedding):
            tree = ParsedText.of(
                language, blank(self.lines, other_blocks(language, self.text, rows))
            )
            if not tree.root.has_error:
                return tree
        return self._excerpt(language, rows)


class EditedSource(NamedTuple):
    outline: Outline
    references: list[Reference]
    tree: ParsedText | None = None  # of the edited definitions, if only those were parsed


class SymbolInSource(NamedTuple):
    source: Source
    symbol: Symbol


MISSING = Source("", "")
_NO_SYMBOLS = Outline()
_split = lru_cache(maxsize=4)(split)  # a check asks for the same few versions again and again


@lru_cache(maxsize=16)
def _extract(language: Embedding, text: str) -> Embedded:
    return language.extract(text)


def _has_grammar(language: Language) -> bool:
    return language.scan("") is None


def _nearest_text(lines: list[str], hunk: Hunk) -> Rows:
    """Find the nearest rows with text on either side: a hunk may extend what they belong to."""
    above = next((r for r in range(hunk.start - 1, -1, -1) if lines[r].strip()), 0)
    below = next((r for r in range(hunk.end, len(lines)) if lines[r].strip()), 0)
    return 1 << above | 1 << below


def _function_rows(symbols: Iterable[Symbol]) -> Rows:
    return rows_of_symbols(symbol for symbol in symbols if symbol.kind is Kind.FUNCTION)


def _without_rows(s: Symbol) -> Symbol:
    """Copy a symbol without its spans, five times as fast as `dataclasses.replace` does."""
    types = s.type, s.bases, s.parameter_types
    return Symbol(s.name, s.parent, s.kind, (), *types, s.damaged, given=s.given)
