"""What Vue, Svelte and Astro share: how scripts, template and props make one text of TSX."""

import re
from bisect import bisect
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import ClassVar

from tree_sitter import Node

from memex_v1.code.language import Files, Language
from memex_v1.code.languages.components.markup import CUT, Piece, Reader
from memex_v1.code.languages.components.props import Props, Splice, span_of
from memex_v1.code.languages.components.template import ScriptsAndTemplate
from memex_v1.code.languages.typescript.language import Tsx
from memex_v1.code.lines import Rows, pick, row_numbers, split
from memex_v1.code.nodes import has_child, parent_type
from memex_v1.code.outline import Kind, Outline, Span, Symbol
from memex_v1.code.parse.definitions import ParsedText
from memex_v1.code.parse.embedded import Embedded, Embedding
from memex_v1.code.parse.outlining import find_outline
from memex_v1.code.parse.trees import parse

_TYPED = re.compile(r"""\blang=["']?t(?:s|ypescript)""")
_ELEMENTS = re.compile(r"""\blang=["']?[jt]sx""")
_CAST = re.compile(
    r"([=(,:?\[] ?|\breturn )<[A-Za-z][\w.\[\] |]{1,80}(?:<[\w.\[\] |,]{1,80}>)?>(?=[\w$\[{])"
)


class Component(Tsx, Embedding):
    """Goes by the name of the language that its scripts are in, whose conventions hold in it."""

    parsed_bytes = 150_000  # its scripts are parsed whole
    reader: ClassVar[type[Reader]]
    declares_props: ClassVar[str]  # a regex for a line that starts to declare some

    def __init__(self, name: str) -> None:
        super().__init__("javascript" if name == "javascript" else "tsx")

    def find_props(self, props: Props, statements: Sequence[Node]) -> None:
        """Gather the props from the top-level statements of the scripts that can have any."""
        raise NotImplementedError

    def aliases(self, outline: Outline) -> Iterable[Symbol]:
        """List the names by which the template has members of the scripts' definitions."""
        return ()

    def rewrite(self, script: str) -> str:
        """Rewrite what means more in a script than it does in TypeScript, and keep the rows."""
        return script

    def dialect(self, text: str) -> Language:
        return self if _TYPED.search(text) else self._untyped

    @cached_property
    def _untyped(self) -> Language:
        return type(self)("javascript")

    def is_required(self, field: Node, definition: Node) -> bool:
        if parent_type(definition) == "ambient_declaration":
            return not has_child(field, "?")
        return super().is_required(field, definition)

    def may_offer(self, name: str, path: str, files: Files) -> bool:
        return name == "default" or super().may_offer(name, path, files)

    def neighbours(self, name: str, origin: str, files: Files) -> Iterable[str]:
        return ()  # it is a module, even without an import

    def extract(self, text: str) -> Embedded:
        text = text.replace(CUT, "␀")
        reader = self.reader(text)
        reader.read()
        bodies = (self._as_tsx(text[s.start : s.end], text) for s in reader.scripts)
        pieces = (
            Piece(s.start, CUT + b + CUT) for s, b in zip(reader.scripts, bodies, strict=True)
        )
        scripts = reader.render(pieces, 0, len(text))
        props = self._read_props(reader, scripts)
        scripts = _spliced(scripts, props.splices)
        own = find_outline(self, scripts.replace(CUT, " "))
        implied, outline = self._with_props(own, reader, props)
        return ScriptsAndTemplate(self, reader, outline, scripts, implied)

    def _as_tsx(self, script: str, text: str) -> str:
        """Rewrite a script. A cast such as `<Item>value` would open an element, so it goes."""
        script = self.prepare(self.rewrite(script))
        if _CAST.search(script) and not _ELEMENTS.search(text) and parse(self, script).has_error:
            return _CAST.sub(r"\1", script)
        return script

    def _read_props(self, reader: Reader, marked: str) -> Props:
        scripts = marked.replace(CUT, " ")
        root = parse(self, scripts)
        if root.has_error:
            root = parse(self, _spaced_out(scripts, find_outline(self, scripts).damage))
        cuts = [found.start() for found in re.finditer(CUT.encode(), _encoded(marked))]
        placed = ((node, bisect(cuts, node.start_byte) // 2) for node in root.named_children)
        apart = {index for index, script in enumerate(reader.scripts) if script.is_module}
        props = Props(root)
        self.find_props(props, [node for node, index in placed if index not in apart])
        return props

    def _with_props(self, own: Outline, reader: Reader, props: Props) -> tuple[str, Outline]:
        """Write what the props imply, and add its symbols, on the rows that they come from."""
        name = props.name or ("$Props" if "Props" in own.symbols else "Props")
        tree = ParsedText.of(self, code := props.write(name))
        first = reader.row(reader.scripts[0].start) if reader.scripts else 0
        spans = tuple(sorted(map(span_of, props.declaring))) or (Span(first, first + 1, first + 1),)
        is_unsure = (
            tree.root.has_error
            or not all(script.is_closed for script in reader.scripts)
            or re.search(self.declares_props, "\n".join(pick(split(reader.text), own.damage)))
        )
        for symbol in tree.symbols.values():
            prop = props.props.get(symbol.name.partition(".")[2])
            symbol.spans = (span_of(prop.node),) if prop else spans
            symbol.damaged = bool(own.damage & symbol.rows)
        if is_unsure:
            _doubt([*tree.symbols.values(), *own.symbols.values()], own.damage)
        chains = {local: (node, (name, *steps)) for local, (node, steps) in props.locals.items()}
        bound = (
            Symbol(local, "", Kind.IMPORT, (span_of(node),), chain)
            for local, (node, chain) in (chains | props.exposed).items()
        )
        aliases = (each for each in (*self.aliases(own), *bound) if each.name not in own.symbols)
        return code, Outline([*own.symbols.values(), *tree.symbols.values(), *aliases], own.damage)


def _doubt(symbols: Iterable[Symbol], damage: Rows) -> None:
    """Mark what may be the props as half-written, and the export's signature too."""
    for symbol in symbols:
        symbol.damaged |= symbol.name.endswith("Props") or symbol.name == "default"
        if symbol.name == "default" and damage:
            end = damage.bit_length()
            symbol.spans += (Span(end - 1, end, end),)


def _spaced_out(text: str, rows: Rows) -> str:
    """Blank some rows, and keep every other byte in its place."""
    lines = text.split("\n")
    for row in row_numbers(rows):
        lines[row] = " " * len(_encoded(lines[row]))
    return "\n".join(lines)


def _spliced(text: str, splices: Iterable[Splice]) -> str:
    """Apply splices. What they replace leaves its line ends and cuts behind."""
    data, parts, at = _encoded(text), [], 0
    for start, end, new in sorted(splices, key=lambda each: (each.start, each.text != "}")):
        parts += [data[at:start], new.encode(), re.sub(rb"[^\n\0]", b"", data[start:end])]
        at = end
    return b"".join([*parts, data[at:]]).decode(errors="replace")


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")
