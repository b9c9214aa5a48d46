"""Find the breaks that are an agent's to mend: in its own lines, or from its changes and merges."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import islice

from memex_v1.code.languages import language_of
from memex_v1.code.lines import Rows, added, diff, map_rows, pick, rows_of
from memex_v1.code.outline import Kind
from memex_v1.code.source import Source
from memex_v1.guard.checks.breaks import WORD, OlderVersions, breaks_in_rows, broken_symbols
from memex_v1.guard.checks.changed_files import is_generated
from memex_v1.guard.checks.own_lines import own_rows
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.history.write_log import WriteRecord
from memex_v1.guard.snapshot.break_state import MergeBreak
from memex_v1.guard.verdict.finding import CodeFinding
from memex_v1.repo.content import View
from memex_v1.util import limits

_MAX_VERSIONS = 4  # of one file, that the agent's own changes are compared from


def open_breaks(
    context: CheckContext,
    records: Sequence[WriteRecord],
    finished: Sequence[WriteRecord],
    merged: Iterable[MergeBreak],
) -> list[CodeFinding]:
    """Return the breaks in the lines of `records`, and those that merges or `finished` caused."""
    rows = own_rows(context, records)
    return [
        *_in_rows(context, _known_versions(context, rows), rows),
        *_caused_by(context, finished),
        *_left_by_merges(context, merged),
    ]


def breaks_of_merge(context: CheckContext, base: View, ours: View) -> list[CodeFinding]:
    """Return the breaks in what either side wrote, since `base`, that the other side caused."""
    worktree = context.worktree
    our_paths = _code(worktree.changed(base, ours))
    their_paths = _code(worktree.changed(ours, context.view)) if our_paths else []
    if not their_paths:
        return []
    their_changes = _breaking(context, {p: [worktree.source(ours, p)] for p in their_paths})
    our_changes = {
        path: [old]
        for path in our_paths
        if broken_symbols(old := worktree.source(base, path), worktree.source(ours, path))
    }
    our_rows: dict[str, Rows] = {}
    for path in our_paths if their_changes else ():
        was, mine = (worktree.source(view, path).lines for view in (base, ours))
        our_rows[path] = map_rows(added(diff(was, mine)), diff(mine, context.now(path).lines))
    their_rows = {
        path: added(diff(worktree.source(ours, path).lines, context.now(path).lines))
        for path in (their_paths if our_changes else ())
    }
    return [
        *_in_rows(context, their_changes, our_rows),
        *_in_rows(context, _breaking(context, our_changes), their_rows),
    ]


def _known_versions(context: CheckContext, rows: Mapping[str, Rows]) -> OlderVersions:
    """Return the versions that the agent may have had in mind when it wrote these rows."""
    if not rows:
        return {}
    older = {path: [context.at_start(path)] for path in _code(context.changed)}
    for path, seen in context.seen.items():
        versions = [*seen.earlier, seen.latest.version] if path in older else seen.earlier
        if versions:
            older.setdefault(path, []).extend(map(context.content.source, versions))
    return _breaking(context, older)


def _caused_by(context: CheckContext, records: Sequence[WriteRecord]) -> Iterator[CodeFinding]:
    """Yield the uses, anywhere in the worktree, that these writes have broken."""
    versions: dict[str, list[str]] = {}
    for record in records:
        if record.root == str(context.worktree.root):
            versions.setdefault(record.path, []).extend([record.before, record.after])
    older: dict[str, list[Source]] = {}
    for path in _code(versions):
        sources = list(map(context.content.source, versions[path]))
        pairs = zip(sources[::2], sources[1::2], strict=True)
        older[path] = list(islice((a for a, b in pairs if broken_symbols(a, b)), _MAX_VERSIONS))
    older = _breaking(context, older)
    if words := _words(context, older):
        users = _code(context.worktree.files_with(words), first=context.changed)
        yield from _in_rows(context, older, {path: context.now(path).rows for path in users})


def _left_by_merges(context: CheckContext, merged: Iterable[MergeBreak]) -> Iterator[CodeFinding]:
    for path, name, version, user in merged:
        older = _breaking(context, {path: [context.content.source(version)]})
        found = _in_rows(context, older, {user: context.now(user).rows})
        yield from (finding for finding in found if finding.name == name)


def _in_rows(
    context: CheckContext, older: OlderVersions, rows: Mapping[str, Rows]
) -> Iterator[CodeFinding]:
    """Yield the breaks in these rows, of which only those that name a change are parsed."""
    if words := _words(context, older):
        naming = {path: _rows_naming(context.now(path), some, words) for path, some in rows.items()}
        yield from breaks_in_rows(context, older, naming)


def _breaking(context: CheckContext, older: OlderVersions) -> dict[str, list[Source]]:
    """Keep the versions from which the disk differs in a way that can break a use."""
    kept: dict[str, list[Source]] = {}
    for path, sources in older.items():
        for source in {source.version: source for source in sources}.values():
            if broken_symbols(source, context.now(path)):
                kept.setdefault(path, []).append(source)
    return kept


def _words(context: CheckContext, older: OlderVersions) -> set[str]:
    """Return the names by which a use reaches a change: a symbol's, its class's or its takers'."""
    words: set[str] = set()
    for path, sources in older.items():
        for source in sources:
            symbols, language = source.outline.symbols, source.language
            names = set()
            for symbol in broken_symbols(source, context.now(path)):
                builds = language is not None and symbol.leaf in language.constructors
                names |= set(WORD.findall(symbol.parent if builds else symbol.leaf))
            takers = (s for s in symbols.values() if any(c[-1] in names for c in s.parameter_types))
            words |= names | {symbol.leaf for symbol in takers}
    return words


def _rows_naming(source: Source, rows: Rows, words: Set[str]) -> Rows:
    """Return those of `rows` with one of these words, or with the name that it is imported as."""
    if not any(word in source.text for word in words):
        return 0
    imports = (symbol for symbol in source.outline.symbols.values() if symbol.kind is Kind.IMPORT)
    named = words | {symbol.leaf for symbol in imports if not words.isdisjoint(symbol.type)}
    numbered = enumerate(pick(source.lines, source.rows))
    return rows & rows_of(row for row, line in numbered if not named.isdisjoint(WORD.findall(line)))


def _code(paths: Iterable[str], first: Set[str] = frozenset()) -> list[str]:
    """Return the source files among these, up to the limit."""
    code = (path for path in paths if language_of(path) and not is_generated(path))
    return sorted(code, key=lambda path: path not in first)[: limits.BREAK_FILES]
