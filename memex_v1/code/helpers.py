"""Find a function's helpers: the private functions of its file that nothing else there uses."""

import re
from collections.abc import Iterator

from memex_v1.code.fit.signatures import grants_of, signatures_of
from memex_v1.code.lines import pick, rows_of
from memex_v1.code.outline import TEXT, Kind, Symbol
from memex_v1.code.source import Source, SymbolInSource
from memex_v1.util.cache import Cache

# In any language's words, the grants that let other files use a definition.
SHARED_GRANTS = frozenset(
    {"package", "protected", "internal", "public", "open", "heirs", "all", "super", "crate", "pub"}
)

_WORD = re.compile(r"#?[\w$]+[?!]?")
_MOST = 30  # candidates of one function
_known: Cache[tuple[str, str], list[str]] = Cache(5_000, lambda names: len(names) + 1)


def helpers_of(source: Source, name: str) -> list[Symbol]:
    """Return the helpers of a function or a class, with the helpers' own helpers."""
    symbols = source.outline.symbols
    if name not in symbols or symbols[name].kind not in (Kind.FUNCTION, Kind.CLASS):
        return []
    names = _known.get((source.version, name))
    if names is None:
        names = _known.add((source.version, name), _find(source, symbols[name]))
    return [symbols[each] for each in names]


def _find(source: Source, owner: Symbol) -> list[str]:
    users = {each.name: _users(source, each) for each in _named_from(source, owner)}
    helpers: list[str] = []
    while True:
        inside = tuple(f"{name}." for name in (owner.name, *helpers))
        found = [
            name
            for name, scopes in users.items()
            if name not in helpers and scopes and all(f"{s}.".startswith(inside) for s in scopes)
        ]
        if not found:
            return helpers
        helpers += found


def _named_from(source: Source, owner: Symbol) -> Iterator[Symbol]:
    """Yield the private functions that the owner names, those that they name, and so on."""
    functions = [
        symbol
        for symbol in source.outline.symbols.values()
        if symbol.kind is Kind.FUNCTION and not symbol.rows & owner.rows
    ]
    reached, lines = [owner], source.lines
    for caller in reached:
        words = set(_WORD.findall("\n".join(pick(lines, caller.rows))))
        words |= {word.rstrip("?!") for word in words}
        for symbol in functions:
            if symbol.leaf in words and symbol not in reached and _is_private(source, symbol):
                if len(reached) > _MOST:
                    return
                reached.append(symbol)
                yield symbol


def _users(source: Source, function: Symbol) -> set[str]:
    """Return the other symbols that refer to a function's name, and "" for the top level."""
    rows = rows_of(row for row, line in enumerate(source.lines) if function.leaf in line)
    uses = source.references(rows & ~function.rows)
    return {use.scope for use in uses if use.chain[-1] == function.leaf and use.chain[0] != TEXT}


def _is_private(source: Source, function: Symbol) -> bool:
    language, leaf = source.language, function.leaf
    if language is None or language.is_constructor(function) or leaf.endswith("__"):
        return False
    if language.name == "go":
        return not leaf[0].isupper()
    if language.export and not function.parent:
        return language.export + leaf not in source.outline.symbols
    if leaf.startswith(("_", "#")):
        return True
    if language.name == "python" or (language.name == "php" and not function.parent):
        return False  # nothing but the name can mark these as private
    grants = grants_of(signatures_of(SymbolInSource(source, function)))
    return grants.isdisjoint({*SHARED_GRANTS, "shared"})  # the last is C's
