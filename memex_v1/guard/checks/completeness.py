"""Find the members that a set has gained, where the edit writes code that covers it without them.

An implementation must cover its interface's required members, and a match with no default its
enum's cases. What lacked a member before the edit is not the edit's doing, and is only news.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from memex_v1.code import quoting
from memex_v1.code.changes import Change
from memex_v1.code.completeness.sets import MAX_BYTES, Member, member_sets
from memex_v1.code.languages import DATA, related
from memex_v1.code.lines import Rows, added, pick, removed, rows_of, span, union
from memex_v1.code.outline import Kind, rows_of_symbols, stands_alone
from memex_v1.code.secrets import conceal
from memex_v1.code.source import Source
from memex_v1.guard.checks.coverage import Coverage, Gap, GrownSet
from memex_v1.guard.checks.ownership import Ownership
from memex_v1.guard.grounding.context import CheckContext, CurrentFiles
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.grounding.seen_version import seen_definition, seen_through_use
from memex_v1.guard.history.write_log import WRITTEN
from memex_v1.guard.verdict.finding import CodeFinding, Extent, Region, Role, Trait, Use

_MAX_FILES = 20  # in which sets are compared for one written file
_WORD = re.compile(r"[\w$]+")
_PLAIN_NAME = re.compile(r'"?[\w$./:-]{1,60}"?')


def missing_members(
    context: CheckContext, groundings: Sequence[Grounding], ownership: Ownership | None = None
) -> Iterator[CodeFinding]:
    """Yield the new members that the edit lacks. It goes by the files that earlier checks read."""
    code = [g for g in groundings if g.write.after.language and g.write.after.format not in DATA]
    changed = _changed_paths(context) if code else []
    for grounding in code:
        for grown, gap in _new_gaps(context, code, grounding, changed):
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
    return any(_grown_sets("", old, new))


def _changed_paths(context: CheckContext) -> list[str]:
    """Return the files of which the agent may have a past version in mind."""
    seen = context.seen
    paths = {*context.stale(seen), *(path for path in seen if seen[path].earlier)}
    for path in context.consulted:  # it may know a set from a use alone
        if path not in seen and context.now(path).language:
            first = context.at_start(path)
            if first and first.version != context.now(path).version:
                paths.add(path)
    return sorted(paths)


def _older_versions(context: CheckContext, path: str) -> Iterator[Source]:
    """Yield the past versions of one of those files, the latest first."""
    if file := context.seen.get(path):
        stale = (rows.version for rows in file.stale.values())
        versions = dict.fromkeys([file.latest.version, *stale, *file.earlier[::-1]])
        yield from map(context.content.source, versions)
    else:
        yield context.at_start(path)


def _new_gaps(
    context: CheckContext, code: Sequence[Grounding], grounding: Grounding, changed: Sequence[str]
) -> Iterator[tuple[GrownSet, Gap]]:
    write = grounding.write
    paths = [p for p in changed if write.after.language and related(p, write.after.language)]
    if not paths:
        return
    # Where no other check had to parse a large edit, the changed files are the cheaper side.
    if not grounding.is_parsed and not any(_grown_sets_among(context, paths)):
        return
    parsed = (g for g in code if g.is_parsed or g is grounding)
    files = CurrentFiles(context, {g.write.path: (g.write.after, g.outline) for g in parsed})
    beside = union(span(max(h.new_start - 1, 0), h.new_start + 1) for h in write.hunks)
    rows = write.after.rows if write.destroys else added(write.hunks) | beside
    tree = None if write.destroys else grounding.tree
    if not (after := Coverage(files, write.path, write.after, rows, tree)):
        return
    near = union(span(max(h.start - 1, 0), h.start + 1) for h in write.hunks)
    rows = 0 if write.destroys else (removed(write.hunks) | near) & write.base.rows
    before = Coverage(files, write.path, write.base, rows)
    if after.is_like(before):
        return
    reported: set[tuple[tuple[str, str], Rows, str]] = set()
    for grown in _grown_sets_among(context, _likeliest(context, paths, after)):
        gaps = list(after.gaps(grown))
        for gap in _beyond(gaps, list(before.gaps(grown)) if gaps else []):
            keys = {(grown.target.key, gap.rows, m.name): m for m in gap.lacking}
            yield grown, gap._replace(lacking=[keys[k] for k in keys if k not in reported])
            reported.update(keys)


def _likeliest(context: CheckContext, paths: Sequence[str], code: Coverage) -> list[str]:
    """Order the files that may define what some code covers: those that it leads to come first."""
    bases, ranks = code.base_paths, {}
    for path in paths:
        text = next(_older_versions(context, path)).text if code.words else ""
        shared = len(code.words.intersection(_WORD.findall(text)))
        ranks[path] = path in bases, path in context.consulted, shared, -len(text)
    likely = (path for path in paths if any(ranks[path][:3]))
    return sorted(likely, key=ranks.__getitem__, reverse=True)[:_MAX_FILES]


def _grown_sets_among(context: CheckContext, paths: Sequence[str]) -> Iterator[GrownSet]:
    """Yield the sets that have grown in these files, passing over those too large to parse."""
    room = 2 * MAX_BYTES  # for all their versions together
    for path in paths:
        now = context.now(path)
        unparsed = len(now.text)
        for old in _older_versions(context, path):
            if old.version != now.version and (size := len(old.text) + unparsed) <= room:
                room, unparsed = room - size, 0
                yield from _grown_sets(path, old, now)


def _beyond(gaps: Sequence[Gap], earlier: Sequence[Gap]) -> Iterator[Gap]:
    """Yield the gaps that were not there before: for each owner one, the most certain."""
    new = Counter(gap.owner for gap in gaps) - Counter(gap.owner for gap in earlier)
    for owner in new:
        yield max((gap for gap in gaps if gap.owner == owner), key=lambda gap: gap.is_named)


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
        text, listed = (
            pick(write.after.lines, 1 << row)[0].strip(),
            quoting.listed(names, 5, _spelled),
        )
        use = Use(write.path, row + 1, scope or gap.owner, text, f"lacks {listed}")
        remark = f"gained {listed}" if old.rows else "added"
        yield CodeFinding(role, old, new, Change.INTERFACE, Extent.BODY, uses=(use,), remark=remark)


def _spelled(name: str) -> str:
    """Name a member in a sentence, unless it is a string that could pass for one, or a secret."""
    return name if _PLAIN_NAME.fullmatch(name) and conceal(name) == name else "a case"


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
