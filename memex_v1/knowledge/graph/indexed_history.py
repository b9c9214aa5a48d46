"""Move a project's indexed history to a checkout's HEAD."""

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

# Of the new commits, the latest get a step each, and the rest share one.
_STEPS, _STEP_FILES = 30, 100
_LOOK_BACK = 10_000  # commits, for where HEAD forked from the history
_HANDOVER = 86_400  # seconds
_TICK = 0.001


class HistoryStore(Protocol):
    """The part of a `GraphStore` that it takes to move the history."""

    def steps(self, project: str) -> list[HistoryStep]: ...

    def extend(self, project: str, step: HistoryStep, batches: Iterable[FileGraphs]) -> None: ...

    def rewind(self, project: str, valid: float, now: float) -> None: ...

    def modules(self, at: GraphVersion) -> list[ModuleRow]: ...


def may_move(
    git: Git, tip: HistoryStep | None, head: str, keeper: str, on_branch: bool, recipe: str = ""
) -> bool:
    """Whether this clone may move the history to `head`. Rows are never deleted, so it is wary.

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
    """Whether the recipes match, or differ by a newer format or a committed config."""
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
    """Index the commits up to `head`. `afresh` derives every file again; equal rows are kept."""
    git, steps = head.worktree.git, store.steps(project)
    commits, last = _since_fork(git, steps, head.view.commit)
    if last and last != steps[-1]:
        last = rewind(store, project, last, steps[-1])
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
    """Drop the steps after `to`. Return it stamped now, so that a slow clock still goes on."""
    store.rewind(project, to.time, now := now_after(tip))
    return to._replace(recorded=now)


def step_after(
    last: HistoryStep | None, commit: str, made: float, keeper: str, recipe: str
) -> HistoryStep:
    now = now_after(last)
    valid = max(min(made, now), last.time + _TICK if last else 0)
    return HistoryStep(commit, valid, now, keeper, recipe)


def nearest(git: Git, steps: Sequence[HistoryStep], commit: str) -> HistoryStep | None:
    """Return the step that a view of `commit` differs least from, of those that this clone has."""
    by_commit = {step.commit: step for step in steps}
    if commit in by_commit or not commit:
        return by_commit.get(commit)
    fork = next((c for c in history.first_parents(git, commit, _LOOK_BACK) if c in by_commit), None)
    return by_commit[fork] if fork else next((s for s in steps if git.resolve(s.commit)), None)


def _since_fork(
    git: Git, steps: Sequence[HistoryStep], head: str
) -> tuple[list[LoggedCommit], HistoryStep | None]:
    """Return the commits to add, oldest first, and the step that they follow."""
    if indexed := [step for step in steps if step.commit == head]:
        return [], indexed[-1]
    latest = history.read_log(git, head, count=1, first_parent=True)
    if steps and latest[0].parents[:1] == [steps[-1].commit]:
        return latest, steps[-1]
    latest = history.read_log(git, head, count=_STEPS, first_parent=True)
    # With nothing in common, the first step is still a better start than no graph.
    last = nearest(git, steps, head) or (steps[0] if steps else None)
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
    """Return the time, but later than `last` was recorded even if the clock was set back."""
    return max(time.time(), last.recorded + _TICK if last else 0)
