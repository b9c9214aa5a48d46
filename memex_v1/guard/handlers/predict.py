"""Predict a call's effect on each worktree that it reaches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from memex_v1.guard.checks.ownership import Ownership
from memex_v1.guard.checks.scripted import scripted_files
from memex_v1.guard.events import Call, GitAction, GitCommand, GitRewrite, StashDrop
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import Prediction
from memex_v1.guard.grounding.effect import Effect
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.grounding.removals import RemovalFinder, moved_lines
from memex_v1.guard.grounding.rewrites import predicted_rewrite
from memex_v1.guard.handlers.hook import Hook
from memex_v1.repo.git import GitError
from memex_v1.repo.worktree import Worktree
from memex_v1.util import limits


@dataclass
class PredictedEffect:
    context: CheckContext
    ownership: Ownership
    finder: RemovalFinder
    effect: Effect = field(default_factory=Effect)
    names: dict[str, str] = field(default_factory=dict)  # of git commands, by the paths they reach
    checked: set[str] = field(default_factory=set)  # see `Observed.checked`


def predict_effects(hook: Hook, call: Call, draft: Prediction) -> dict[Worktree, PredictedEffect]:
    effects: dict[Worktree, PredictedEffect] = {}

    def on(worktree: Worktree) -> PredictedEffect:
        if worktree not in effects:
            before = {w.path: w.before for w in draft.writes if w.file.worktree is worktree}
            context = hook.context(worktree, before)  # the call may overtake its check
            effects[worktree] = PredictedEffect(
                context, hook.ownership(worktree), RemovalFinder(context, hook.write_log)
            )
        return effects[worktree]

    for write in draft.writes:
        on(write.file.worktree).effect.groundings.append(Grounding.of(write))
    for each in effects.values():
        writes = [grounding.write for grounding in each.effect.groundings]
        each.effect.removals += each.finder.of_writes(writes, bool(call.command))
    for worktree, path in draft.discarded:
        _add_discard(on(worktree), path)
    for action in call.git_actions:
        for worktree, there in _where(hook, action):
            try:
                _add_git_action(on(worktree), there)
            except GitError:
                continue  # the command will fail too, or its end will tell
    for worktree, targets in hook.paths.targets(call).items():
        each = on(worktree)
        known = {*each.effect.replaced, *(f.path for f in draft.played if f.worktree is worktree)}
        each.effect.scripted = [p for p in scripted_files(each.context, targets) if p not in known]
        for path in each.effect.scripted:
            each.context.now(path)  # which keeps it as it is before the call
    for each in effects.values():
        if each.effect.removals:
            each.effect.moved_lines = moved_lines(draft.writes)
    return effects


def _add_discard(predicted: PredictedEffect, path: str) -> None:
    effect = predicted.effect
    known = {*predicted.checked, *(grounding.write.path for grounding in effect.groundings)}
    removals = [each for each in predicted.finder.of_discard(path) if each.path not in known]
    effect.removals += removals
    paths = dict.fromkeys(each.path for each in removals)
    predicted.checked.update(paths)
    if path not in known and predicted.context.exists(path):
        paths[path] = None
    effect.replaced += list(paths)[: limits.FILES_PER_CALL]


def _add_git_action(predicted: PredictedEffect, action: GitAction) -> None:
    effect, finder = predicted.effect, predicted.finder
    if isinstance(action, GitRewrite):
        if action.sure and (commits := predicted_rewrite(predicted.context, action)):
            effect.commits += commits
            if action.tip != "HEAD" and not action.pushes:  # the disk stays as it is
                own = filter(predicted.ownership.made, commits)
                effect.removals += finder.of_own_commits(own)
            predicted.names.setdefault("", action.name)
        return
    if isinstance(action, StashDrop):
        stashes: Sequence[str] = predicted.context.worktree.refs.stashes()
        if action.index is not None:
            stashes = stashes[action.index :][:1]
        removals = [removal for stash in stashes for removal in finder.of_stash(stash)]
    else:
        removals = list(finder.of_git(action))
    effect.removals += removals
    if not (isinstance(action, GitCommand) and action.effect == "commit"):
        predicted.checked.update(removal.blob or removal.path for removal in removals)
    for removal in removals:
        predicted.names.setdefault(removal.path, action.name)


def _where(hook: Hook, action: GitAction) -> Iterator[tuple[Worktree, GitAction]]:
    """Yield the worktrees that a git command acts in, each with the command as it is there."""
    worktree = hook.paths.around(action.cwd)
    if worktree is None:
        return
    if not (isinstance(action, GitCommand) and action.in_submodules):
        yield worktree, action
        return
    folders = [(action.cwd / path).resolve() for path in action.paths] or [worktree.root]
    for submodule in hook.paths.submodules(worktree):
        if any(map(submodule.root.is_relative_to, folders)):
            yield submodule, replace(action, cwd=submodule.root, paths=(), revision_first=False)
