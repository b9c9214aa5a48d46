"""Tell which of the changes in a file are not an agent's own.

Lines are counted by their text and not followed by their place, because commits, stashes and other
people move them about between the agent's writes.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from memex_v1.code.lines import Rows, diff, pick, rows_of
from memex_v1.code.source import MISSING, Source
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.history.write_log import SURELY_OWN, WRITTEN, Owner, WriteKind, WriteLog
from memex_v1.guard.verdict.finding import CodeFinding, Role, Trait
from memex_v1.repo.content import View
from memex_v1.repo.refs import Commit
from memex_v1.repo.worktree import Worktree

_CONFLICT_MARKERS = "<<<<<<< ", "||||||| ", "=======", ">>>>>>> "  # which git wrote

# What comes out of a stash may be anyone's, and a file does not change hands by being renamed.
OWN = *WRITTEN, WriteKind.GIT


class OwnWrite(NamedTuple):
    before: Source
    after: Source
    is_quoted: bool = True  # if not, it may have been a formatter's run over someone else's lines


class ForeignLines(NamedTuple):
    removed: Rows  # of the old version
    added: Rows  # of the new


@dataclass(frozen=True)
class Ownership:
    """What the write log knows to be one owner's in one worktree."""

    log: WriteLog
    owner: Owner
    worktree: Worktree

    @property
    def of_session(self) -> Self:
        return replace(self, owner=self.owner.session)

    def writes(
        self, path: str, kinds: Collection[WriteKind] = OWN, alone: bool = False
    ) -> list[OwnWrite]:
        """Return the writes to a file that are the owner's and can be nobody else's, oldest first.

        With `alone`, those of its subagents and ancestors are left out: it has not seen them.
        """
        records = self.log.of_file(str(self.worktree.root), path)
        own = [record for record in records if self.owner.made(record)]
        others, source = set(records).difference(own), self.worktree.content.source
        return [
            OwnWrite(source(record.before), source(record.after), record.kind is WriteKind.EDIT)
            for record in own
            if record.kind in kinds and not record.is_contested(others)
            if record.agent == self.owner.id or not alone
        ]

    def created(self, path: str) -> bool:
        """Whether the owner made a file, and nobody changed it between its writes."""
        own = self.writes(path)
        links = zip([MISSING, *(write.after for write in own)], own, strict=False)
        return bool(own) and all(last.version == write.before.version for last, write in links)

    def made(self, commit: Commit) -> bool:
        records = self.log.of_file(str(self.worktree.location.common_dir), commit.id)
        return any(map(self.owner.session.made, records))

    def has_foreign_work(self, view: View, path: str, source: Source) -> bool:
        """Whether a version of a file has uncommitted changes that are not the owner's."""
        committed = self.worktree.committed(view.commit, path)
        return foreign_lines(committed, source, self.writes(path)) is not None

    def has_only_own_lines(self, path: str, old: Source, new: Source) -> bool:
        """Whether two versions differ only in lines that the agent itself once wrote or removed."""
        known: set[str] = set()
        for write in self.writes(path, SURELY_OWN, alone=True):
            known.update(*_differing(write.before.lines, write.after.lines))
        return bool(known) and all(lines <= known for lines in _differing(old.lines, new.lines))


def foreign_lines(old: Source, new: Source, own: Sequence[OwnWrite]) -> ForeignLines | None:
    """Return the differences between `old` and `new` that the writes in `own` do not explain."""
    if _leads_to(own, old, new):  # as is usual, and it takes no diff
        return None
    before, after = Counter(old.lines), Counter(new.lines)
    put: Counter[str] = Counter()
    taken: Counter[str] = Counter()
    for write in own:
        was, now = write.before.lines, write.after.lines
        for start, end, new_start, new_end in diff(was, now):
            replaced = (line for line in was[start:end] if line.strip())
            if write.is_quoted or all(line in before or line in put for line in replaced):
                put.update(now[new_start:new_end])
                taken.update(was[start:end])
    lines = ForeignLines(
        rows_with(old, before - after - taken), rows_with(new, after - before - put)
    )
    return lines if any(lines) or not own or _is_reordered(own[-1].after, new) else None


def mark_own(
    context: CheckContext, ownership: Ownership, findings: Iterable[CodeFinding]
) -> Iterator[CodeFinding]:
    """Give a trait to each finding whose change came about during the agent's own calls."""
    for finding in findings:
        if finding.origin or finding.role is Role.DEPENDENCY:
            yield finding
        elif finding.role is Role.CALLER:
            first = context.at_start(finding.path)
            is_own = _explains(
                ownership.writes(finding.path, SURELY_OWN, alone=True), first, finding
            )
            yield finding.with_trait(Trait.OWN_EDIT, is_own)
        else:
            commands = ownership.writes(finding.path, [WriteKind.COMMAND], alone=True)
            own = ownership.writes(finding.path, WRITTEN, alone=True) if commands else []
            yield finding.with_trait(Trait.OWN_COMMAND, _explains(own, finding.old.source, finding))


def _leads_to(own: Sequence[OwnWrite], old: Source, new: Source) -> bool:
    """Whether some of these writes, one after the other, turn one version into the other."""
    reached = {old.version}
    for write in own:
        if write.before.version in reached:
            reached.add(write.after.version)
    return new.version in reached


def _explains(own: Sequence[OwnWrite], old: Source, finding: CodeFinding) -> bool:
    """Whether the writes since `old` account for each line that a finding has as changed."""
    starts = [index for index, write in enumerate(own) if write.before.version == old.version]
    own, new = own[max(starts, default=0) :], finding.new.source
    if not own or finding.new.path != finding.path:
        return False
    foreign = foreign_lines(old, new, own)
    if foreign is None:
        return True
    gone, come = _differing(finding.old.lines, finding.new.lines)
    return bool(any(foreign) and (gone or come)) and not (
        gone.intersection(pick(old.lines, foreign.removed))
        or come.intersection(pick(new.lines, foreign.added))
    )


def rows_with(source: Source, counts: Counter[str]) -> Rows:
    """Return the rows with these lines, if they are text. Of equal lines, the last are taken."""
    rows = []
    for row, line in reversed(list(enumerate(source.lines))):
        if counts[line] > 0 and line.strip() and not line.startswith(_CONFLICT_MARKERS):
            counts[line] -= 1
            rows.append(row)
    return rows_of(rows)


def _differing(old: Sequence[str], new: Sequence[str]) -> tuple[set[str], set[str]]:
    """Return the lines with text that `old` has more often than `new`, and those it has less."""
    before, after = Counter(filter(str.strip, old)), Counter(filter(str.strip, new))
    return set(before - after), set(after - before)


def _is_reordered(one: Source, other: Source) -> bool:
    was, now = ([line for line in source.lines if line.strip()] for source in (one, other))
    return was != now and Counter(was) == Counter(now)
