"""SQL: tables, views and their columns, and what migrations do to them.

No grammar covers the dialects, and names need none: a statement is a list of tokens in which
brackets nest, and the few words that lead to a name are the same everywhere.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from memex_v1.code.language import Language
from memex_v1.code.outline import RETIRED, Kind, Span, Symbol, qualify

_TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?\*/|^\#[^\n]*)
      | (?P<text>'(?:[^']|'')*'|(?P<tag>\$\w*\$).*?(?P=tag))
      | (?P<quoted>"[^"\n]+"|`[^`\n]+`|(?<![\w\]])\[[^\W\d][^\]\n]*\])
      | (?P<word>[\w$]+) | \S""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_UNDOING = re.compile(r"^--\s*(?:\+goose|\+?migrate:?)\s*down\b", re.IGNORECASE | re.MULTILINE)
_FILLERS = {"if", "not", "exists", "only", "column"}
_ALTERING = {"drop", "rename", "alter", "modify", "change"}
_CONSTRAINTS = {"constraint", "primary", "foreign", "unique", "check", "exclude", "like"}
_INDEXES = {"key", "index", "fulltext", "spatial"}
_SIZED = {"varchar", "char", "nvarchar", "varbinary", "decimal", "numeric", "int", "integer"}


class Token(NamedTuple):
    word: str  # the same for every case and choice of quotes
    name: str  # as it is written, if it can be a name
    row: int
    depth: int  # of brackets; a bracket itself is outside


Tokens = Sequence[Token]


class Sql(Language):
    by_name = False
    parsed_bytes = 200_000  # a larger file is a dump

    def scan(self, text: str) -> list[tuple[Symbol, str]]:
        schema = _Schema()
        for statement in _statements(_UNDOING.split(text)[0]):
            if statement:
                schema.read(statement)
        return [(symbol, schema.spellings[name]) for name, symbol in schema.symbols.items()]


class _Schema:
    def __init__(self) -> None:
        self.symbols: dict[str, Symbol] = {}
        self.spellings: dict[str, str] = {}

    def read(self, statement: Tokens) -> None:
        words = [token.word for token in statement[:8]]
        at = next((i for i, word in enumerate(words) if word in ("table", "view")), None)
        if at is None or "(" in words[:at] or "on" in words[:at]:
            return
        name, rest = _named(statement[at + 1 :])
        if name and words[0] == "create":
            self._create(name, statement, rest, is_view=words[at] == "view")
        elif name and words[0] == "alter":
            for action in _split(rest, depth=0):
                self._alter(name, statement[0].row, action)
        elif words[0] == "drop":
            for listed in _split(statement[at + 1 :], depth=0):
                self._add("", _named(listed)[0], statement, retired=True)

    def _create(self, table: str, statement: Tokens, rest: Tokens, is_view: bool) -> None:
        is_listed = bool(rest) and rest[0].word == "("
        parts = _split(_bracketed(rest), depth=1) if is_listed else _selected(rest)
        columns = [part for part in parts if not is_listed or not _is_constraint(part)]
        named = [(column[0 if is_listed else -1].name, column) for column in columns]
        owned = {id(token) for name, column in named if name for token in column}
        own = [t for t in rest if id(t) not in owned and (t.word != "," or t.depth > is_listed)]
        symbol = self._add("", table, statement, spelled=own)
        is_open = statement[-1].depth > 0 or statement[-1].word == "("
        symbol.damaged = is_open or not (rest or is_view)
        for name, column in named:
            self._add(table, name, column, spelled=column[1:] if is_listed else column)

    def _alter(self, table: str, row: int, action: Tokens) -> None:
        verb, (name, rest) = action[0].word, _named(action[1:])
        words = [token.word for token in action]
        if verb == "rename" and words[1:2] in (["to"], ["as"]):
            self._add("", table, action, retired=True, start=row)
        elif verb == "add" and not _is_constraint(action[1:]):
            self._add(table, name, action, spelled=rest, start=row)
        elif verb in _ALTERING and name and words[1] not in _CONSTRAINTS | _INDEXES:
            retired = verb != "alter" or "type" in words[2:]
            self._add(table, name, action, retired=retired, start=row)

    def _add(
        self,
        table: str,
        leaf: str,
        tokens: Tokens,
        *,
        spelled: Tokens | None = None,
        retired: bool = False,
        start: int | None = None,
    ) -> Symbol:
        """Add a statement to a name's symbol. The last one says whether the name is still there."""
        name, first = qualify(table, leaf), tokens[0].row
        first = start if start is not None and start == first - 1 else first
        symbol = Symbol(name, table, Kind.KEY, ())
        if leaf:
            symbol = self.symbols.setdefault(name, symbol)
            symbol.spans += (Span(first, tokens[0].row + 1, tokens[-1].row + 1),)
            symbol.type = RETIRED if retired else ()
            words = (token.word for token in (tokens if spelled is None else spelled))
            self.spellings[name] = f"{self.spellings.get(name, '')};{' '.join(words)}"
        return symbol


def _statements(text: str) -> Iterator[Tokens]:
    """Split into statements. One that lacks its semicolon ends where a line starts the next."""
    statement: list[Token] = []
    row = depth = last = 0
    for match in _TOKEN.finditer(text):
        row, last = row + text.count("\n", last, match.start()), match.start()
        if match["comment"]:
            continue
        name = match["word"] or (match["quoted"] or "")[1:-1]
        word = name.lower() or match[0]
        is_first = text[last - 1 : last] in ("", "\n") and bool(match["word"])
        follows = text[match.end() : match.end() + 7].lower().split()[:1]
        starts = word in ("create", "go") or (word in ("alter", "drop") and follows == ["table"])
        if word == ";" or (is_first and starts):
            yield statement
            statement, depth = [], 0
        if word != ";":
            depth = max(depth - (word == ")"), 0)
            statement.append(Token(word, name, row, depth))
            depth += word == "("
    yield statement


def _named(tokens: Tokens) -> tuple[str, Tokens]:
    """Split off the name that `tokens` start with, without its schema."""
    at = next((i for i, token in enumerate(tokens) if token.word not in _FILLERS), len(tokens))
    while at + 2 < len(tokens) and tokens[at + 1].word == ".":
        at += 2
    return (tokens[at].name, tokens[at + 1 :]) if at < len(tokens) else ("", ())


def _bracketed(tokens: Tokens) -> Tokens:
    return tokens[1 : next((i for i, t in enumerate(tokens) if i and not t.depth), len(tokens))]


def _split(tokens: Tokens, depth: int) -> list[Tokens]:
    commas = [i for i, token in enumerate(tokens) if (token.word, token.depth) == (",", depth)]
    return [tokens[a + 1 : b] for a, b in pairwise([-1, *commas, len(tokens)]) if b > a + 1]


def _selected(query: Tokens) -> list[Tokens]:
    """List the terms of the outermost SELECT."""
    outer = [(token.word, at) for at, token in enumerate(query) if not token.depth]
    start = next((at + 1 for word, at in outer if word == "select"), len(query))
    end = next((at for word, at in outer if word == "from" and at > start), len(query))
    return _split(query[start:end], depth=0)


def _is_constraint(part: Tokens) -> bool:
    """`KEY by_name (name)` is an index, and `key VARCHAR(20)` a column."""
    words = [token.word for token in part[:4]]
    if words and words[0] in _INDEXES:
        return "(" in words and words[1] not in _SIZED and not {"check", "references"} & {*words}
    return not words or words[0] in _CONSTRAINTS
