"""The data model of a parsed file: the symbols that it defines or imports, and its references."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from memex_v1.code.lines import Rows, span, union

RETIRED = ("<retired>",)  # the type of a table or column that a file drops, renames or retypes
WHOLE = "="  # what `require` gives: the value of `module.exports =` or `export =`, if there is one

# An expression, reduced to the names that lead to its value: `make(1).cart.total` is
# ("make", CALL, "cart", "total"). A class and its instances have the same members, and so have a
# function and its result, which makes properties work. CALL only matters for foreign functions.
Chain = tuple[str, ...]
CALL = "<call>"
MANY = "<many>"  # a built-in collection of what comes before: `Item[]` is ("Item", MANY)
EACH = "<each>"  # an element of what comes before: `items[0]` is ("items", EACH)
GIVEN = "<given>"  # what it gives its callback: `s` in `useCart((s) => …)` is ("useCart", GIVEN)

# A chain starts with a name, with `module(...)`, or with one of these.
SELF = "<self>"
SUPER = "<super>"
UNKNOWN = "<unknown>"  # an expression of a type that cannot be told
LITERAL = "<literal>"  # a value of a built-in type
TEXT = "<text>"  # the next name is a word in a string
INJECTED = "<injected>"  # the next name is that of a fixture, which a test takes
MODULE = "<module>"
FIXTURE = "fixture "  # the name of the symbol that declares a fixture starts with this
STAR = "*"  # the name of an import that brings in all of a module's names starts with this


def module(specifier: str) -> str:
    return MODULE + specifier


class Kind(Enum):
    """The kinds of symbol. When several query patterns claim one node, the first of these wins."""

    FUNCTION = auto()
    CLASS = auto()  # also an interface, struct, enum, trait or table
    NAMESPACE = auto()
    FIELD = auto()
    VARIABLE = auto()
    KEY = auto()  # of a data file; also a table's column
    IMPORT = auto()


# What one of these has for members is a part of it, and also a symbol of its own.
HOLDERS = (Kind.FUNCTION, Kind.FIELD, Kind.VARIABLE)


class Span(NamedTuple):
    start: int
    body: int  # the first row after the signature
    end: int


@dataclass(slots=True)
class Symbol:
    name: str  # qualified within the file: "Cart.total"
    parent: str
    kind: Kind
    spans: tuple[Span, ...]  # several for overloads, accessors and conditional definitions
    type: Chain = ()  # its declared type, return type or value; for an import, what it brings in
    bases: tuple[Chain, ...] = ()
    parameter_types: tuple[Chain, ...] = ()
    damaged: bool = False  # some of its lines could not be parsed
    late: bool = False  # a field that a new instance lacks until some method sets it
    given: tuple[Chain, ...] = ()  # what its value was made from: `Tag` in `memo(Tag)`

    @property
    def leaf(self) -> str:
        return self.name[len(self.parent) + 1 :] if self.parent else self.name

    @property
    def has_name_of_class(self) -> bool:
        """Whether it is a constructor that is named as its class, so that its name means that."""
        return self.leaf == self.parent.rpartition(".")[2]

    @property
    def row(self) -> int:
        return self.spans[0].start

    @property
    def rows(self) -> Rows:
        rows = 0
        for start, _, end in self.spans:
            rows |= span(start, end)
        return rows

    @property
    def signature(self) -> Rows:
        rows = 0
        for start, body, _ in self.spans:
            rows |= span(start, body)
        return rows


def qualify(parent: str, leaf: str) -> str:
    return f"{parent}.{leaf}" if parent else leaf


class Reference(NamedTuple):
    chain: Chain  # with local names replaced by what they stand for
    scope: str  # the symbol that it stands in
    start: int
    end: int
    called: bool = False
    qualifier: bool = False  # it only leads to a member, as `Color` in `Color.RED`
    imported: bool = False  # it stands in an import
    column: int = 0  # the byte of its first row at which its last name ends

    @property
    def rows(self) -> Rows:
        return span(self.start, self.end)


class Outline:
    """The symbols of one source, by qualified name."""

    __slots__ = ("_children", "damage", "star_imports", "symbols")

    def __init__(self, symbols: Iterable[Symbol] = (), damage: Rows = 0) -> None:
        self.symbols = {symbol.name: symbol for symbol in symbols}
        self.damage = damage  # the rows that could not be parsed
        self._children: dict[str, list[Symbol]] = {}
        for symbol in self.symbols.values():
            self._children.setdefault(symbol.parent, []).append(symbol)
        self.star_imports = [
            s for s in self.symbols.values() if s.kind is Kind.IMPORT and STAR in s.name
        ]

    def children(self, name: str) -> list[Symbol]:
        return self._children.get(name, [])

    def descendants(self, name: str) -> list[Symbol]:
        """List a symbol's children, then theirs, and so on."""
        found = list(self.children(name))
        for symbol in found:
            found += self.children(symbol.name)
        return found

    def holder_of(self, member: Symbol) -> Symbol | None:
        """Return the outermost function or value that a symbol is a member of."""
        holder, owner = None, self.symbols.get(member.parent)
        while owner:
            holder = owner if owner.kind in HOLDERS else holder
            owner = self.symbols.get(owner.parent)
        return holder

    def held_member(self, holder: Symbol, leaf: str) -> Symbol | None:
        """Find a member, or one in a group of them, as `add` in `{ actions: { add } }`."""
        groups = (holder, *self.children(holder.name))
        return next(filter(None, (self.symbols.get(qualify(g.name, leaf)) for g in groups)), None)

    def is_store(self, symbol: Symbol) -> bool:
        """Whether a symbol is a function or a value that holds functions, and not only data."""
        members = self.descendants(symbol.name) if symbol.kind in HOLDERS else ()
        return any(member.kind is Kind.FUNCTION for member in members)

    def own_rows(self, symbol: Symbol) -> Rows:
        """Return a symbol's rows without its children that stand alone, such as methods."""
        rows = symbol.rows
        for child in self.children(symbol.name):
            if stands_alone(child, symbol):
                rows &= ~child.rows
        return rows | symbol.signature

    def at(self, rows: Rows) -> list[Symbol]:
        """List the symbols that reach into `rows`, outer ones too."""
        first, last = (rows & -rows).bit_length() - 1, rows.bit_length()
        found = (
            symbol
            for symbol in self.symbols.values()
            for start, _, end in symbol.spans
            if start < last and end > first and rows & span(start, end)
        )
        return list({symbol.name: symbol for symbol in found}.values())

    def other_definitions(self, rows: Rows, constructors: Collection[str]) -> Rows:
        """Return the rows of the functions and classes that do not reach into `rows`."""
        touched = self.at(rows)
        names = {symbol.name for symbol in touched}
        # Whether a class has a constructor can say what its fields mean.
        names |= {qualify(name, leaf) for name in names for leaf in constructors}
        others = rows_of_symbols(
            symbol
            for symbol in self.symbols.values()
            if symbol.kind in (Kind.FUNCTION, Kind.CLASS)
            and symbol.name not in names
            and (symbol.parent in names or symbol.parent not in self.symbols)
        )
        return others & ~rows_of_symbols(s for s in touched if s.kind in HOLDERS) & ~rows


def rows_of_symbols(symbols: Iterable[Symbol]) -> Rows:
    return union(symbol.rows for symbol in symbols)


def stands_alone(child: Symbol, parent: Symbol) -> bool:
    """Whether `child` is compared by itself, as all are but a class's fields and held members."""
    if parent.kind in HOLDERS:
        return False
    return parent.kind is not Kind.CLASS or child.kind is not Kind.FIELD
