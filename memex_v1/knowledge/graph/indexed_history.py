"""Move the stored line of commits to a checkout's HEAD."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import Protocol

from memex_v1.knowledge.graph.file_index import FileIndex
from memex_v1.knowledge.graph.indexer import Indexer
from memex_v1.knowledge.model.rows import FileGraphs, GraphVersion, HistoryStep, ModuleRow
from memex_v1.repo import config, history
from memex_v1.repo.content import View
from memex_v1.repo.git import Git
from memex_v1.repo.history import LoggedCommit

BARE = "bare "  # before the recipe of a step that was published, and so has no source text

# Of commits that are new to the line, the latest get a step each, and the rest one between them.
_STEPS, _STEP_FILES = 30, 100
_LOOK_BACK = 10_000  # commits, for where HEAD left the line
_HANDOVER = 86_400  # seconds
_TICK = 0.001


class HistoryStore(Protocol):
    """As much of a `GraphStore` as it takes to move its line."""

    def steps(self, project: str) -> list[HistoryStep]: ...

    def extend(self, project: str, step: HistoryStep, batches: Iterable[FileGraphs]) -> None: ...

    def rewind(self, project: str, valid: float, now: float) -> None: ...

    def modules(self, at: GraphVersion) -> list[ModuleRow]: ...


def may_move(
    git: Git, tip: HistoryStep | None, head: str, keeper: str, on_branch: bool, recipe: str = ""
) -> bool:
    """Rows are never deleted, so nothing may tug the line to and fro.

    Any clone that agrees on the recipe may move it forward. Only the last to move it may take it
    elsewhere, until another is a day ahead, and then not for a bisect, a rebase under way, or a
    mere visit to an older branch.
    """
    if tip is None or tip.commit == head:
        return tip is None or tip.keeper == keeper
    is_keeper = tip.keeper == keeper
    if follows(git, head, tip.commit) and (is_keeper or _agrees(git, tip, head, recipe)):
        return True
    [commit] = history.read_log(git, head, count=1)
    made = min(commit.time, time.time())  # or two that are dated ahead would take turns for ever
    if is_keeper and on_branch:
        is_known = git.resolve(tip.commit)
        return made > tip.time or not (is_known and history.is_on_a_branch(git, tip.commit))
    return made > tip.time + _HANDOVER


def follows(git: Git, commit: str, earlier: str) -> bool:
    """Whether this clone can tell that `commit` is `earlier` or comes from it."""
    if git.resolve(f"{commit}^") == earlier:
        return True
    return bool(git.resolve(earlier)) and git.merge_base(earlier, commit) == earlier


def format_of(recipe: str) -> int:
    number = recipe.removeprefix(BARE).partition(":")[0]
    return int(number) if number.isdecimal() else 0


def _agrees(git: Git, tip: HistoryStep, head: str, recipe: str) -> bool:
    """Or differs for a reason that will reach all clones: a later memex, or a committed setting."""
    if recipe in ("", tip.recipe):
        return True
    if recipe.startswith(BARE) != tip.recipe.startswith(BARE):
        return False
    if format_of(recipe) != format_of(tip.recipe):
        return format_of(recipe) > format_of(tip.recipe)
    return git.entry(head, config.FILE) != git.entry(tip.commit, config.FILE)


def move(
    store: HistoryStore,
    project: str,
    head: FileIndex,
    keeper: str,
    indexer: Indexer,
    afresh: bool = False,
) -> None:
    """`afresh` derives every file's part again. Rows that come out the same are kept."""
    git, line = head.worktree.git, store.steps(project)
    commits, last = _since_fork(git, line, head.view.commit)
    if last and last != line[-1]:
        last = rewind(store, project, last, line[-1])
    if last and not commits and (afresh or last.recipe != head.recipe):
        commits = history.read_log(git, last.commit, count=1)
    for commit in commits:
        new = head.at(View(commit.id, "", {}))
        if last and not afresh and last.recipe == new.recipe and git.resolve(last.commit):
            batches = indexer.difference(head.at(View(last.commit, "", {})), new)
        else:
            batches = chain(indexer.everything(new), _gone(store, project, last, new))
        last, afresh = step_after(last, commit.id, commit.time, keeper, new.recipe), False
        store.extend(project, last, batches)


def rewind(store: HistoryStore, project: str, to: HistoryStep, tip: HistoryStep) -> HistoryStep:
    """The new tip as of then, so that the next step is recorded later even by a slower clock."""
    store.rewind(project, to.time, now := now_after(tip))
    return to._replace(recorded=now)


def step_after(
    last: HistoryStep | None, commit: str, made: float, keeper: str, recipe: str
) -> HistoryStep:
    now = now_after(last)
    return HistoryStep(
        commit, max(min(made, now), last.time + _TICK if last else 0), now, keeper, recipe
    )


def nearest(git: Git, line: Sequence[HistoryStep], commit: str) -> HistoryStep | None:
    """The step that a view of `commit` differs least from, among those that this clone has."""
    steps = {step.commit: step for step in line}
    if commit in steps or not commit:
        return steps.get(commit)
    fork = next(filter(steps.__contains__, history.first_parents(git, commit, _LOOK_BACK)), None)
    return steps[fork] if fork else next((s for s in line if git.resolve(s.commit)), None)


def _since_fork(
    git: Git, line: Sequence[HistoryStep], head: str
) -> tuple[list[LoggedCommit], HistoryStep | None]:
    """The commits to add, oldest first, and the step that they follow."""
    steps = {step.commit: step for step in line}
    if head in steps:
        return [], steps[head]
    latest = history.read_log(git, head, count=1, first_parent=True)
    if line and latest[0].parents[:1] == [line[-1].commit]:
        return latest, line[-1]
    latest = history.read_log(git, head, count=_STEPS, first_parent=True)
    # With nothing in common, the first step is still a better start than no graph.
    last = nearest(git, line, head) or (line[0] if line else None)
    ids = [commit.id for commit in latest]
    new = latest[: ids.index(last.commit)] if last and last.commit in ids else latest
    costs = accumulate(len(commit.paths) for commit in new)
    return new[: 1 + sum(cost <= _STEP_FILES for cost in costs)][::-1], last


def _gone(
    store: HistoryStore, project: str, last: HistoryStep | None, new: FileIndex
) -> Iterator[FileGraphs]:
    stored = store.modules(GraphVersion(project, last.time, float("inf"))) if last else []
    yield {module.path: None for module in stored if not new.keys([module.path])}


def now_after(last: HistoryStep | None) -> float:
    """Recorded time moves on even if the clock is set back."""
    return max(time.time(), last.recorded + _TICK if last else 0)
