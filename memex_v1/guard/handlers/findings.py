"""Gather all the findings on an effect, predicted or observed, and get the decision on them."""

from collections.abc import Sequence
from dataclasses import replace

from memex_v1.guard.checks.branches import unmerged_changes
from memex_v1.guard.checks.effect import check_effect
from memex_v1.guard.checks.facts import facts_for_edit
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import WorktreeFile
from memex_v1.guard.grounding.effect import Effect
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.handlers import breaks, notify
from memex_v1.guard.handlers.hook import Hook
from memex_v1.guard.verdict.decision import Decision
from memex_v1.guard.verdict.finding import FactFinding
from memex_v1.guard.verdict.policy import HOLD, Occasion
from memex_v1.repo.worktree import Worktree


def find_all(
    hook: Hook, context: CheckContext, effect: Effect, occasion: Occasion, written: Sequence[str]
) -> Decision:
    worktree, groundings = context.worktree, effect.groundings
    found = list(check_effect(context, hook.ownership(worktree), effect))
    if not groundings:
        return notify.decide_on(hook, context, found, occasion, written)
    with hook.facts_optional():
        if hook.fact_reader.exists:
            found += _facts(hook, context, groundings)
            found += _facts_of_outer_project(hook, worktree, groundings)
    decision = notify.decide_on(hook, context, found, occasion, written)
    if decision.verdict is not HOLD:  # other branches cost more, and wait for the retry
        unmerged = list(unmerged_changes(context, groundings, hook.paths.siblings(worktree)))
        if unmerged:
            decision = notify.decide_on(hook, context, [*found, *unmerged], occasion, written)
    breaks.note_verdict(hook, worktree, groundings, found, decision)
    return decision


def _facts(hook: Hook, context: CheckContext, groundings: Sequence[Grounding]) -> list[FactFinding]:
    view = hook.project_view(context)
    reversed_facts = hook.reversed_facts(view)
    return list(facts_for_edit(view, context, groundings, hook.agent.facts, reversed_facts))


def _facts_of_outer_project(
    hook: Hook, worktree: Worktree, groundings: Sequence[Grounding]
) -> list[FactFinding]:
    """Return the facts of the agent's own project that bear on an edit in its submodule."""
    home = hook.paths.home
    if home is None or worktree is home or home.root not in worktree.root.parents:
        return []
    if worktree.location not in home.submodules.checked_out().values():
        return []
    folder = worktree.root.relative_to(home.root).as_posix()
    outer = []
    for write in (grounding.write for grounding in groundings):
        file = WorktreeFile(home, f"{folder}/{write.path}")
        outer.append(Grounding.of(replace(write, file=file, origin=file)))
    return _facts(hook, hook.context(home), outer)
