"""Read a component's markup: find its scripts, and turn its template into statements of TSX."""

import re
from bisect import bisect, bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import ClassVar, NamedTuple

_ATTRIBUTE = re.compile(
    r"[\s/]*(?:(?P<end>>|(?=<)|\Z)|(?=\{)|(?P<name>[^\s=<>]+?)(?=/?>|[\s=<]|\Z)|=)"
)
_EQUALS = re.compile(r"\s*=\s*")
_UNQUOTED = re.compile(r"(?:[^\s>/]|/(?!>))*")
_SCRIPT_AT_MARGIN = re.compile(r"^<script\b", re.MULTILINE)
_BLOCK_AT_MARGIN = re.compile(r"^<(?:script|template|style)\b|\Z", re.MULTILINE)
_SCRIPT_TYPE = re.compile(r"module|(?:text|application)/(?:java|type)script|[jt]sx?|typescript")
_STYLE_LAYOUT = re.compile(r"""["']|\b0(?=\.\d)""")
_WORD = re.compile(r"[\w.#-]+|\S")
_NO_CONTENT = re.compile(r"\s*</")
_PROP_NAME = re.compile(r"[A-Za-z_$][\w$-]*")
_CAPITALIZED = re.compile(r"[A-Z]\w*")
_DYNAMIC = (("component", "is"), ("svelte:component", "this"))  # a tag, and what names its kind
_PLAIN_TEXT = re.compile(r"[\w./-]*")
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source"}
_VOID |= {"track", "wbr"}
_MOST_UNCLOSED = 8  # each costs a search to the end, so what follows so many is only markup
_MOST_PARTS = 5_000  # tags, attributes and texts; what follows them is only markup too

SPREAD = "..."
CUT = "\0"  # marks either end of a script


class Piece(NamedTuple):
    """Some code, and the place in the file that it stands for."""

    at: int
    code: str
    frame: str = ""  # what it must parse in, at "%s"; none if nobody wrote it by hand
    statement: int | None = None  # where the one that it is part of starts, if that binds no name


class Script(NamedTuple):
    start: int
    end: int
    is_module: bool = False  # it runs apart from the component's instances, and has no props
    is_closed: bool = True


class Attribute(NamedTuple):
    name: str  # empty for `{name}` and `{...rest}`
    at: int  # of its value, if it has one
    value: str | None = None  # as it is written, unless it has expressions
    expressions: tuple[Piece, ...] = ()


class Purpose(Enum):
    """What an attribute's code is to its element."""

    VALUE = auto()
    TEXT = auto()  # a prop that is written as plain text
    LOOP = auto()  # names for the element and its content
    SLOT = auto()  # names for its content


class Part(NamedTuple):
    purpose: Purpose
    at: int
    code: str
    prop: str = ""  # the one that it gives, or SPREAD


class Opened(NamedTuple):
    name: str
    blocks: int  # those of the code that end with it
    tag_end: int | None = None  # for a component, the index of the piece that ends its element


