"""Find other people's work among what a call takes away or commits."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from enum import Enum, auto
from itertools import islice

from memex_v1.code import quoting
from memex_v1.code.lines import Rows, diff, pick, row_numbers, rows_of
from memex_v1.code.source import MISSING, SECRET, TEXT, UNREAD, Source, mask
from memex_v1.guard.checks.changed_files import has_same_words
from memex_v1.guard.checks.ownership import (
    OWN,
    ForeignLines,
    Ownership,
    OwnWrite,
    foreign_lines,
    rows_with,
)
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.effect import Effect, Removal, Way
from memex_v1.guard.history.write_log import SURELY_OWN, WriteKind
from memex_v1.guard.verdict.finding import Region, Role, WorkFinding
from memex_v1.repo.work_files import is_tool_setting
from memex_v1.util.paths import folders_above

_CROWD = 20  # new files in one folder, from which on they make one finding
_EXAMPLES = 3
_SIMILAR = 0.65  # of a line's characters, for another line to be an edit of it
_MAX_COMPARED = 100  # lines of one file, for which a similar one is looked for
_NEAR = 25  # lines on either side


class Need(Enum):
    """How much a removal needs a backup."""

    NONE = auto()
    DOUBTFUL = auto()  # as when a person may have saved the file while one of its commands ran
    SURE = auto()


def foreign_work(
    context: CheckContext, ownership: Ownership, effect: Effect
) -> Iterator[WorkFinding]:
    """Yield the uncommitted work and the commits in an effect that are not the agent's own."""
    for folder, removals in _by_folder(context, effect.removals).items():
        found = filter(None, (_finding(context, ownership, effect, each) for each in removals))
        if len(removals) <= _CROWD or not folder:
            yield from found
        elif examples := list(islice(found, _EXAMPLES)):
            names = ", ".join(quoting.name(each.path) for each in examples)
            remark = f"{quoting.counted(len(removals), 'file')}, such as {names}"
            region = Region(f"{folder}/", MISSING, 0)
            yield WorkFinding(examples[0].role, region, region, remark=remark)
    for commit in effect.commits:
        if not ownership.made(commit):
            subject = Source(TEXT, mask(TEXT, f"{commit.subject}\n"))
            remark = f"commit {commit.id[:7]} by {quoting.person(commit.author)}"
            regions = Region("", MISSING, 0), Region("", subject, subject.rows)
            yield WorkFinding(Role.REWRITTEN, *regions, remark=remark, quotes=True)


def backup_need(ownership: Ownership, removal: Removal) -> Need:
    """Say whether a removal loses any line that is not the agent's, read by it or not."""
    work = removal.work
    if removal.role is Role.COMMITTED or not work:
        return Need.NONE
    if work.version in (removal.base.version, removal.left.version):
        return Need.NONE
    if not _loses_more_than(removal, ownership.writes(removal.path, SURELY_OWN)):
        return Need.NONE
    if removal.is_sure and _loses_more_than(removal, _own_writes_as_quoted(ownership, removal)):
        return Need.SURE
    return Need.DOUBTFUL


def _loses_more_than(removal: Removal, own: Sequence[OwnWrite]) -> bool:
    is_its_version = any(write.after.version == removal.work.version for write in own)
    lines = foreign_lines(removal.base, removal.work, own if is_its_version else [])
    if lines is None:
        return False
    is_back = set(pick(removal.base.lines, lines.removed)).intersection(removal.left.lines)
    return removal.way is Way.RESET or bool(_gone(removal, lines.added) or is_back)


def _own_writes_as_quoted(ownership: Ownership, removal: Removal) -> list[OwnWrite]:
    """Return the agent's writes. If one rewrote someone's lines, that loss has been dealt with."""
    writes = ownership.writes(removal.path)
    if removal.role is not Role.LOST:
        return writes
    return [
        w._replace(is_quoted=w.is_quoted or not has_same_words(w.before, w.after)) for w in writes
    ]


def is_only_named(context: CheckContext, path: str) -> bool:
    """Whether a file's deletion is told without its lines: neither git nor the agent knows it."""
    seen = context.seen.get(path)
    is_read = seen is not None and bool(seen.latest.rows or seen.believed.rows)
    return not is_read and not context.worktree.git.entry(context.view.commit, path)


def _by_folder(context: CheckContext, removals: Sequence[Removal]) -> dict[str, list[Removal]]:
    """Group new files by the topmost folder that git does not have, or else by their own."""
    groups: dict[str, list[Removal]] = {}
    git, commit = context.worktree.git, context.view.commit if removals else ""
    for removal in removals:
        folders = [] if removal.base else sorted(filter(None, folders_above(removal.path)))
        new = (folder for folder in folders if not git.folder(commit, folder))
        groups.setdefault(next(new, folders[-1] if folders else ""), []).append(removal)
    return groups


