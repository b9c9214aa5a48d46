"""Tell which of the changes in a file are not an agent's own.

Lines are counted by their text and not followed by their place, because commits, stashes and other
people move them about between the agent's writes.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from memex_v1.code.lines import Rows, diff, rows_of
from memex_v1.code.source import Source
from memex_v1.guard.history.write_log import Owner, WriteKind, WriteLog
from memex_v1.repo.worktree import Worktree

_OWN = WriteKind.EDIT, WriteKind.COMMAND, WriteKind.GIT  # what comes out of a stash may be anyone's


class OwnWrite(NamedTuple):
    before: Source
    after: Source
    is_sure: bool = True  # if not, it may have been a formatter's run over someone else's lines


class ForeignLines(NamedTuple):
    removed: Rows  # of the old version
    added: Rows  # of the new


def own_writes(
    log: WriteLog, owner: Owner, worktree: Worktree, path: str, kinds: Collection[WriteKind] = _OWN
) -> list[OwnWrite]:
    """Return the writes to a file that are the owner's and can be nobody else's, oldest first."""
    records, source = log.of_file(str(worktree.root), path), worktree.content.source
    own = [record for record in records if owner.made(record)]
    others = set(records).difference(own)
    return [
        OwnWrite(source(record.before), source(record.after), record.kind is WriteKind.EDIT)
        for record in own
        if record.kind in kinds and not record.is_contested(others)
    ]


def foreign_lines(old: Source, new: Source, own: Sequence[OwnWrite]) -> ForeignLines | None:
    """Return the differences between `old` and `new` that the writes in `own` do not explain."""
    if old.version == new.version:
        return None
    before, after = Counter(old.lines), Counter(new.lines)
    put: Counter[str] = Counter()
    taken: Counter[str] = Counter()
    for write in own:
        was, now = write.before.lines, write.after.lines
        for start, end, new_start, new_end in diff(was, now):
            if write.is_sure or all(line in before or line in put for line in was[start:end]):
                put.update(now[new_start:new_end])
                taken.update(was[start:end])
    lines = ForeignLines(_rows(old, before - after - taken), _rows(new, after - before - put))
    return lines if any(lines) or not own or _is_reordered(own[-1].after, new) else None


def _is_reordered(one: Source, other: Source) -> bool:
    was, now = ([line for line in source.lines if line.strip()] for source in (one, other))
    return was != now and Counter(was) == Counter(now)


def _rows(source: Source, counts: Counter[str]) -> Rows:
    """Return the rows that have these lines. Of equal lines, the last are taken."""
    rows = []
    for row, line in reversed(list(enumerate(source.lines))):
        if counts[line] > 0 and line.strip():
            counts[line] -= 1
            rows.append(row)
    return rows_of(rows)