class Reader:
    """Reads markup once, from the top. A subclass knows one framework's attributes and braces."""

    opening: ClassVar[str] = r"\{"  # a regex for what starts an expression in text

    def __init__(self, text: str) -> None:
        self.text = text
        self.scripts: list[Script] = []
        self.pieces: list[Piece] = []
        self.markup: list[str] = []
        self.stack: list[Opened] = []
        self.unclosed = 0
        self.counts: Counter[str] = Counter()  # of the names in the stack
        self._breaks = [found.start() for found in re.finditer("\n", text)]
        self._limits = [*(found.start() for found in _SCRIPT_AT_MARGIN.finditer(text)), len(text)]
        self._last_script_end = text.rfind("</script")
        self._token = re.compile(rf"<!--|<(/?)([A-Za-z][\w.:-]*|(?=>))|{self.opening}|\Z")

    def read(self) -> None:
        """Read the file. The template is one block, so that it defines no symbol."""
        self.pieces.append(Piece(0, "{"))
        at = self.frontmatter()
        while at < len(self.text):
            at = self.step(at)
        self.close_all(at)
        self.pieces.append(Piece(at, "}"))

    def frontmatter(self) -> int:
        """Read what comes before the markup, and return where it ends."""
        return 0

    def step(self, at: int) -> int:
        """Read up to the end of the next tag, comment or expression."""
        token = self._token.search(self.text, at)
        if token is None or not token[0] or self.has_given_up:
            self.markup.append(self.text[at : (end := self.limit(at))])
            return (
                self._element("script", end, end + len("<script")) if end < len(self.text) else end
            )
        self.markup.append(self.text[at : token.start()])
        if token[0] == "<!--":
            closing = self.find("-->", token.end(), len(self.text))
            return token.end() if closing is None else closing + len("-->")
        if token[2] is None:
            return self.interpolation(token.start())
        if token[1]:
            self.close(token[2], token.start())
            return self._attributes(token.end())[1]
        return self._element(token[2], token.start(), token.end())

    def interpolation(self, at: int) -> int:
        """Read the braces that open at `at`, and return where they end."""
        raise NotImplementedError

    def value(self, name: str, at: int) -> tuple[Attribute, int]:
        """Read an attribute's value, and return where it ends."""
        quote = self.text[at : at + 1]
        if quote in ('"', "'"):
            end = self.find(quote, at + 1, self.limit(at))
            if end is not None:
                return Attribute(name, at + 1, self.text[at + 1 : end]), end + 1
        word = _UNQUOTED.match(self.text, at, self.limit(at))
        written = word[0] if word else ""
        return Attribute(name, at, written), max(at + len(written), at + (not name))

    def parts(self, attribute: Attribute) -> Iterable[Part]:
        """List the code in an attribute."""
        name, at, value, expressions = attribute
        if not expressions:
            return [Part(Purpose.TEXT, at, value or "", name)]
        if not name:
            code = expressions[0].code.strip()
            name = SPREAD if code.startswith(SPREAD) else code
        first, *others = (Part(Purpose.VALUE, each.at, each.code) for each in expressions)
        code = first.code.replace(SPREAD, "", 1) if name == SPREAD else first.code
        return [first._replace(code=code, prop=name), *others]

    def component(self, tag: str) -> str:
        """Return the name of the component that a tag means, or none for the platform's own."""
        return tag if re.fullmatch(r"[A-Z]\w*|\w+(?:\.\w+)+", tag) else ""

    def is_raw(self, tag: str, attributes: dict[str, str | None]) -> bool:
        """Whether an element's content is neither template nor script."""
        return tag in ("script", "style")

    def holds_script(self, at: int) -> bool:
        """Whether a script is the component's. One at the margin is, whatever is left open."""
        if self.limit(at) == at:
            self.close_all(at)
        return not self.stack

    def entered(self) -> None:
        """Note that the content of a component's element begins."""

    @property
    def has_given_up(self) -> bool:
        return self.unclosed > _MOST_UNCLOSED or len(self.markup) > _MOST_PARTS

    def row(self, at: int) -> int:
        return bisect_left(self._breaks, at)

    def limit(self, at: int) -> int:
        """Return where the next script starts, which no half-written markup may swallow."""
        return self._limits[min(bisect(self._limits, at - 1), len(self._limits) - 1)]

    def find(self, closing: str, at: int, limit: int) -> int | None:
        end = -1 if self.has_given_up else self.text.find(closing, at, limit)
        self.unclosed += end < 0
        return None if end < 0 else end

    def use(self, at: int, code: str) -> None:
        self.pieces.append(Piece(at, f"[{code}];", "%s", at))

    def declare(self, at: int, code: str) -> None:
        self.pieces.append(Piece(at, f"var {code};", "%s"))

    def open(self, opened: Opened) -> None:
        self.stack.append(opened)
        self.counts[opened.name] += 1

    def close(self, name: str, at: int) -> None:
        """Close the innermost element or block of a name, and all that is still open in it."""
        while self.counts[name]:
            opened = self.stack.pop()
            self.counts[opened.name] -= 1
            self.markup.append("</>")
            self.pieces.append(Piece(at, "}" * opened.blocks))
            if opened.name == name:
                break

    def close_all(self, at: int) -> None:
        while self.stack:
            self.close(self.stack[-1].name, at)

    def render(self, pieces: Iterable[Piece], start: int, end: int) -> str:
        """Join pieces, each on its row, to a text that has the rows from `start` to `end`."""
        found, row = [], self.row(start)
        for at, code, _, _ in (*pieces, Piece(end, "")):
            gap = max(self.row(at) - row, 0)
            found.append("\n" * gap + code)
            row += gap + code.count("\n")
        return "".join(found)

    def _attributes(self, at: int) -> tuple[list[Attribute], int]:
        found, limit = [], self.limit(at)
        while (match := _ATTRIBUTE.match(self.text, at, limit)) and match["end"] is None:
            name, at = match["name"] or "", match.end()
            equals = _EQUALS.match(self.text, at, limit)
            if name and not equals:
                found.append(Attribute(name, match.start("name")))
            else:
                attribute, at = self.value(name, equals.end() if equals else at)
                found.append(attribute)
            if len(found) > _MOST_PARTS:
                return found, at
        return found, match.end() if match else at

    def _element(self, tag: str, start: int, at: int) -> int:
        attributes, end = self._attributes(at)
        written = {each.name: each.value for each in attributes}
        is_empty = self.text.endswith("/>", start, end) or tag in _VOID
        self.markup.append(f"<{tag}")
        if tag == "script" and not is_empty:
            kind = written.get("lang") or written.get("type") or "js"
            if self.holds_script(start) and _SCRIPT_TYPE.fullmatch(kind):
                self.markup += (f"{name}={value}" for name, value in written.items())
                return self._script(end, "module" in (*written, written.get("context")))
        parts = [part for attribute in attributes for part in self._noted_parts(attribute)]
        is_raw = not is_empty and self.is_raw(tag, written)
        self.open(self._tag(tag, start, end, parts))
        if is_empty:
            self.close(tag, end)
        elif is_raw and (stop := self.find(f"</{tag}", end, len(self.text))) is not None:
            content = self.text[end:stop]
            self.markup.append(_plain_style(content) if tag == "style" else content)
            return stop
        elif self.stack[-1].tag_end is not None and not _NO_CONTENT.match(self.text, end):
            self.entered()
        return end

    def _noted_parts(self, attribute: Attribute) -> list[Part]:
        if attribute.name == "style" and attribute.value:
            attribute = attribute._replace(value=_plain_style(attribute.value))
        parts = list(self.parts(attribute))
        is_text = all(part.purpose is Purpose.TEXT for part in parts) or attribute.expressions
        self.markup.append(f"{attribute.name}={attribute.value or '' if is_text else ''}")
        return parts

    def _tag(self, tag: str, start: int, end: int, parts: list[Part]) -> Opened:
        """Write the code of an opening tag. Local names hold in all of their block."""
        loops, slots = (
            [p for p in parts if p.purpose is purpose] for purpose in (Purpose.LOOP, Purpose.SLOT)
        )
        kind, chosen = tag, next((part for part in parts if (tag, part.prop) in _DYNAMIC), None)
        if chosen and chosen.purpose is Purpose.VALUE and _CAPITALIZED.fullmatch(chosen.code):
            kind, parts = chosen.code, [part for part in parts if part is not chosen]
        if not (name := self.component(kind)):
            self.pieces.append(Piece(start, "{" * bool(loops or slots)))
            for part in parts:
                if part.purpose is not Purpose.TEXT:
                    (self.use if part.purpose is Purpose.VALUE else self.declare)(
                        part.at, part.code
                    )
            return Opened(tag, bool(loops or slots))
        self.pieces.append(Piece(start, "{"))
        for part in loops:
            self.declare(start, part.code.replace("\n", " "))
        element = Piece(start, f"<{name}"), *_as_attributes(parts), Piece(end, "/>;")
        self.pieces += [Piece(at, code, frame, start) for at, code, frame, _ in element]
        tag_end = len(self.pieces) - 1
        self.pieces.append(Piece(end, "{"))
        for part in slots:
            self.declare(end, part.code.replace("\n", " "))
        return Opened(tag, 2, tag_end)

    def _script(self, start: int, is_module: bool) -> int:
        end = self.text.find("</script", start) if start <= self._last_script_end else -1
        if end < 0:
            following = _BLOCK_AT_MARGIN.search(self.text, start)
            self.script(Script(start, following.start() if following else start, is_module, False))
        else:
            self.script(Script(start, end, is_module))
        return self.scripts[-1].end

    def script(self, script: Script) -> None:
        """Note a script, and leave the template's blocks for it."""
        blocks = 1 + sum(opened.blocks for opened in self.stack)
        self.pieces.append(Piece(script.start, "}" * (blocks) + CUT))
        self.pieces.append(Piece(script.end, f"{CUT};" + "{" * (blocks)))
        self.scripts.append(script)


def words(markup: Iterable[str]) -> str:
    """Join markup without its layout."""
    return " ".join(_WORD.findall(" ".join(markup)))


def _plain_style(style: str) -> str:
    return _STYLE_LAYOUT.sub("", style.lower().replace(";", " "))


def _as_attributes(parts: list[Part]) -> Iterator[Piece]:
    """Write the parts of a tag as attributes of JSX, where `key` is no prop."""
    for purpose, at, code, prop in parts:
        is_prop = bool(_PROP_NAME.fullmatch(prop))
        if purpose is Purpose.TEXT and is_prop:
            yield Piece(at, f' {prop}="{code if _PLAIN_TEXT.fullmatch(code) else ""}"')
        elif purpose is Purpose.VALUE and prop == SPREAD:
            yield Piece(at, f" {{...{code}}}", "<a%s/>;")
        elif purpose is Purpose.VALUE:
            yield Piece(at, f" {prop if is_prop else 'key'}={{{code}}}", "<a%s/>;")
        elif purpose is not Purpose.TEXT:
            yield Piece(at, f" key={{() => {{var {code};}}}}", "<a%s/>;")
