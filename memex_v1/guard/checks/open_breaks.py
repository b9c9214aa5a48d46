"""Find the breaks that are an agent's to mend: in its own lines, or from its changes and merges."""

import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import islice
from pathlib import PurePosixPath

from memex_v1.code.languages import language_of
from memex_v1.code.lines import Rows, added, diff, map_rows, pick, rows_of
from memex_v1.code.outline import Kind, Symbol
from memex_v1.code.resolve import Target, language_at
from memex_v1.code.source import Source
from memex_v1.guard.checks.breaks import (
    WORD,
    OlderVersions,
    breaks_in_rows,
    broken_symbols,
    words_for_default,
)
from memex_v1.guard.checks.changed_files import is_generated
from memex_v1.guard.checks.own_lines import own_rows
from memex_v1.guard.checks.searches import subclasses
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.history.write_log import WriteRecord
from memex_v1.guard.snapshot.break_state import MergeBreak
from memex_v1.guard.verdict.finding import CodeFinding
from memex_v1.repo.content import View
from memex_v1.util import limits

_BATCH = 5  # files that are searched between two looks at the clock
_MAX_VERSIONS = 4  # of one file, that the agent's own changes are compared from


class BreakSearch:
    """Looks for open breaks, the likeliest files first, and gives up at the time `until`."""

    def __init__(self, context: CheckContext, until: float = math.inf) -> None:
        self._context, self._until = context, until
        self.is_cut_short = False

    def in_lines_of(self, records: Sequence[WriteRecord]) -> list[CodeFinding]:
        """Return the breaks in the lines that these writes added."""
        rows = own_rows(self._context, records)
        return self._in_rows(_known_versions(self._context, rows), rows)

    def caused_by(self, records: Sequence[WriteRecord]) -> list[CodeFinding]:
        """Return the uses, anywhere in the worktree, that these writes have broken."""
        context = self._context
        older = _versions_broken_by(context, records)
        if not (words := _words(context, older)):
            return []
        users = {path: context.now(path) for path in _code(context.worktree.files_with(words))}
        hints = {PurePosixPath(path).stem for path in older}
        hints |= {s.parent for s in _all_broken(context, older) if s.parent}
        likely = sorted(users, key=lambda path: -sum(hint in users[path].text for hint in hints))
        return self._in_rows(older, {path: users[path].rows for path in likely})

    def left_by(self, merged: Iterable[MergeBreak]) -> list[CodeFinding]:
        """Return those breaks of earlier merges that are still there."""
        context = self._context
        found: list[CodeFinding] = []
        for path, name, version, user in merged:
            older = _breaking(context, {path: [context.content.source(version)]})
            found += (
                f for f in self._in_rows(older, {user: context.now(user).rows}) if f.name == name
            )
        return found

    def of_merge(self, base: View, ours: View) -> list[CodeFinding]:
        """Return the breaks in what either side wrote, since `base`, that the other side caused."""
        context, worktree = self._context, self._context.worktree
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
        found = self._in_rows(their_changes, our_rows)
        return found + self._in_rows(_breaking(context, our_changes), their_rows)

    def _in_rows(self, older: OlderVersions, rows: Mapping[str, Rows]) -> list[CodeFinding]:
        """Return the breaks in these rows, of which only those that name a change are parsed."""
        context, paths = self._context, list(rows)
        words = _words(context, older)
        found: list[CodeFinding] = []
        for start in range(0, len(paths) if words else 0, _BATCH):
            if time.time() > self._until:
                self.is_cut_short = True
                break
            batch = paths[start : start + _BATCH]
            naming = {path: _rows_naming(context.now(path), rows[path], words) for path in batch}
            found += breaks_in_rows(context, older, naming)
        return found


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


def _versions_broken_by(context: CheckContext, records: Sequence[WriteRecord]) -> OlderVersions:
    """Return the versions from before those of these writes that can break a use."""
    versions: dict[str, list[str]] = {}
    for record in records:
        if record.root == str(context.worktree.root):
            versions.setdefault(record.path, []).extend([record.before, record.after])
    older: dict[str, list[Source]] = {}
    for path in _code(versions):
        sources = list(map(context.content.source, versions[path]))
        pairs = zip(sources[::2], sources[1::2], strict=True)
        older[path] = list(islice((a for a, b in pairs if broken_symbols(a, b)), _MAX_VERSIONS))
    return _breaking(context, older)


def _breaking(context: CheckContext, older: OlderVersions) -> dict[str, list[Source]]:
    """Keep the versions from which the disk differs in a way that can break a use."""
    kept: dict[str, list[Source]] = {}
    for path, sources in older.items():
        for source in {source.version: source for source in sources}.values():
            if broken_symbols(source, context.now(path)):
                kept.setdefault(path, []).append(source)
    return kept


def _all_broken(context: CheckContext, older: OlderVersions) -> Iterator[Symbol]:
    for path, sources in older.items():
        for source in sources:
            yield from broken_symbols(source, context.now(path))


def _words(context: CheckContext, older: OlderVersions) -> set[str]:
    """Return the names by which a use reaches a change: a symbol's, its class's or its takers'."""
    words: set[str] = set()
    for path, sources in older.items():
        language = language_at(path)
        for source in sources:
            names: set[str] = set()
            for symbol in broken_symbols(source, context.now(path)):
                is_constructor = language.is_constructor(symbol)
                names.update(WORD.findall(symbol.parent if is_constructor else symbol.leaf)[-1:])
                if is_constructor or symbol.kind is Kind.CLASS:
                    words |= _heirs(context, path, symbol.parent if is_constructor else symbol.name)
            symbols = source.outline.symbols.values()
            takers = (s for s in symbols if any(c[-1] in names for c in s.parameter_types))
            names |= {symbol.leaf for symbol in takers}
            words |= names | (words_for_default(path) if "default" in names else set())
    return words


def _heirs(context: CheckContext, path: str, name: str) -> set[str]:
    """Return the names of a class's subclasses, which may be built with its constructor."""
    symbol = context.now(path).outline.symbols.get(name)
    found = subclasses(context, context.resolver, Target(path, symbol))[0] if symbol else []
    return {each.symbol.leaf for each in found}


def _rows_naming(source: Source, rows: Rows, words: Set[str]) -> Rows:
    """Return those of `rows` with one of these words, or with the name that it is imported as."""
    if not any(word in source.text for word in words):
        return 0
    imports = (symbol for symbol in source.outline.symbols.values() if symbol.kind is Kind.IMPORT)
    named = words | {symbol.leaf for symbol in imports if not words.isdisjoint(symbol.type)}
    bases = {base[-1] for symbol in source.outline.symbols.values() for base in symbol.bases}
    if source.language and not named.isdisjoint(bases):
        named |= source.language.supers  # which call a constructor without its class's name
    numbered = enumerate(pick(source.lines, source.rows))
    return rows & rows_of(row for row, line in numbered if not named.isdisjoint(WORD.findall(line)))


def _code(paths: Iterable[str]) -> list[str]:
    """Return the source files among these, up to the limit."""
    code = (path for path in paths if language_of(path) and not is_generated(path))
    return list(islice(code, limits.BREAK_FILES))
