"""Find uses that appeared, unseen, of an interface that the edit is about to break."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial

from memex_v1.code.changes import Change, compare
from memex_v1.code.fit.judge import ChangedDefinition
from memex_v1.code.fit.judgement import Fit
from memex_v1.code.fit.usage import read_usage
from memex_v1.code.languages import DATA
from memex_v1.code.lines import Rows, added, diff, span, union
from memex_v1.code.outline import Kind, Reference, Symbol
from memex_v1.code.resolve import Target, Unresolved
from memex_v1.code.source import Source, SymbolInSource
from memex_v1.guard.grounding.compare import addition_finding
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.verdict.finding import CodeFinding, Region, Role
from memex_v1.util.paths import imported_name

_MAX_FILES = 50


def touched_interfaces(write: Write) -> Iterator[Symbol]:
    """Yield the symbols whose signature, or whose fields, a write touches."""
    before, language = write.before, write.before.language
    if language is None or language.name in DATA or write.origin != write.file:
        return
    touched = union(h.removed or span(max(h.start - 1, 0), h.start + 1) for h in write.hunks)
    outline = before.outline
    for symbol in outline.at(touched):
        interface = outline.own_rows(symbol) if symbol.kind is Kind.CLASS else symbol.signature
        if symbol.kind is not Kind.IMPORT and interface & touched:
            yield symbol


def unseen_callers(context: CheckContext, write: Write) -> Iterator[CodeFinding]:
    """Yield each file's new uses. Cheap tests come first, since most edits touch no signature."""
    before = write.before
    unseen = cache(partial(_unseen_additions, context))  # to delete a file asks of all its symbols
    references = cache(partial(_new_references, context))
    for symbol, used in _with_users(write):
        builds = used is not symbol
        word = imported_name(write.path) if used.name == "default" else used.leaf
        paths = context.mentioning(sorted(context.changed), word)[:_MAX_FILES]
        additions = {path: rows for path in paths if (rows := unseen(path))}
        if not additions:
            continue
        change = compare(before, write.after, [symbol.name]).get(symbol.name)
        breaks_uses, breaks_imports = bool(change and change.breaks), _is_withdrawn(write, used)
        if not (breaks_uses or breaks_imports):
            continue
        fits = _fit_test(write, symbol, used, change)
        for path, rows in additions.items():
            found = [
                reference
                for reference in references(path, rows)
                if (breaks_imports if reference.imported else breaks_uses)
                and (reference.called or not builds)
                and _leads_to(context, path, reference, Target(write.path, used))
                and (reference.imported or not fits(context.now(path), reference))
            ]
            if lines := _rows_of_new_uses(context, path, found):
                new = Region(path, context.now(path), lines)
                name = word if used.name == "default" else used.name
                yield addition_finding(Role.CALLER, new, f"new use of {name}")


def _with_users(write: Write) -> Iterator[tuple[Symbol, Symbol]]:
    """Pair each touched interface with what its uses name: itself, its class, or a component."""
    language, symbols = write.before.language, write.before.outline.symbols
    for symbol in touched_interfaces(write):
        builds = language is not None and language.is_constructor(symbol)
        yield symbol, symbols.get(symbol.parent, symbol) if builds else symbol
        if language and language.structural and symbol.kind is Kind.CLASS:
            takers = (s for s in symbols.values() if s.parameter_types == ((symbol.name,),))
            yield from ((symbol, s) for s in takers if s.name == "default" or s.leaf[:1].isupper())


def _fit_test(
    write: Write, symbol: Symbol, used: Symbol, change: Change | None
) -> Callable[[Source, Reference], bool]:
    """Return what tells whether a use fits a symbol as the write leaves it."""
    kept = write.after.outline.symbols.get(symbol.name)
    if kept is None or change is None:
        return lambda *_: False
    sides = SymbolInSource(write.before, symbol), SymbolInSource(write.after, kept)
    changed = ChangedDefinition(*sides, change, with_bodies=False)

    def fits(source: Source, use: Reference) -> bool:
        scope = source.outline.symbols.get(use.scope)
        usage = read_usage(source, use, scope.rows if scope else 0)
        if symbol.kind is Kind.CLASS and used is not symbol:
            taker = SymbolInSource(write.before, used)
            return changed.judge_as_taken(usage, [taker]).fit < Fit.IN_DOUBT
        return changed.judge(usage).fit < Fit.IN_DOUBT

    return fits


def _is_withdrawn(write: Write, symbol: Symbol) -> bool:
    """Whether a symbol can no longer be imported, which is all that an import asks of it."""
    export = write.before.language.export if write.before.language else ""
    before, after = write.before.outline.symbols, write.after.outline.symbols
    if write.after.is_unparsed:
        return False
    name = export + symbol.name
    return name not in after if name in before else symbol.name not in after


def _unseen_additions(context: CheckContext, path: str) -> Rows:
    now = context.now(path)
    if now.language is None:
        return 0
    rows = added(diff(context.at_start(path).lines, now.lines))
    return rows and rows & ~context.seen_rows(path, now)


def _new_references(context: CheckContext, path: str, rows: Rows) -> list[Reference]:
    first = context.at_start(path).outline.symbols.values()
    imported = {symbol.type for symbol in first if symbol.kind is Kind.IMPORT}
    return [
        reference
        for reference in context.now(path).references(rows)
        if rows >> reference.start & 1 and not (reference.imported and reference.chain in imported)
    ]


def _rows_of_new_uses(context: CheckContext, path: str, uses: list[Reference]) -> Rows:
    """Return the rows of these uses, without the lines that were only reworded."""
    old = _count_names(context.at_start(path), uses)
    new = _count_names(context.now(path), uses) if old else old
    named = ((use, (use.scope, use.chain[-1])) for use in uses)
    return union(use.rows for use, name in named if not old[name] or new[name] > old[name])


def _count_names(source: Source, uses: list[Reference]) -> Counter[tuple[str, str]]:
    """Count how often each name stands in each scope of these uses."""
    scopes = (source.outline.symbols.get(use.scope) for use in uses)
    rows = sum({symbol.rows for symbol in scopes if symbol})
    return Counter((r.scope, r.chain[-1]) for r in source.references(rows)) if rows else Counter()


def _leads_to(context: CheckContext, path: str, reference: Reference, target: Target) -> bool:
    resolution = context.resolver.resolve(reference.chain, path, reference.scope)
    if resolution.target:
        return resolution.target.key == target.key
    language, word = context.now(path).language, reference.chain[-1]
    has_its_name = bool(target.symbol.parent) and word == target.symbol.leaf and reference.called
    is_builtin = language is None or word in language.builtin_members
    return resolution.end is Unresolved.UNKNOWN and has_its_name and not is_builtin
