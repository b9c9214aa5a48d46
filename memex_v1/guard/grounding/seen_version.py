"""Find the version of a symbol that the agent has in mind, from a read of it or of a use."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from memex_v1.code.lines import Rows, row_numbers, rows_of
from memex_v1.code.outline import TEXT, Kind, Reference, Symbol
from memex_v1.code.resolve import Target, Unresolved
from memex_v1.code.source import Source
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.snapshot.seen_file import Reading

_MAX_READINGS = 12  # that are parsed in search of one use


class SeenSymbol(NamedTuple):
    source: Source
    symbol: Symbol
    rows: Rows  # those that were seen; none if it is known only from a use

    @property
    def saw_interface(self) -> bool:
        is_function = self.symbol.kind is Kind.FUNCTION
        return bool(self.rows & (self.symbol.signature if is_function else self.symbol.rows))


def seen_definition(context: CheckContext, path: str, name: str) -> SeenSymbol | None:
    """Return a symbol as it was when the agent last saw any of its lines."""
    seen = context.seen.get(path)
    if seen is None:
        return None
    version, rows = seen.stale.get(name, seen.latest)
    source = context.content.source(version)
    symbol = source.outline.symbols.get(name) if rows else None
    if symbol and (own := rows & source.outline.own_rows(symbol)):
        return SeenSymbol(source, symbol, own)
    return None


def seen_definitions_of(context: CheckContext, path: str, word: str) -> list[SeenSymbol]:
    """Return the seen definitions in a file whose names end in `word`, such as `Cart.word`."""
    names = sorted({*context.last_seen(path).outline.symbols, *context.seen[path].stale})
    seen = (seen_definition(context, path, name) for name in names if name.endswith(word))
    return [s for s in seen if s and s.symbol.leaf == word and s.symbol.kind is not Kind.IMPORT]


def seen_through_use(
    context: CheckContext,
    target: Target,
    used: Target,
    word: str,
    differs: Callable[[SeenSymbol], object] = bool,
) -> SeenSymbol | None:
    """Return `target` as it was when the agent first read a use of `used`, if its file has changed.

    `used` is `target` or something that rests on it, and the edit calls it `word`. To find a use
    costs parses, so none is looked for unless some version that it could lead to `differs`.
    """
    path, name = target.key
    if path in context.seen and context.seen[path].knows_absent(context.content, name):
        return None
    now, worktree = context.now(path), context.worktree
    by_view: dict[str, SeenSymbol | None] = {}

    def older_in(view_id: str) -> SeenSymbol | None:
        if view_id not in by_view:
            view = context.content.view(view_id)
            source = worktree.source(view, path)
            # The views must differ too: a sparse checkout or a filter makes the disk differ.
            changed = source.version != now.version and worktree.differs(view, context.view, path)
            symbol = source.outline.symbols.get(name) if changed else None
            by_view[view_id] = SeenSymbol(source, symbol, 0) if symbol else None
        return by_view[view_id]

    spellings = {word, used.symbol.leaf}
    older = ((p, r) for p, r in readings_with(context, spellings) if older_in(r.view))
    candidates = list(islice(older, _MAX_READINGS))
    versions = {seen.source.version: seen for seen in by_view.values() if seen}
    if not any(map(differs, versions.values())):
        return None
    for where, reading in candidates:
        resolver = context.resolver_at(context.content.view(reading.view))
        for reference in _references_in(context, reading, spellings):
            resolution = resolver.resolve(reference.chain, where, reference.scope)
            found = [hop.key for hop in (*resolution.via, resolution.target) if hop]
            is_member = used.symbol.parent and reference.chain[0] != TEXT
            if used.key in found or (resolution.end is Unresolved.UNKNOWN and is_member):
                return older_in(reading.view)
    return None


def readings_with(context: CheckContext, spellings: set[str]) -> Iterator[tuple[str, Reading]]:
    """Yield the readings that may hold one of these words, those of the edited files first."""
    likely = {path for word in spellings for path in context.seen_with(word)}
    first_read_first = filter(likely.__contains__, context.seen) if len(likely) > 1 else likely
    for path in sorted(first_read_first, key=lambda path: path not in context.edited):
        yield from ((path, reading) for reading in context.seen[path].readings)


def _references_in(context: CheckContext, reading: Reading, spellings: set[str]) -> list[Reference]:
    source = context.content.source(reading.version)
    lines, read = source.lines, row_numbers(reading.rows & source.rows)
    rows = rows_of(row for row in read if any(word in lines[row] for word in spellings))
    return [r for r in source.references(rows) if r.chain[-1] in spellings] if rows else []
