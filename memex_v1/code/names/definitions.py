"""Find the names that a file defines: by its outline, and by the forms of its lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memex_v1.code.languages import DATA
from memex_v1.code.names.forms import (
    DATA_FILES,
    MARKUP,
    MESSAGES,
    TERRAFORM,
    Sort,
    forms_for,
    is_one_of,
)
from memex_v1.code.names.mentions import code_of
from memex_v1.code.names.spelling import key_of, route_keys
from memex_v1.code.outline import Kind, Symbol
from memex_v1.code.source import Source
from memex_v1.util.cache import Cache
from memex_v1.util.paths import imported_name


class Definition(NamedTuple):
    name: str
    row: int
    sort: Sort
    owners: tuple[str, ...] = ()  # what it is part of: its class or table, or else its file
    leads: tuple[str, ...] = ()  # the words that qualify it: `var` in `var.region`
    symbol: Symbol | None = None
    parameters: int = 0  # of the path that a route's name stands for
    is_entry: bool = False  # of an object literal, which may only repeat a name from elsewhere

    @property
    def key(self) -> str:
        return "".join(route_keys(self.name)[:1]) if self.sort is Sort.ROUTE else key_of(self.name)

    @property
    def identity(self) -> tuple[object, ...]:
        """What it has in common with itself in another version of its file."""
        name = self.key if self.sort is Sort.ROUTE else self.name
        return name, self.sort is Sort.CONTEXT, self.owners, self.leads, self.parameters


_MAX_LINE = 300  # characters
_RUNNERS = "run", "yarn", "pnpm"  # of a package's scripts
_OBJECT = re.compile(r"""\s*(?:export )?(?:(?:const|let|var) (?!enum)|default \{|["'\w-]+: )""")
_SORTS = {Kind.KEY: Sort.KEY, Kind.FIELD: Sort.FIELD, Kind.IMPORT: Sort.IMPORT}

_found: Cache[tuple[str, str], list[Definition]] = Cache(100_000, lambda found: len(found) + 10)


def is_terraform(path: str) -> bool:
    return is_one_of(TERRAFORM, path)


def is_markup(path: str) -> bool:
    return is_one_of(MARKUP, path)


def has_messages(path: str) -> bool:
    """Whether a file holds the texts of one language."""
    return is_one_of(f"{MESSAGES}.*", path)


def find_definitions(path: str, source: Source) -> list[Definition]:
    known = _found.get((path, source.version))
    if known is None:
        found = [*_in_outline(path, source), *_in_lines(path, source)]
        known = _found.add((path, source.version), found)
    return known


def _in_outline(path: str, source: Source) -> Iterator[Definition]:
    outline, lines = source.outline, source.lines
    merging: dict[tuple[str, ...], list[str]] = {}  # the maps that merge a YAML anchor in
    for symbol in outline.symbols.values():
        for base in symbol.bases if symbol.kind is Kind.KEY else ():
            merging.setdefault(base, []).append(symbol.parent)
    for symbol in outline.symbols.values():
        if symbol.spans:
            holder = outline.symbols.get(symbol.parent)
            parents = symbol.parent, *(merging.get(holder.type, ()) if holder else ())
            owners = tuple(_last_name(parent) or imported_name(path) for parent in parents)
            sort = _SORTS.get(symbol.kind, Sort.SYMBOL)
            leads = _RUNNERS if sort is Sort.KEY and symbol.parent == "scripts" else ()
            is_entry = sort is not Sort.KEY and bool(holder and _OBJECT.match(lines[holder.row]))
            yield Definition(symbol.leaf, symbol.row, sort, owners, leads, symbol, 0, is_entry)


def _last_name(name: str) -> str:
    return re.sub(r"\.?\[[^\[\]]*\]", "", name).rpartition(".")[2]


def _parameters_of_path(lines: list[str], row: int) -> int:
    """Count the parameters in the call of `path` that reaches a row."""
    _, call, arguments = " ".join(lines[max(row - 4, 0) : row + 1]).rpartition("path(")
    return arguments.count("<") if call else 0


def _in_lines(path: str, source: Source) -> Iterator[Definition]:
    forms, owner, block = forms_for(path), "", ""
    if source.format in DATA:  # a large file has no outline
        forms = [(f, p) for f, p in forms if f.files == DATA_FILES or source.is_unparsed]
    lines = code_of(path, source.text).lines if forms else []
    for row, line in enumerate(lines):
        if line[:1].strip():
            owner, block = "", line
        for form, pattern in forms if 0 < len(line) <= _MAX_LINE else ():
            for match in pattern.finditer(line) if block.startswith(form.inside) else ():
                name, lead = match["name"], match.groupdict().get("lead") or form.leads
                owners = () if lead or form.sort is Sort.STRING else (owner or imported_name(path),)
                if form.owner:
                    owners = tuple(re.findall(form.owner, line)[:1])
                count = _parameters_of_path(lines, row) if "reverse" in form.leads else 0
                yield Definition(name, row, form.sort, owners, tuple(lead.split()), None, count)
                owner = name if form.opens else owner
