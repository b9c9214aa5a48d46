"""Which version of a symbol the agent has in mind."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from memex_v1.code.lines import Rows, row_numbers, rows_of
from memex_v1.code.outline import TEXT, Kind, Reference, Symbol
from memex_v1.code.resolve import Target, Unresolved
from memex_v1.code.source import Source
from memex_v1.guard.grounding import seen_version
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.snapshot.seen_file import Reading
from memex_v1.repo.content import NO_VIEW, View


def seen_with_name(context: CheckContext, path: str, word: str) -> list[seen_version.SeenSymbol]:
    seen_file = context.seen_files[path]
    names = {
        *context.content.source(seen_file.latest.version).outline.symbols,
        *seen_file.stale_symbols,
    }
    seen_symbols = (
        seen_version.definition_seen(context, path, n) for n in sorted(names) if n.endswith(word)
    )
    return [
        b for b in seen_symbols if b and b.symbol.leaf == word and b.symbol.kind is not Kind.IMPORT
    ]


_TRIES = 12  # readings that are parsed in search of one use


class SeenSymbol(NamedTuple):
    source: Source
    symbol: Symbol
    seen: Rows  # none if it is known only from a use
    view: View = NO_VIEW  # in which that use was read

    @property
    def saw_interface(self) -> bool:
        is_function = self.symbol.kind is Kind.FUNCTION
        return bool(self.seen & (self.symbol.signature if is_function else self.symbol.rows))


def definition_seen(context: CheckContext, path: str, name: str) -> SeenSymbol | None:
    seen_file = context.seen_files.get(path)
    if seen_file is None:
        return None
    version, seen = seen_file.stale_symbols.get(name, seen_file.latest)
    source = context.content.source(version)
    symbol = source.outline.symbols.get(name) if seen else None
    rows = seen & source.outline.own_rows(symbol) if symbol else 0
    return SeenSymbol(source, symbol, rows) if symbol and rows else None


def use_seen(
    context: CheckContext,
    target: Target,
    used: Target,
    word: str,
    matters: Callable[[SeenSymbol], object] = bool,
) -> SeenSymbol | None:
    """`target` as it was when the agent first read a use of `used`, if its file has changed since.

    `used` is `target` or something that rests on it, and the edit calls it `word`. To find a use
    costs parses, so none is looked for unless some version that it could lead to `matters`.
    """
    path, name = target.key
    seen_file = context.seen_files.get(path)
    if seen_file and seen_file.knows_absent(context.content, name):
        return None
    now, worktree = context.now(path), context.worktree
    seen_symbols: dict[str, SeenSymbol | None] = {}

    def belief_in(view_id: str) -> SeenSymbol | None:
        if view_id not in seen_symbols:
            view = context.content.view(view_id)
            source = worktree.source(view, path)
            # The views must differ too: a sparse checkout or a filter makes the disk differ.
            changed = source.version != now.version and worktree.differs(view, context.view, path)
            symbol = source.outline.symbols.get(name) if changed else None
            seen_symbols[view_id] = SeenSymbol(source, symbol, 0, view) if symbol else None
        return seen_symbols[view_id]

    spellings = {word, used.symbol.leaf}
    changed = ((p, r) for p, r in readings_with(context, spellings) if belief_in(r.view))
    candidates = list(islice(changed, _TRIES))
    versions = {
        seen_symbol.source.version: seen_symbol
        for seen_symbol in seen_symbols.values()
        if seen_symbol
    }
    for where, reading in candidates if any(map(matters, versions.values())) else ():
        resolver = context.then(context.content.view(reading.view))
        for reference in references_in(context, reading, spellings):
            resolution = resolver.resolve(reference.chain, where, reference.scope)
            found = [hop.key for hop in (*resolution.via, resolution.target) if hop]
            is_member = used.symbol.parent and reference.chain[0] != TEXT
            if used.key in found or (
                resolution.end is Unresolved.UNKNOWN and (is_member or _is_data(used))
            ):
                return belief_in(reading.view)
    return None


def _is_data(target: Target) -> bool:
    return target.symbol.kind is Kind.KEY


def readings_with(context: CheckContext, spellings: set[str]) -> Iterator[tuple[str, Reading]]:
    """The readings that may hold one of these words, those of the edited files first."""
    likely = {path for word in spellings for path in context.seen_with(word)}
    first_read_first = (
        filter(likely.__contains__, context.seen_files) if len(likely) > 1 else likely
    )
    for path in sorted(first_read_first, key=lambda path: path not in context.edited):
        yield from ((path, reading) for reading in context.seen_files[path].readings)


def references_in(context: CheckContext, reading: Reading, spellings: set[str]) -> list[Reference]:
    source = context.content.source(reading.version)
    lines = source.lines
    read = row_numbers(reading.rows & source.rows)
    rows = rows_of(row for row in read if any(word in lines[row] for word in spellings))
    return [r for r in source.references(rows) if r.chain[-1] in spellings] if rows else []
