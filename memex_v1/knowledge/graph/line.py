"""Move the stored line of commits to a checkout's HEAD."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain

from memex_v1.knowledge.graph.atlas import Atlas
from memex_v1.knowledge.graph.crew import Crew
from memex_v1.knowledge.graph.rows import At, Parts, Step
from memex_v1.knowledge.store import GraphStore
from memex_v1.repo import history
from memex_v1.repo.content import View
from memex_v1.repo.git import Git
from memex_v1.repo.history import Logged

# Of commits that are new to the line, the latest get a step each, and the rest one between them.
_STEPS, _STEP_FILES = 30, 100
_LOOK_BACK = 10_000  # commits, for where HEAD left the line
_HANDOVER = 86_400  # seconds
_TICK = 0.001


def may_move(git: Git, tip: Step | None, head: str, keeper: str, on_branch: bool) -> bool:
    """Rows are never deleted, so nothing may tug the line to and fro.

    Any clone may move it forward. Only the last to move it may take it elsewhere, until another is
    a day ahead, and then not for a bisect, a rebase under way, or a mere visit to an older branch.
    """
    if tip is None or tip.commit == head:
        return tip is None or tip.keeper == keeper
    is_known = bool(git.resolve(tip.commit))
    is_next = git.resolve(f"{head}^") == tip.commit
    if is_next or (is_known and git.merge_base(tip.commit, head) == tip.commit):
        return True
    [commit] = history.logged(git, head, count=1)
    if tip.keeper == keeper and on_branch:
        return commit.time > tip.time or not (is_known and history.is_on_a_branch(git, tip.commit))
    return commit.time > tip.time + _HANDOVER


def move(
    store: GraphStore, project: str, head: Atlas, keeper: str, crew: Crew, afresh: bool = False
) -> None:
    """`afresh` derives every file's part again. Rows that come out the same are kept."""
    git, line = head.worktree.git, store.line(project)
    commits, last = _since_fork(git, line, head.view.commit)
    if last and last != line[-1]:
        store.rewind(project, last.time, _now(line[-1]))
    if last and not commits and (afresh or last.recipe != head.recipe):
        commits = history.logged(git, last.commit, count=1)
    for commit in commits:
        new, now = head.at(View(commit.id, "", {})), _now(last)
        if last and not afresh and last.recipe == new.recipe and git.resolve(last.commit):
            batches = crew.difference(head.at(View(last.commit, "", {})), new)
        else:
            batches = chain(crew.everything(new), _gone(store, project, last, new))
        valid = max(min(commit.time, now), last.time + _TICK if last else 0)
        last, afresh = Step(commit.id, valid, now, keeper, new.recipe), False
        store.extend(project, last, batches)


def nearest(git: Git, line: Sequence[Step], commit: str) -> Step | None:
    """The step that a view of `commit` differs least from, among those that this clone has."""
    steps = {step.commit: step for step in line}
    if commit in steps or not commit:
        return steps.get(commit)
    fork = next(filter(steps.__contains__, history.first_parents(git, commit, _LOOK_BACK)), None)
    return steps[fork] if fork else next((s for s in line if git.resolve(s.commit)), None)


def _since_fork(git: Git, line: Sequence[Step], head: str) -> tuple[list[Logged], Step | None]:
    """The commits to add, oldest first, and the step that they follow."""
    steps = {step.commit: step for step in line}
    if head in steps:
        return [], steps[head]
    latest = history.logged(git, head, count=1, first_parent=True)
    if line and latest[0].parents[:1] == [line[-1].commit]:
        return latest, line[-1]
    latest = history.logged(git, head, count=_STEPS, first_parent=True)
    # With nothing in common, the first step is still a better start than no graph.
    last = nearest(git, line, head) or (line[0] if line else None)
    ids = [commit.id for commit in latest]
    new = latest[: ids.index(last.commit)] if last and last.commit in ids else latest
    costs = accumulate(len(commit.paths) for commit in new)
    return new[: 1 + sum(cost <= _STEP_FILES for cost in costs)][::-1], last


def _gone(store: GraphStore, project: str, last: Step | None, new: Atlas) -> Iterator[Parts]:
    stored = store.modules(At(project, last.time, float("inf"))) if last else []
    yield {module.path: None for module in stored if not new.keys([module.path])}


def _now(last: Step | None) -> float:
    """Recorded time moves on even if the clock is set back."""
    return max(time.time(), last.recorded + _TICK if last else 0)
