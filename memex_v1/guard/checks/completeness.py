"""Find the members that a set has gained, where the edit writes code that covers it without them.

An implementation must cover its interface's required members, and a match with no default its
enum's cases. What lacked a member before the edit is not the edit's doing, and is only news.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from memex_v1.code.changes import Change
from memex_v1.code.completeness.sets import Member, member_sets
from memex_v1.code.languages import DATA, related
from memex_v1.code.lines import Rows, added, pick, removed, rows_of, span, union
from memex_v1.code.outline import Kind, rows_of_symbols, stands_alone
from memex_v1.code.source import Source
from memex_v1.guard.checks.coverage import Coverage, Gap, GrownSet
from memex_v1.guard.checks.ownership import Ownership
from memex_v1.guard.grounding.context import CheckContext, CurrentFiles
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.grounding.seen_version import seen_definition, seen_through_use
from memex_v1.guard.history.write_log import WRITTEN
from memex_v1.guard.verdict.finding import CodeFinding, Extent, Region, Role, Trait, Use
from memex_v1.util.cache import Cache

_MAX_FILES = 20  # in which sets are compared for one written file
_FEW_VERSIONS = 4  # that are compared before the edit is known to cover anything
_WORD = re.compile(r"[\w$]+")

_has_grown: Cache[tuple[str, str], bool] = Cache(2_000)  # by the two versions of a file


def missing_members(
    context: CheckContext, groundings: Sequence[Grounding], ownership: Ownership | None = None
) -> Iterator[CodeFinding]:
    """Yield the new members that the edit lacks. It goes by the files that earlier checks read."""
    code = [g for g in groundings if g.write.after.language and g.write.after.format not in DATA]
    older = _older_versions(context) if code else {}
    if not older:
        return
    for grounding in code:
        for grown, gap in _new_gaps(context, code, grounding.write, older):
            if not _was_seen(context, grown, gap):
                continue
            lacking = [m for m in gap.lacking if not (ownership and _is_own(ownership, grown, m))]
            yield from _findings(context, grounding, grown, gap._replace(lacking=lacking))


def mark_matched(
    context: CheckContext, groundings: Sequence[Grounding], found: Iterable[CodeFinding]
) -> Iterator[CodeFinding]:
    """Mark a set that only gained cases as harmless to code that matches over it.

    Whether such a match is complete is for `missing_members` to say.
    """
    for finding in found:
        is_matched = _is_only_matched(context, groundings, finding)
        yield finding.with_trait(Trait.HARMLESS | Trait.USES_FIT, is_matched)


def _is_only_matched(
    context: CheckContext, groundings: Sequence[Grounding], finding: CodeFinding
) -> bool:
    old, new, uses = finding.old, finding.new, finding.uses
    if not (uses and new.symbol and new.symbol.kind is not Kind.FUNCTION and _only_adds(old, new)):
        return False
    sets = _grown_sets(new.path, old.source, new.source)
    grown = next((each for each in sets if each.new.key == (finding.name, True)), None)
    if grown is None:
        return False
    texts = {name: member.text for name, member in grown.new.members.items()}
    if any(texts.get(name) not in ("", member.text) for name, member in grown.old.members.items()):
        return False
    write = next(g.write for g in groundings if g.write.path == uses[0].path)
    around = filter(None, (write.after.outline.symbols.get(use.scope) for use in uses))
    rows = rows_of_symbols(around) | rows_of(use.line - 1 for use in uses)
    coverage = Coverage(CurrentFiles(context), write.path, write.after, rows)
    return {use.scope for use in uses} <= coverage.scopes_matching(grown)


def _only_adds(old: Region, new: Region) -> bool:
    """Whether the words of one region all stand in the other, in their order."""
    words = iter(_WORD.findall(" ".join(new.lines)))
    return all(word in words for word in _WORD.findall(" ".join(old.lines)))


def has_grown(old: Source, new: Source) -> bool:
    """Whether some set in a file has gained a member."""
    known = _has_grown.get((old.version, new.version))
    if known is None:
        known = _has_grown.add((old.version, new.version), any(_grown_sets("", old, new)))
    return known


def _perhaps_grown(
    context: CheckContext, paths: Sequence[str], older: dict[str, list[Source]]
) -> list[str]:
    """Leave out the files in which no set has grown. Each edit finds that out for a few more."""
    kept, unknown = [], 0
    for path in paths:
        now = context.peek(path)
        for old in older[path]:
            is_unknown = _has_grown.get((old.version, now.version)) is None
            unknown += is_unknown
            if (is_unknown and unknown > _FEW_VERSIONS) or has_grown(old, now):
                kept.append(path)
                break
    return kept


def _older_versions(context: CheckContext) -> dict[str, list[Source]]:
    """Return, by path, the past versions that the agent may have in mind, the latest first."""
    seen, older = context.seen, {}
    for path in {*context.stale(seen), *(path for path in seen if seen[path].earlier)}:
        file = seen[path]
        stale = (rows.version for rows in file.stale.values())
        versions = dict.fromkeys([file.latest.version, *stale, *file.earlier[::-1]])
        older[path] = list(map(context.content.source, versions))
    for path in context.consulted:  # it may know a set from a use alone
        if path not in seen and context.now(path).language:
            first = context.at_start(path)
            if first and first.version != context.now(path).version:
                older[path] = [first]
    return older


def _new_gaps(
    context: CheckContext, code: Sequence[Grounding], write: Write, older: dict[str, list[Source]]
) -> Iterator[tuple[GrownSet, Gap]]:
    paths = [p for p in sorted(older) if write.after.language and related(p, write.after.language)]
    paths = _perhaps_grown(context, paths, older)
    beside = union(span(max(h.new_start - 1, 0), h.new_start + 1) for h in write.hunks)
    rows = write.after.rows if write.destroys else added(write.hunks) | beside
    edited = {g.write.path: (g.write.after, g.outline) for g in code} if paths else {}
    files = CurrentFiles(context, edited)
    after = Coverage(files, write.path, write.after, rows if paths else 0)
    if not after:
        return
    named = {*after.base_paths, *context.consulted}
    likely = (p for p in paths if p not in named and _mentions(older[p][0], after.words))
    before: Coverage | None = None
    for path in islice([*(p for p in paths if p in named), *likely], _MAX_FILES):
        reported: set[tuple[str, Rows, str]] = set()
        for grown in (g for old in older[path] for g in _grown_sets(path, old, context.now(path))):
            if not (gaps := list(after.gaps(grown))):
                continue
            if before is None:
                near = union(span(max(h.start - 1, 0), h.start + 1) for h in write.hunks)
                rows = 0 if write.destroys else (removed(write.hunks) | near) & write.base.rows
                before = Coverage(files, write.path, write.base, rows)
            for gap in _beyond(gaps, list(before.gaps(grown))):
                keys = {(grown.new.symbol.name, gap.rows, m.name): m for m in gap.lacking}
                yield grown, gap._replace(lacking=[keys[k] for k in keys if k not in reported])
                reported.update(keys)


def _beyond(gaps: Sequence[Gap], earlier: Sequence[Gap]) -> Iterator[Gap]:
    """Yield the gaps that were not there before: for each owner one, the most certain."""
    new = Counter(gap.owner for gap in gaps) - Counter(gap.owner for gap in earlier)
    for owner in new:
        yield max((gap for gap in gaps if gap.owner == owner), key=lambda gap: gap.is_named)


def _mentions(source: Source, words: set[str]) -> bool:
    return bool(words) and not words.isdisjoint(_WORD.findall(source.text))


def _grown_sets(path: str, old: Source, new: Source) -> Iterator[GrownSet]:
    if old.version == new.version or not (old.language and new.language):
        return
    for key, now in member_sets(new).items():
        was = member_sets(old).get(key)
        if was and (gained := [m for m in now.members.values() if m.name not in was.members]):
            yield GrownSet(path, old, was, now, gained)


def _was_seen(context: CheckContext, grown: GrownSet, gap: Gap) -> bool:
    """Whether the agent has seen some of the set, or a use of one that the edit names."""
    symbols = [grown.old.symbol, *(m.symbol for m in grown.old.members.values() if m.symbol)]
    if any(seen_definition(context, grown.path, symbol.name) for symbol in symbols):
        return True
    target = grown.target
    return gap.is_named and bool(seen_through_use(context, target, target, target.symbol.leaf))


def _is_own(ownership: Ownership, grown: GrownSet, member: Member) -> bool:
    """Whether the agent itself added a member, so that it may yet add it everywhere."""
    writes = ownership.writes(grown.path, WRITTEN, alone=True)
    mentioning = (w for w in writes if member.name.strip('"') in w.after.text)
    steps = (each for w in mentioning for each in _grown_sets(grown.path, w.before, w.after))
    return any(
        s.new.key == grown.new.key and member.name in [m.name for m in s.gained] for s in steps
    )


def _findings(
    context: CheckContext, grounding: Grounding, grown: GrownSet, gap: Gap
) -> Iterator[CodeFinding]:
    """Make findings of a gap. A member that has been shown counts only where that is a break."""
    now, write = context.now(grown.path), grounding.write
    seen = context.seen_rows(grown.path, now)
    # A hold is remembered by the scopes of the edit's references.
    scope = next((use.scope for use in grounding.used if use.rows & gap.rows), None)
    row = (gap.rows & -gap.rows).bit_length() - 1
    by_region: dict[tuple[Role, str], tuple[Region, Region, list[str]]] = {}
    for member in gap.lacking:
        role = Role.COVERED if member.rows & ~seen else Role.BROKEN
        if role is Role.COVERED or (gap.is_proved and scope is not None):
            old, new = _regions(grown, now, member)
            name = new.symbol.name if new.symbol else ""
            by_region.setdefault((role, name), (old, new, []))[2].append(member.name)
    for (role, _), (old, new, names) in by_region.items():
        text, listed = pick(write.after.lines, 1 << row)[0].strip(), ", ".join(names[:5])
        use = Use(write.path, row + 1, scope or gap.owner, text, f"lacks {listed}")
        remark = f"gained {listed}" if old.rows else "added"
        yield CodeFinding(role, old, new, Change.INTERFACE, Extent.BODY, uses=(use,), remark=remark)


def _regions(grown: GrownSet, now: Source, member: Member) -> tuple[Region, Region]:
    """Return what shows a new member: its own lines, or its set's if it is no symbol by itself."""
    path, old, symbol = grown.path, grown.old_source, member.symbol
    if symbol and (symbol.kind is not Kind.FIELD or stands_alone(symbol, grown.new.symbol)):
        was = old.outline.symbols.get(symbol.name)
        before = Region(path, old, was.signature if was else 0, was or symbol)
        return before, Region(path, now, member.rows, symbol)
    sides = (old, grown.old.symbol), (now, grown.new.symbol)
    before, after = (Region(path, each, each.outline.own_rows(s), s) for each, s in sides)
    return before, after._replace(rows=after.rows | member.rows)