def _finding(
    context: CheckContext, ownership: Ownership, effect: Effect, removal: Removal
) -> WorkFinding | None:
    role, path, base, work = removal.role, removal.path, removal.base, removal.work
    if not removal.is_sure or (removal.is_ignored and is_tool_setting(path)):
        return None
    own = _own_writes(context, ownership, removal)
    lines = foreign_lines(base, work, own)
    if lines is None:
        return None
    if removal.way is not Way.RESET:
        lost = _lost(context, ownership, effect, removal, lines.added)
        if not lost:
            return None
        if role is Role.LOST:  # a prediction names all the work, so that its retry finds the same
            lines = ForeignLines(0, lost)
    is_text = work.format != UNREAD and not removal.is_ignored
    quotes = role is Role.LOST and is_text and bool(removal.left)
    remark = _summary(removal, lines)
    regions = Region(path, base, lines.removed), Region(path, work, lines.added)
    return WorkFinding(role, *regions, remark=remark, quotes=quotes)


def _own_writes(context: CheckContext, ownership: Ownership, removal: Removal) -> list[OwnWrite]:
    if removal.role is not Role.COMMITTED:
        return _own_writes_as_quoted(ownership, removal)
    # A subagent may commit for its session, but not undo others' work.
    own = ownership.of_session.writes(removal.path, (*OWN, WriteKind.MOVE))
    if removal.place:
        return own
    # What was there when the session began may be just what it is meant to commit.
    first = context.at_start(removal.path)
    if first.version == removal.work.version:
        return [OwnWrite(removal.base, first)]
    return own if first.version == removal.base.version else [OwnWrite(removal.base, first), *own]


def _lost(
    context: CheckContext, ownership: Ownership, effect: Effect, removal: Removal, rows: Rows
) -> Rows:
    """Return those of `rows` that go without the agent's knowing, and without a trace."""
    path, work, way = removal.path, removal.work, removal.way
    lines, rows = work.lines, _gone(removal, rows)
    kept = {line for line in pick(lines, rows) if line in effect.moved_lines}
    if removal.place:  # the disk had them too, until the agent edited them
        kept.update(line for w in ownership.writes(path, SURELY_OWN) for line in w.before.lines)
    rows = rows_of(row for row in row_numbers(rows) if lines[row] not in kept)
    if way in (Way.OVERWRITE, Way.EDIT):
        rows &= ~context.seen_rows(path, work)
    if rows and way is Way.OVERWRITE and removal.role is Role.DISCARDED:
        rows &= ~_rows_that_came(context, removal)
    if rows and way in (Way.EDIT, Way.UNKNOWN):
        rows &= ~_edited(removal, rows)
    return rows


def _rows_that_came(context: CheckContext, removal: Removal) -> Rows:
    """Return the rows that the check of overwritten files shows: they are new to the agent."""
    path, work = removal.path, removal.work
    is_new = path in context.seen or context.worktree.differs(context.start, context.view, path)
    if work.format == UNREAD or not is_new:
        return 0
    if not removal.left and is_only_named(context, path):
        return 0
    known = context.believed(path) if path in context.seen else context.at_start(path)
    return rows_with(work, Counter(work.lines) - Counter(known.lines))


def _gone(removal: Removal, rows: Rows) -> Rows:
    """Return those of `rows` whose lines are not left."""
    lines = removal.work.lines
    missing = Counter(lines) - Counter(removal.left.lines)
    return rows_of(row for row in row_numbers(rows) if lines[row] in missing)


def _edited(removal: Removal, rows: Rows) -> Rows:
    """Return those of `rows` that have only been wrapped or changed a little, but not undone."""
    work, left, base = removal.work, removal.left, set(removal.base.lines)
    if UNREAD in (work.format, left.format):
        return 0
    lines, new_lines, edited = work.lines, left.lines, 0
    compared = rows_of(row_numbers(rows)[:_MAX_COMPARED])
    for hunk in diff(lines, new_lines):
        if not hunk.removed & compared:
            continue
        written = [
            line.strip() for line in new_lines[hunk.new_start : hunk.new_end] if line not in base
        ]
        if work.format == SECRET:  # its lines are hashes, which are never alike
            is_line_for_line = len(written) == hunk.end - hunk.start < len(lines)
            edited |= hunk.removed if is_line_for_line else 0
            continue
        for row in row_numbers(hunk.removed & compared):
            at = (row - hunk.start) * len(written) // (hunk.end - hunk.start)
            if _has_similar(lines[row].strip(), written[max(at - _NEAR, 0) : at + _NEAR]):
                edited |= 1 << row
    return edited if compared & ~edited else rows  # the first lines speak for the rest


def _has_similar(line: str, others: Sequence[str]) -> bool:
    if others and _squeezed(line) in _squeezed("".join(others)):
        return True
    return bool(get_close_matches(line[:200], [other[:200] for other in others], 1, _SIMILAR))


def _squeezed(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _summary(removal: Removal, lines: ForeignLines) -> str:
    base, work = removal.base, removal.work
    if removal.role is Role.LOST and not removal.place:
        summary = "deleted"
        if removal.left:
            is_text = work.format != UNREAD
            summary = (
                f"lost {quoting.counted(lines.added.bit_count(), 'line')}"
                if is_text
                else "overwritten"
            )
    elif not base or not work:
        new = "an ignored file" if removal.is_ignored else "a new file"
        summary = new if work else "deleted"
    elif UNREAD in (base.format, work.format) or not any(lines):
        summary = "changed"
    else:
        summary = f"+{lines.added.bit_count()} -{lines.removed.bit_count()} lines"
    return f"{summary} in {removal.place}" if removal.place else summary
