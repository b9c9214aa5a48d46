"""Find breaks: uses that fitted an older version of a definition, and provably do not fit it now.

This is the guard's usual question, asked of an agent that has seen those older versions. So a
use that never fitted is no break: that is a type checker's business, or memex's own mistake.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from itertools import zip_longest

from memex_v1.code.changes import compare
from memex_v1.code.languages import DATA
from memex_v1.code.lines import Rows, added, diff, pick, removed
from memex_v1.code.outline import Kind, Symbol
from memex_v1.code.source import Source
from memex_v1.guard.checks.changed_words import Scope
from memex_v1.guard.checks.ownership import Ownership
from memex_v1.guard.checks.uses import changed_uses_in
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import WorktreeFile, Write
from memex_v1.guard.grounding.grounding import Grounding, ParsedWrite
from memex_v1.guard.history.write_log import WRITTEN
from memex_v1.guard.snapshot.break_state import use_key
from memex_v1.guard.snapshot.seen_file import SeenFile
from memex_v1.guard.snapshot.snapshot import Snapshot
from memex_v1.guard.verdict.finding import CodeFinding, Role
from memex_v1.util.cache import Cache
from memex_v1.util.paths import imported_name

OlderVersions = Mapping[str, Sequence[Source]]  # by path

WORD = re.compile(r"[\w$]+")
_ALIAS = re.compile(r"\b([\w$]+) as ([\w$]+)")
_broken: Cache[tuple[str, str], list[Symbol]] = Cache(500)


def broken_symbols(old: Source, new: Source) -> list[Symbol]:
    """Return the symbols of `old` whose change can break a use."""
    if old.language is None or old.format in DATA or old.version == new.version:
        return []
    if (known := _broken.get((old.version, new.version))) is not None:
        return known
    hunks = diff(old.lines, new.lines)
    reached = removed(hunks) | sum({1 << max(hunk.start - 1, 0) for hunk in hunks})
    touched = {symbol.name: symbol for symbol in old.outline.at(reached)}
    changes = compare(old, new, touched)
    found = [touched[name] for name, change in changes.items() if change.breaks]
    found += (s for s in touched.values() if _gained_constructor(old, new, s) and s not in found)
    return _broken.add((old.version, new.version), found)


def _gained_constructor(old: Source, new: Source, symbol: Symbol) -> bool:
    gained = (s for s in new.outline.children(symbol.name) if s.name not in old.outline.symbols)
    return old.language is not None and any(map(old.language.is_constructor, gained))


def breaks_in_edit(
    context: CheckContext, ownership: Ownership, groundings: Sequence[Grounding]
) -> Iterator[CodeFinding]:
    """Yield the breaks in an edit's own lines, where the agent has been shown the change."""
    if not any(seen.earlier for seen in context.seen.values()):
        return
    written = {grounding.write.path: grounding.write.after for grounding in groundings}
    words = {
        word
        for grounding in groundings
        for line in pick(grounding.write.after.lines, added(grounding.write.hunks))
        for word in WORD.findall(line)
    }
    for after in written.values():
        words |= {name for name, alias in _ALIAS.findall(after.text) if alias in words}
    older: dict[str, list[Source]] = {}
    for path, seen in context.seen.items():
        for old in map(context.content.source, seen.earlier):
            names = {
                symbol.name
                for symbol in _may_be_used(path, old, words)
                if not _was_held_already(context, groundings, symbol)
            }
            broken = broken_symbols(old, context.last_seen(path)) if names else ()
            if any(symbol.name in names for symbol in broken):
                older.setdefault(path, []).append(old)
    for finding in _breaks(context, older, groundings, written):
        if not is_own_change(ownership, finding):
            yield finding


def words_for_default(path: str) -> set[str]:
    """Return the words by which a file's default export is used, as `PriceTag` or `price-tag`."""
    name = imported_name(path)
    return {name, name.title().replace("-", ""), re.split(r"-|\B(?=[A-Z])", name)[-1].lower()}


