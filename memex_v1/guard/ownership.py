"""Which of the changes in a file are not an agent's own.

Lines are followed by their text and not by their place, because commits, stashes and other people
move them about between the agent's writes.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from memex_v1.code.lines import Rows, diff, rows_of
from memex_v1.code.source import Source
from memex_v1.guard.agent import Agent
from memex_v1.guard.ledger import Ledger, Way
from memex_v1.repo.worktree import Worktree


class Step(NamedTuple):
    before: Source
    after: Source
    sure: bool = True  # if not, it may have been a formatter's run over someone else's lines


class Work(NamedTuple):
    removed: Rows  # of the old version
    added: Rows  # of the new


def own_steps(
    ledger: Ledger,
    agent: Agent,
    worktree: Worktree,
    path: str,
    ways: Collection[Way] = tuple(Way),
    whole_session: bool = False,
) -> list[Step]:
    source = worktree.content.source
    return [
        Step(source(writing.before), source(writing.after), writing.way is Way.EDIT)
        for writing in ledger.of_file(str(worktree.root), path)
        if writing.way in ways and agent.owns(writing.agent, writing.time, whole_session)
    ]


def foreign_work(old: Source, new: Source, own: Iterable[Step]) -> Work | None:
    """What the steps in `own` do not explain of the way from `old` to `new`."""
    if old.version == new.version:
        return None
    before, after = Counter(old.lines), Counter(new.lines)
    put: set[str] = set()
    taken: set[str] = set()
    is_touched = False
    for step in own:
        was, now, is_touched = step.before.lines, step.after.lines, True
        for start, end, new_start, new_end in diff(was, now):
            if step.sure or all(line in before or line in put for line in was[start:end]):
                put.update(now[new_start:new_end])
                taken.update(was[start:end])
    work = Work(_rows(old, set(before - after) - taken), _rows(new, set(after - before) - put))
    return work if any(work) or not is_touched else None


def _rows(source: Source, lines: Collection[str]) -> Rows:
    return rows_of(row for row, line in enumerate(source.lines) if line in lines and line.strip())
