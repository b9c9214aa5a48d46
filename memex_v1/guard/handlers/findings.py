"""Gather all the findings on an effect, predicted or observed, and get the decision on them."""

from collections.abc import Sequence

from memex_v1.guard.checks.branches import unmerged_changes
from memex_v1.guard.checks.effect import check_effect
from memex_v1.guard.checks.facts import facts_for_edit
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.effect import Effect
from memex_v1.guard.handlers import breaks, notify
from memex_v1.guard.handlers.hook import Hook
from memex_v1.guard.verdict.decision import Decision
from memex_v1.guard.verdict.policy import HOLD, Occasion


def find_all(
    hook: Hook, context: CheckContext, effect: Effect, occasion: Occasion, written: Sequence[str]
) -> Decision:
    worktree, groundings = context.worktree, effect.groundings
    found = list(check_effect(context, hook.ownership(worktree), effect))
    if not groundings:
        return notify.decide_on(hook, context, found, occasion, written)
    with hook.facts_optional():
        if hook.fact_reader.exists:
            view = hook.project_view(context)
            reversed_facts = hook.reversed_facts(view)
            found += facts_for_edit(view, context, groundings, hook.agent.facts, reversed_facts)
    decision = notify.decide_on(hook, context, found, occasion, written)
    if decision.verdict is not HOLD:  # other branches cost more, and wait for the retry
        unmerged = list(unmerged_changes(context, groundings, hook.paths.siblings(worktree)))
        if unmerged:
            decision = notify.decide_on(hook, context, [*found, *unmerged], occasion, written)
    breaks.note_verdict(hook, worktree, groundings, found, decision)
    return decision
