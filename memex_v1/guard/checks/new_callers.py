"""Uses that appeared, unseen, of an interface that the edit is about to change."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial

from memex_v1.code.changes import Change, compare
from memex_v1.code.languages import DATA
from memex_v1.code.lines import Rows, added, diff, map_rows, removed, span
from memex_v1.code.outline import Kind, Reference, Symbol
from memex_v1.code.resolve import Target, Unresolved
from memex_v1.code.source import MISSING
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.verdict.finding import Extent, Finding, Region, Role
from memex_v1.guard.verdict.policy import judge

_MOST_FILES = 50


def touched_interfaces(write: Write) -> Iterator[Symbol]:
    before, language = write.before, write.before.language
    if language is None or language.name in DATA or write.origin != write.file:
        return
    reach = removed(write.hunks)
    for hunk in write.hunks:
        reach |= span(max(hunk.start - 1, 0), hunk.start + 1) if not hunk.removed else 0
    outline = before.outline
    for symbol in outline.at(reach):
        interface = outline.own_rows(symbol) if symbol.kind is Kind.CLASS else symbol.signature
        if symbol.kind is not Kind.IMPORT and interface & reach:
            yield symbol


def unseen_callers(context: CheckContext, write: Write) -> Iterator[Finding]:
    """Cheap questions come first: most edits touch no signature, and most names have no new use."""
    before = write.before
    constructors = before.language.constructors if before.language else ()
    unseen = cache(partial(_unseen_additions, context))  # to delete a file asks of all its symbols
    references = cache(partial(_new_references, context))
    for symbol in touched_interfaces(write):
        builds = symbol.leaf in constructors or symbol.leaf == symbol.parent
        used = before.outline.symbols.get(symbol.parent, symbol) if builds else symbol
        paths = context.mentioning(sorted(context.changed_paths), used.leaf)[:_MOST_FILES]
        fresh = {path: rows for path in paths if (rows := unseen(path))}
        if not fresh:
            continue
        change = compare(before, write.after, [symbol.name]).get(symbol.name)
        breaks, withdrawn = bool(change and change.breaks), _is_withdrawn(write, used)
        for path, rows in fresh.items() if breaks or withdrawn else ():
            found = [
                reference
                for reference in references(path, rows)
                if (withdrawn if reference.imported else breaks)
                if reference.called or not builds
            ]
            yield from _uses(context, Target(write.path, used), path, found)


def _is_withdrawn(write: Write, symbol: Symbol) -> bool:
    """Whether it can no longer be imported, which is all that an import asks of it."""
    export = write.before.language.export if write.before.language else ""
    before, after = write.before.outline.symbols, write.after.outline.symbols
    name = export + symbol.name
    return name not in after if name in before else symbol.name not in after


def _unseen_additions(context: CheckContext, path: str) -> Rows:
    now, seen_file = context.now(path), context.seen_files.get(path)
    if now.language is None:
        return 0
    rows = added(diff(context.worktree.source(context.start, path).lines, now.lines))
    if seen_file and rows:
        last = context.content.source(seen_file.latest.version)
        rows &= ~map_rows(seen_file.latest.seen, diff(last.lines, now.lines))
    return rows


def _new_references(context: CheckContext, path: str, rows: Rows) -> list[Reference]:
    first = context.worktree.source(context.start, path).outline.symbols.values()
    imported = {symbol.type for symbol in first if symbol.kind is Kind.IMPORT}
    return [
        reference
        for reference in context.now(path).references(rows)
        if rows >> reference.start & 1 and not (reference.imported and reference.chain in imported)
    ]


def _uses(
    context: CheckContext, target: Target, path: str, references: list[Reference]
) -> Iterator[Finding]:
    now, first = context.now(path), context.worktree.source(context.start, path)
    found = [reference for reference in references if _leads_to(context, path, reference, target)]
    # A line that was only reworded is no new use.
    scopes = (first.outline.symbols.get(reference.scope) for reference in found)
    around = sum({symbol.rows for symbol in scopes if symbol})
    old = [(r.scope, r.chain[-1]) for r in first.references(around)] if around else []
    new = (
        [(r.scope, r.chain[-1]) for r in now.references(_scope_rows(context, path, found))]
        if old
        else []
    )
    lines = 0
    for reference in found:
        use = reference.scope, reference.chain[-1]
        lines |= reference.rows if not old.count(use) or new.count(use) > old.count(use) else 0
    if lines:
        regions = Region(path, MISSING, 0), Region(path, now, lines)
        verdict = judge(Role.CALLER, Extent.USE, Change.INTERFACE)
        remark = f"new use of {target.symbol.name}"
        yield Finding(Role.CALLER, Extent.USE, Change.INTERFACE, *regions, verdict, remark)


def _scope_rows(context: CheckContext, path: str, references: list[Reference]) -> Rows:
    symbols: dict[str, Symbol] = context.now(path).outline.symbols
    return sum({symbols[r.scope].rows for r in references if r.scope in symbols})


def _leads_to(context: CheckContext, path: str, reference: Reference, target: Target) -> bool:
    resolution = context.present.resolve(reference.chain, path, reference.scope)
    if resolution.target:
        return resolution.target.key == target.key
    language, word = context.now(path).language, reference.chain[-1]
    is_namesake = bool(target.symbol.parent) and word == target.symbol.leaf and reference.called
    is_stock = language is None or word in language.builtin_members
    return resolution.end is Unresolved.UNKNOWN and is_namesake and not is_stock