def _may_be_used(path: str, source: Source, words: Set[str]) -> list[Symbol]:
    """Return the symbols that these words name, and those that a use of them may imply."""
    language = source.language
    if language and language.export and not words.isdisjoint(words_for_default(path)):
        words = {*words, "default"}
    elif language is None or not any(word in source.text for word in words):
        return []
    named, implied = [], []
    for symbol in source.outline.symbols.values():
        if symbol.leaf.rpartition(" ")[2] in words:  # an export's name starts with a prefix
            named.append(symbol)
        elif symbol.kind not in (Kind.FUNCTION, Kind.IMPORT) or language.is_constructor(symbol):
            implied.append(symbol)
    return named + implied if named else []


def _was_held_already(
    context: CheckContext, groundings: Sequence[Grounding], symbol: Symbol
) -> bool:
    """Whether each use of a symbol has been held and sent again, so that to judge it is waste."""
    if not any(key.endswith(symbol.name) for key in context.held_uses):
        return False
    uses = ((g.write.path, use) for g in groundings for use in g.used)
    keys = {
        use_key(path, use.scope, symbol.name) for path, use in uses if use.chain[-1] == symbol.leaf
    }
    return bool(keys) and keys.issubset(context.held_uses)


def is_own_change(ownership: Ownership, finding: CodeFinding) -> bool:
    """Whether the agent has itself changed that interface, so that it may yet mend the uses."""
    writes = ownership.writes(finding.path, WRITTEN, alone=True)
    broken = (symbol for write in writes for symbol in broken_symbols(write.before, write.after))
    return any(symbol.name == finding.name for symbol in broken)


def breaks_in_rows(
    context: CheckContext, older: OlderVersions, rows: Mapping[str, Rows]
) -> Iterator[CodeFinding]:
    """Yield the breaks in these rows of the files as they are."""
    if older:
        groundings = (as_written(context, path, some) for path, some in rows.items() if some)
        yield from _breaks(context, older, list(groundings), {})


def as_written(context: CheckContext, path: str, rows: Rows) -> Grounding:
    """Return the grounding that these rows would have, had an edit just written them."""
    now = context.now(path)
    write = Write.between(WorktreeFile(context.worktree, path), now, now)
    uses = [(Role.USED, reference) for reference in now.references(rows)]
    parsed = ParsedWrite(now.outline, {use.scope for _, use in uses}, uses)
    return Grounding(write, parsed, earlier_rows=rows)


def _breaks(
    context: CheckContext,
    older: OlderVersions,
    groundings: Sequence[Grounding],
    written: Mapping[str, Source],
) -> Iterator[CodeFinding]:
    found: set[tuple[str, str, str, int]] = set()
    for versions in zip_longest(*older.values()) if groundings else ():
        then = _having_seen(context, zip(older, versions, strict=True), written)
        for finding in changed_uses_in(then, Scope(groundings, with_names=False)):
            proved = {(finding.path, finding.name, u.path, u.line): u for u in finding.uses}
            uses = {key: use for key, use in proved.items() if use.problem and key not in found}
            if uses and finding.role is not Role.NEARBY:
                found.update(uses)
                old, new = finding.old.interface, finding.new.interface
                yield replace(finding, role=Role.BROKEN, old=old, new=new, uses=(*uses.values(),))


def _having_seen(
    context: CheckContext, files: Iterable[tuple[str, Source | None]], written: Mapping[str, Source]
) -> CheckContext:
    """Return the context of an agent that has seen these versions, and nothing else."""
    snapshot = Snapshot("", context.start.id, context.start.id, "")
    for path, source in files:
        if source:
            seen = SeenFile.unseen(source.version)
            seen.see(context.content, source, source.rows)
            snapshot.put(path, seen)
    return CheckContext(context.worktree, snapshot, {**context.stand_ins, **written})
