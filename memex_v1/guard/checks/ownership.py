"""Which of the changes in a file are not an agent's own.

Lines are counted by their text and not followed by their place, because commits, stashes and other
people move them about between the agent's writes.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from memex_v1.code.lines import Rows, diff, rows_of
from memex_v1.code.source import Source
from memex_v1.guard.history.write_log import WriteKind, is_contested
from memex_v1.guard.session.recorder import Recorder
from memex_v1.repo.worktree import Worktree

_OWN = WriteKind.EDIT, WriteKind.COMMAND, WriteKind.GIT  # what comes out of a stash may be anyone's


class OwnWrite(NamedTuple):
    before: Source
    after: Source
    sure: bool = True  # if not, it may have been a formatter's run over someone else's lines


class ForeignLines(NamedTuple):
    removed: Rows  # of the old version
    added: Rows  # of the new


def own_steps(
    recorder: Recorder,
    worktree: Worktree,
    path: str,
    kinds: Collection[WriteKind] = _OWN,
    whole_session: bool = False,
) -> list[OwnWrite]:
    records, source = recorder.write_log.of_file(str(worktree.root), path), worktree.content.source
    own = [w for w in records if recorder.agent.owns(w.agent, w.time, whole_session)]
    others = set(records).difference(own)
    return [
        OwnWrite(source(writing.before), source(writing.after), writing.kind is WriteKind.EDIT)
        for writing in own
        if writing.kind in kinds and not is_contested(writing, others)
    ]


def foreign_lines(old: Source, new: Source, own: Sequence[OwnWrite]) -> ForeignLines | None:
    """What the steps in `own` do not explain of the way from `old` to `new`."""
    if old.version == new.version:
        return None
    before, after = Counter(old.lines), Counter(new.lines)
    put: Counter[str] = Counter()
    taken: Counter[str] = Counter()
    for step in own:
        was, now = step.before.lines, step.after.lines
        for start, end, new_start, new_end in diff(was, now):
            if step.sure or all(line in before or line in put for line in was[start:end]):
                put.update(now[new_start:new_end])
                taken.update(was[start:end])
    work = ForeignLines(_rows(old, before - after - taken), _rows(new, after - before - put))
    return work if any(work) or not own or _reordered(own[-1].after, new) else None


def _reordered(one: Source, other: Source) -> bool:
    was, now = ([line for line in source.lines if line.strip()] for source in (one, other))
    return was != now and Counter(was) == Counter(now)


def _rows(source: Source, counts: Counter[str]) -> Rows:
    """Of equal lines, the last are taken."""
    rows = []
    for row, line in reversed(list(enumerate(source.lines))):
        if counts[line] > 0 and line.strip():
            counts[line] -= 1
            rows.append(row)
    return rows_of(rows)
